#include "sched/plan.h"

#include <assert.h>
#include <math.h>

#include "base/alloc.h"

struct pg_plan pg_plan_new(const struct pg_etc *etc)
{
    assert(etc->peers > 0);
    struct pg_plan plan = {
        .etc = etc,
        .peer_of = pg_alloc(etc->tasks, sizeof *plan.peer_of),
        .load = pg_alloc(etc->peers, sizeof *plan.load),
        .held = pg_alloc(etc->peers, sizeof *plan.held),
    };
    pg_plan_clear(&plan);
    return plan;
}

void pg_plan_free(struct pg_plan *plan)
{
    free(plan->peer_of);
    free(plan->load);
    free(plan->held);
}

void pg_plan_clear(struct pg_plan *plan)
{
    for (uint32_t task = 0; task < plan->etc->tasks; task++)
        plan->peer_of[task] = PG_NO_PEER;
    for (uint32_t peer = 0; peer < plan->etc->peers; peer++) {
        plan->load[peer] = pg_etc_ready(plan->etc, peer);
        plan->held[peer] = 0;
    }
}

void pg_plan_put(struct pg_plan *plan, uint32_t task, uint32_t peer)
{
    assert(peer < plan->etc->peers);
    const double *times = pg_etc_row(plan->etc, task);
    const uint32_t from = plan->peer_of[task];
    if (from != PG_NO_PEER) {
        plan->load[from] -= times[from];
        plan->held[from]--;
    }
    plan->peer_of[task] = peer;
    plan->load[peer] += times[peer];
    plan->held[peer]++;
}

void pg_plan_assign(struct pg_plan *plan, const uint32_t *assignment)
{
    pg_plan_clear(plan);
    for (uint32_t task = 0; task < plan->etc->tasks; task++)
        pg_plan_put(plan, task, assignment[task]);
}

uint32_t pg_plan_soonest(const struct pg_plan *plan, uint32_t task)
{
    const double *times = pg_etc_row(plan->etc, task);
    uint32_t best = 0;
    double least = INFINITY;
    for (uint32_t peer = 0; peer < plan->etc->peers; peer++) {
        const double completion = plan->load[peer] + times[peer];
        if (completion < least) {
            least = completion;
            best = peer;
        }
    }
    return best;
}

uint32_t pg_plan_busiest(const struct pg_plan *plan)
{
    uint32_t busiest = PG_NO_PEER;
    double most = -INFINITY;
    for (uint32_t peer = 0; peer < plan->etc->peers; peer++)
        if (plan->load[peer] > most && plan->held[peer]) {
            most = plan->load[peer];
            busiest = peer;
        }
    assert(busiest != PG_NO_PEER);
    return busiest;
}

double pg_plan_makespan(const struct pg_plan *plan)
{
    return plan->load[pg_plan_busiest(plan)];
}
