/* sim/etc_play.h: a heuristic at work on tasks that arrive over time. */
#ifndef PG_SIM_ETC_PLAY_H
#define PG_SIM_ETC_PLAY_H

#include "sched/heuristic.h"

/* The heuristic is called at `plans` even steps, the last at `window`. Each call places every task
 * that has arrived and not started, and counts what is left of the running ones as queued work.
 * A peer runs its tasks in the order of their arrival. */
struct pg_etc_arrivals {
    const double *at; /* by task: rising, from 0 to `window` */
    double window;
    uint32_t plans; /* at least 1 */
};

struct pg_etc_outcome {
    double makespan; /* when the last task ends */
    double latency;  /* from a task's arrival to its end, on average */
    double seconds;  /* of processor time, inside the heuristic */
};

/* `etc` has at least one task, and no queued work. */
struct pg_etc_outcome pg_etc_play(const struct pg_heuristic *heuristic, const struct pg_etc *etc,
                                  const struct pg_etc_arrivals *arrivals);

/* As pg_heuristic_run(), and adds the processor time that it took to `seconds`. */
double pg_etc_run_timed(const struct pg_heuristic *heuristic, const struct pg_etc *etc,
                        uint32_t *assignment, double *seconds);

#endif
