/* sched/speed.h: how fast a device gets through one job's rows. No I/O. */
#ifndef PG_SCHED_SPEED_H
#define PG_SCHED_SPEED_H

#include "base/time.h"

/* Rows a second, once `rows` more took `took`. A `speed` of 0 means not measured before. */
double pg_speed_update(double speed, uint64_t rows, pg_time took);

#endif
