/* node/host/owner/hours.h: the hours of the day in which the owner lets others use the devices. */
#ifndef PG_NODE_HOST_OWNER_HOURS_H
#define PG_NODE_HOST_OWNER_HOURS_H

#include <time.h>

#include "base/alloc.h"
#include "base/error.h"
#include "node/core/peer.h"

/* Read "18:00-08:00" as minutes from local midnight. "00:00-24:00" is all day. */
bool pg_hours_parse(const char *text, struct pg_hours *hours, struct pg_error *error);

/* Whether `now` is within these local hours, and in `*lasts` the seconds until that changes. They
 * are not all day. */
bool pg_hours_hold(struct pg_hours hours, time_t now, time_t *lasts);

struct pg_hours pg_hours_in_utc(struct pg_hours hours, time_t now);

#endif
