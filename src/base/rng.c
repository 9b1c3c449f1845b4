#include "base/rng.h"

static uint64_t rotate(uint64_t bits, int by)
{
    return bits << by | bits >> (64 - by);
}

/* SplitMix64 spreads the seed, so that neighbouring seeds give unrelated streams. */
struct pg_rng pg_rng_seeded(uint64_t seed)
{
    struct pg_rng rng;
    for (int i = 0; i < 4; i++) {
        seed += UINT64_C(0x9e3779b97f4a7c15);
        uint64_t mixed = (seed ^ seed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
        mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
        rng.state[i] = mixed ^ mixed >> 31;
    }
    return rng;
}

uint64_t pg_rng_next(struct pg_rng *rng)
{
    const uint64_t a = rng->state[0], b = rng->state[1];
    const uint64_t c = rng->state[2] ^ a, d = rng->state[3] ^ b;
    *rng = (struct pg_rng){{a ^ d, b ^ c, c ^ b << 17, rotate(d, 45)}};
    return rotate(b * 5, 7) * 9;
}

uint64_t pg_rng_below(struct pg_rng *rng, uint64_t bound)
{
    const uint64_t biased = -bound % bound; /* this many low values would come up too often */
    uint64_t draw;
    do
        draw = pg_rng_next(rng);
    while (draw < biased);
    return draw % bound;
}
