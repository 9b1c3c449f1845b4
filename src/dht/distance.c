#include "dht/distance.h"

#include <string.h>

bool pg_is_closer(const struct pg_id *target, const struct pg_id *a, const struct pg_id *b)
{
    for (size_t i = 0; i < PG_ID_SIZE; i++)
        if (a->bytes[i] != b->bytes[i])
            return (a->bytes[i] ^ target->bytes[i]) < (b->bytes[i] ^ target->bytes[i]);
    return false;
}

unsigned pg_shared_bits(const struct pg_id *a, const struct pg_id *b)
{
    for (unsigned i = 0; i < PG_ID_SIZE; i++) {
        const unsigned differing = a->bytes[i] ^ b->bytes[i];
        if (differing)
            return 8 * i + (unsigned)__builtin_clz(differing << 24);
    }
    return PG_ID_BITS;
}

struct pg_id pg_random_id(struct pg_rng *rng)
{
    struct pg_id id;
    for (size_t i = 0; i < PG_ID_SIZE; i += sizeof(uint64_t)) {
        const uint64_t bits = pg_rng_next(rng);
        memcpy(id.bytes + i, &bits, sizeof bits);
    }
    return id;
}

void pg_flip_bit(struct pg_id *id, unsigned bit)
{
    id->bytes[bit / 8] ^= 0x80U >> bit % 8;
}

struct pg_id pg_random_id_sharing(const struct pg_id *near, unsigned bits, struct pg_rng *rng)
{
    struct pg_id id = pg_random_id(rng);
    unsigned shared;
    while ((shared = pg_shared_bits(&id, near)) < bits)
        pg_flip_bit(&id, shared);
    if (shared > bits)
        pg_flip_bit(&id, bits);
    return id;
}
