#include "ft/warrant.h"

#include <stddef.h>

#define PURPOSE "peergrid warrant"

enum { VERSION = 1 };

/* All bytes, so there is no padding. The proof is of everything before it. */
struct packed {
    uint8_t version, may_appoint;
    struct pg_id charter, deputy;
    struct pg_public_key signer;
    struct pg_proof proof;
};

static struct pg_bytes signed_part(const struct packed *packed)
{
    return (struct pg_bytes){&packed->version, offsetof(struct packed, proof)};
}

bool pg_warrant_add(struct pg_buf *chain, const struct pg_warrant *warrant,
                    const struct pg_identity *signer, const struct pg_crypto *crypto)
{
    struct packed packed = {.version = VERSION,
                            .may_appoint = warrant->may_appoint,
                            .charter = warrant->charter,
                            .deputy = warrant->deputy,
                            .signer = signer->public_key};
    if (chain->size >= PG_WARRANTS_MAX * sizeof packed)
        return false;
    packed.proof = crypto->sign(signer, PURPOSE, signed_part(&packed));
    pg_buf_add(chain, &packed, sizeof packed);
    return true;
}

bool pg_warrants_open(struct pg_bytes chain, const struct pg_id *charter, const struct pg_id *owner,
                      const struct pg_crypto *crypto, struct pg_warrant *last, struct pg_id *signer)
{
    struct packed packed;
    if (chain.size == 0 || chain.size % sizeof packed ||
        chain.size > PG_WARRANTS_MAX * sizeof packed)
        return false;
    *last = (struct pg_warrant){*charter, *owner, true};
    for (size_t at = 0; at < chain.size; at += sizeof packed) {
        memcpy(&packed, chain.data + at, sizeof packed);
        *signer = pg_id_of(&packed.signer, sizeof packed.signer);
        if (packed.version != VERSION || !last->may_appoint ||
            !pg_id_equal(signer, &last->deputy) || !pg_id_equal(&packed.charter, charter) ||
            !crypto->verify(&packed.signer, PURPOSE, signed_part(&packed), &packed.proof))
            return false;
        *last = (struct pg_warrant){*charter, packed.deputy, packed.may_appoint};
    }
    return true;
}

bool pg_lead_outranks(const struct pg_lead *a, const struct pg_lead *b)
{
    if (a->is_owner != b->is_owner)
        return a->is_owner;
    return a->epoch != b->epoch ? a->epoch > b->epoch : pg_id_compare(&a->id, &b->id) < 0;
}
