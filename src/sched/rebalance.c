/* Min-Mean and Min-Var, which give each task of a Min-min schedule one chance to move. */
#include "sched/place.h"

static double total_load(const struct pg_plan *plan)
{
    double total = 0;
    for (uint32_t peer = 0; peer < plan->etc->peers; peer++)
        total += plan->load[peer];
    return total;
}

void pg_place_min_mean(struct pg_plan *plan)
{
    pg_place_min_min(plan);
    const double mean = total_load(plan) / plan->etc->peers;
    for (uint32_t task = 0; task < plan->etc->tasks; task++) {
        if (plan->load[plan->peer_of[task]] <= mean)
            continue;
        const uint32_t peer = pg_plan_soonest(plan, task);
        if (plan->load[peer] + pg_etc_row(plan->etc, task)[peer] <= mean)
            pg_plan_put(plan, task, peer);
    }
}

/* The peer where the task most lowers the variance of the loads, or PG_NO_PEER. */
static uint32_t most_evening(const struct pg_plan *plan, uint32_t task)
{
    const double *times = pg_etc_row(plan->etc, task), *load = plan->load;
    const double peers = plan->etc->peers, total = total_load(plan);
    const double makespan = pg_plan_makespan(plan);
    const uint32_t from = plan->peer_of[task];
    const double leaving = times[from] * (times[from] - 2 * load[from]);

    uint32_t best = PG_NO_PEER;
    double least = 0;
    for (uint32_t to = 0; to < plan->etc->peers; to++) {
        if (to == from || load[to] + times[to] >= makespan)
            continue;
        /* The change in peers * (sum of squares) - total^2, which is peers^2 * variance. With no
         * division, whole times tie exactly. */
        const double arriving = times[to] * (times[to] + 2 * load[to]);
        const double added = times[to] - times[from];
        const double change = peers * (leaving + arriving) - added * (added + 2 * total);
        if (change < least) {
            least = change;
            best = to;
        }
    }
    return best;
}

void pg_place_min_var(struct pg_plan *plan)
{
    pg_place_min_min(plan);
    for (uint32_t task = 0; task < plan->etc->tasks; task++) {
        const uint32_t peer = most_evening(plan, task);
        if (peer != PG_NO_PEER)
            pg_plan_put(plan, task, peer);
    }
}
