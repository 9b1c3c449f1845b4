/* sched/sizing.h: how large a device's next task should be, and whether the work is worth sending
 * to it at all. No I/O. Times are in seconds, and every device here has been timed. */
#ifndef PG_SCHED_SIZING_H
#define PG_SCHED_SIZING_H

#include <stddef.h>
#include <stdint.h>

#include "sched/speed.h"

/* What is left of a job. */
struct pg_outlook {
    double chunk_rows, chunk_bytes; /* of an average chunk; its bytes in and out */
    double unplaced;                /* the time that the rows not yet placed will take */
    size_t devices;
};

/* At least 1. `proven` is the chunks of the largest task that the device has finished. */
uint64_t pg_task_chunks(const struct pg_timing *timing, const struct pg_outlook *outlook,
                        uint64_t proven);

/* Whether a task of this size should be on its way while the one before it runs. */
bool pg_worth_queueing(const struct pg_timing *timing, double rows, double bytes);

/* Whether sending a row to this device and back takes longer than computing it at home. The
 * device need not have been timed. */
bool pg_stays_home(const struct pg_timing *timing, double row_bytes, double home_speed);

#endif
