/* sim/etc_random.h: random matrices of expected times, by Braun's range-based method. */
#ifndef PG_SIM_ETC_RANDOM_H
#define PG_SIM_ETC_RANDOM_H

#include "base/rng.h"

struct pg_etc_class {
    const char *name;    /* as in the benchmark's files, like c_hilo */
    uint32_t sort_every; /* the peers that keep one order of speed: 1 all, 2 every other, 0 none */
    double task_spread, peer_spread;
};

enum { PG_ETC_CLASS_COUNT = 12 };

const struct pg_etc_class *pg_etc_class_at(uint64_t index);

/* NULL if none has that name. */
const struct pg_etc_class *pg_etc_class_named(const char *name);

/* A row of `peers` for each task, for the caller to free. */
double *pg_etc_draw(const struct pg_etc_class *kind, uint32_t tasks, uint32_t peers,
                    struct pg_rng *rng);

#endif
