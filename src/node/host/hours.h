/* node/host/hours.h: the hours of the day in which the owner lets others use the devices. */
#ifndef PG_NODE_HOST_HOURS_H
#define PG_NODE_HOST_HOURS_H

#include <time.h>

#include "node/host/host.h"

/* Read "18:00-08:00" as minutes from local midnight. "00:00-24:00" is all day. */
bool pg_hours_parse(const char *text, struct pg_hours *hours, struct pg_error *error);

/* Whether `now` is within these local hours, and in `*lasts` the seconds until that changes. They
 * are not all day. */
bool pg_hours_hold(struct pg_hours hours, time_t now, time_t *lasts);

struct pg_hours pg_hours_in_utc(struct pg_hours hours, time_t now);

/* Keep the host's core told of its offer, until the timer is closed. */
void pg_hours_keep(struct pg_host *host, uv_timer_t *timer);

#endif
