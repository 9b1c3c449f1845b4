/* sched/allot.h: how many of a job's remaining chunks each device should get. No I/O.
 *
 * The chunks are cut into batches, large ones first and small ones to fill the gaps, and a
 * heuristic places those. The result is a quota: tasks are cut from it later, at whatever size
 * suits the device then. */
#ifndef PG_SCHED_ALLOT_H
#define PG_SCHED_ALLOT_H

#include "sched/heuristic.h"

enum { PG_LANES_PLANNED_MAX = 1024 };

/* One device. Times are in seconds. */
struct pg_lane {
    double ready;     /* the work that it has already */
    double latency;   /* of a batch of any size */
    double per_chunk; /* to move a chunk and compute it; above 0 */
    uint64_t chunks;  /* the answer */
};

struct pg_allotment {
    const struct pg_heuristic *heuristic;
    uint64_t chunks;        /* at least 1 */
    double makespan;        /* the answer: when the last of them should be done */
    uint32_t count;         /* 1 to PG_LANES_PLANNED_MAX */
    struct pg_lane lanes[]; /* ties go to the first */
};

/* Zeroed, but for `count`. Release it with free(). */
struct pg_allotment *pg_allotment_new(uint32_t count);

/* Fill in the answers. With a thousand lanes it takes half a second: keep it off an event loop. */
void pg_allot(struct pg_allotment *allotment);

#endif
