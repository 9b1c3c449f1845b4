/* dht/distance.h: Kademlia's metric: the distance between two ids is their XOR. */
#ifndef PG_DHT_DISTANCE_H
#define PG_DHT_DISTANCE_H

#include "base/id.h"
#include "base/rng.h"

enum {
    PG_ID_BITS = 8 * PG_ID_SIZE,
    PG_DHT_K = 20, /* contacts in a bucket or an answer, and copies of a record */
};

/* Whether `a` is strictly closer to `target` than `b` is. */
bool pg_is_closer(const struct pg_id *target, const struct pg_id *a, const struct pg_id *b);

/* How many leading bits they share: PG_ID_BITS if they are equal. */
unsigned pg_shared_bits(const struct pg_id *a, const struct pg_id *b);

struct pg_id pg_random_id(struct pg_rng *rng);

/* A random id that shares exactly `bits` leading bits, fewer than PG_ID_BITS, with `near`. */
struct pg_id pg_random_id_sharing(const struct pg_id *near, unsigned bits, struct pg_rng *rng);

/* Bit 0 is the most significant. */
void pg_flip_bit(struct pg_id *id, unsigned bit);

/* The ids whose first `bits` bits are those of `prefix`. Zero-initialised means everyone. */
struct pg_region {
    struct pg_id prefix;
    unsigned bits;
};

static inline bool pg_region_holds(const struct pg_region *region, const struct pg_id *id)
{
    return pg_shared_bits(&region->prefix, id) >= region->bits;
}

#endif
