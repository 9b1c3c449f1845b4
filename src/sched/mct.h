/* sched/mct.h: who gets a job's next task, and how large it is, by minimum completion time.
 * No I/O or allocation. */
#ifndef PG_SCHED_MCT_H
#define PG_SCHED_MCT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One device that can run the job. */
struct pg_mct_lane {
    double rating;        /* its own claim: only orders the lanes that are not measured yet */
    double speed;         /* rows a second, or 0 before its first result */
    uint64_t proven;      /* chunks in the largest task that it has finished */
    uint64_t queued_rows; /* given to it and not returned */
    bool has_room;        /* it may be given another task now */
};

/* What has not been given to anyone. */
struct pg_backlog {
    uint64_t chunks;      /* at least 1 */
    double chunk_rows;    /* on average */
    uint64_t task_chunks; /* the most that the next task may have; at least 1 */
};

struct pg_placement {
    size_t lane;
    uint64_t chunks;
};

/* False if the task is better kept until a result arrives, which happens only while some lane has
 * rows queued or has no room. Ties go to the lowest index. */
bool pg_mct_place(const struct pg_mct_lane *lanes, size_t count, const struct pg_backlog *backlog,
                  struct pg_placement *placement);

#endif
