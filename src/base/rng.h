/* base/rng.h: a seeded generator (xoshiro256**). The same seed gives the same numbers on every
 * machine. It is predictable, so keys and secrets come from libsodium instead. */
#ifndef PG_BASE_RNG_H
#define PG_BASE_RNG_H

#include <stdint.h>

struct pg_rng {
    uint64_t state[4];
};

struct pg_rng pg_rng_seeded(uint64_t seed);
uint64_t pg_rng_next(struct pg_rng *rng);

/* Uniform in [0, bound). `bound` is not zero. */
uint64_t pg_rng_below(struct pg_rng *rng, uint64_t bound);

#endif
