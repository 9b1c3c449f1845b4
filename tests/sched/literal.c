#include "sched/literal.h"

#include <math.h>
#include <stdbool.h>

#include "base/alloc.h"

/* How much the rule wants to place this task next, and where. */
static double claim(const char *name, const double *times, const double *load, uint32_t peers,
                    uint32_t *where)
{
    const double weight = strcmp(name, "min-load") == 0 ? 2 : 1;
    double best = INFINITY, second = INFINITY;
    for (uint32_t peer = 0; peer < peers; peer++) {
        const double completion = weight * load[peer] + times[peer];
        second = fmin(second, fmax(best, completion));
        if (completion < best) {
            best = completion;
            *where = peer;
        }
    }
    if (strcmp(name, "sufferage") == 0)
        return second - best;
    return strcmp(name, "max-min") == 0 ? best : -best;
}

void literal_schedule(const char *name, const struct pg_etc *etc, uint32_t *assignment)
{
    double *load = pg_alloc(etc->peers, sizeof *load);
    bool *placed = pg_alloc(etc->tasks, sizeof *placed);
    for (uint32_t peer = 0; peer < etc->peers; peer++)
        load[peer] = pg_etc_ready(etc, peer);
    for (uint32_t round = 0; round < etc->tasks; round++) {
        uint32_t next = 0;
        double strongest = -INFINITY;
        for (uint32_t task = 0; task < etc->tasks; task++) {
            if (placed[task])
                continue;
            const double strength =
                claim(name, pg_etc_row(etc, task), load, etc->peers, &assignment[task]);
            if (strength > strongest) {
                strongest = strength;
                next = task;
            }
        }
        placed[next] = true;
        load[assignment[next]] += pg_etc_row(etc, next)[assignment[next]];
    }
    free(placed);
    free(load);
}
