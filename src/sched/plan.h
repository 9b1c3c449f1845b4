/* sched/plan.h: a schedule in the making, private to this folder. */
#ifndef PG_SCHED_PLAN_H
#define PG_SCHED_PLAN_H

#include "sched/heuristic.h"

#define PG_NO_PEER UINT32_MAX

/* Read the fields freely; change them only through the functions. */
struct pg_plan {
    const struct pg_etc *etc;
    uint32_t *peer_of; /* by task; PG_NO_PEER until it is placed */
    double *load;      /* by peer: its queued work, and its tasks */
    uint32_t *held;    /* by peer: how many tasks */
};

/* With no task placed. `etc` must outlive it. */
struct pg_plan pg_plan_new(const struct pg_etc *etc);
void pg_plan_free(struct pg_plan *plan);

void pg_plan_clear(struct pg_plan *plan);

/* Place the task, or move it if it is placed already. */
void pg_plan_put(struct pg_plan *plan, uint32_t task, uint32_t peer);

/* Replace the whole schedule. `assignment` is not the plan's own. */
void pg_plan_assign(struct pg_plan *plan, const uint32_t *assignment);

/* The peer that would complete the task first, if it were added to that peer's load. */
uint32_t pg_plan_soonest(const struct pg_plan *plan, uint32_t task);

/* The most loaded peer that holds a task, and its load. Some task must be placed. */
uint32_t pg_plan_busiest(const struct pg_plan *plan);
double pg_plan_makespan(const struct pg_plan *plan);

#endif
