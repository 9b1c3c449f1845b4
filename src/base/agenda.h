/* base/agenda.h: any number of timers, which come due in order of time, then of setting. */
#ifndef PG_BASE_AGENDA_H
#define PG_BASE_AGENDA_H

#include <stdbool.h>

#include "base/alloc.h"
#include "base/time.h"

/* It lives inside its owner, so setting it allocates nothing. Do not move one that is set. */
struct pg_timer {
    void (*fire)(void *owner); /* for pg_agenda_run() */
    void *owner;
    size_t place; /* private: one more than its index in the heap, or 0 */
};

struct pg_appointment {
    pg_time at;
    uint64_t order;
    struct pg_timer *timer;
};

/* Zero-initialised means empty, at time 0. Only `now` is public. */
struct pg_agenda {
    pg_time now;
    uint64_t settings;
    PG_VEC(struct pg_appointment) heap;
};

/* Set the timer, or move it. A time that has passed means now. */
void pg_agenda_set(struct pg_agenda *agenda, struct pg_timer *timer, pg_time at);

/* Harmless if it is not set. */
void pg_agenda_cancel(struct pg_agenda *agenda, struct pg_timer *timer);

/* When the first is due, or PG_NEVER. */
pg_time pg_agenda_next(const struct pg_agenda *agenda);

/* Cancel the first timer and give its owner, if it is due by `now`; or else NULL. */
void *pg_agenda_take(struct pg_agenda *agenda, pg_time now);

/* Be the clock: fire every timer that is due by `until`, which then becomes the time. */
void pg_agenda_run(struct pg_agenda *agenda, pg_time until);

void pg_agenda_free(struct pg_agenda *agenda);

static inline bool pg_timer_is_set(const struct pg_timer *timer)
{
    return timer->place != 0;
}

#endif
