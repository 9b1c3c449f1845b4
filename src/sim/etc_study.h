/* sim/etc_study.h: heuristics compared on the same seeded random instances. */
#ifndef PG_SIM_ETC_STUDY_H
#define PG_SIM_ETC_STUDY_H

#include "sim/etc_play.h"
#include "sim/etc_random.h"

struct pg_etc_study {
    uint64_t instances, seed;
    uint32_t tasks, peers;
    const struct pg_etc_class *kind; /* NULL for each class in turn */

    /* Tasks arrive at random during this multiple of the time that MCT would need for them all.
     * With 0 they are all there from the start, and are planned once. */
    double arrivals;
    uint32_t plans;
};

struct pg_etc_score {
    const struct pg_heuristic *heuristic; /* set by the caller, who zeroes the rest */
    struct pg_etc_outcome mean;
    double gain, worst_gain; /* 1 - makespan / the reference's: the mean, and the least */
    uint64_t wins;           /* instances where no other was shorter */
};

/* Fill in `count` scores, at most PG_HEURISTIC_COUNT. Gains are over scores[reference]. */
void pg_etc_compare(const struct pg_etc_study *study, struct pg_etc_score *scores, size_t count,
                    size_t reference);

#endif
