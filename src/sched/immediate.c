/* MET and MCT, which place each task as it comes. */
#include "sched/place.h"

void pg_place_met(struct pg_plan *plan)
{
    for (uint32_t task = 0; task < plan->etc->tasks; task++) {
        const double *times = pg_etc_row(plan->etc, task);
        uint32_t fastest = 0;
        for (uint32_t peer = 1; peer < plan->etc->peers; peer++)
            if (times[peer] < times[fastest])
                fastest = peer;
        pg_plan_put(plan, task, fastest);
    }
}

void pg_place_mct(struct pg_plan *plan)
{
    for (uint32_t task = 0; task < plan->etc->tasks; task++)
        pg_plan_put(plan, task, pg_plan_soonest(plan, task));
}
