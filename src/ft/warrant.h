/* ft/warrant.h: who may stand in for a job's owner. No I/O.
 *
 * A warrant names a charter and a deputy, and says whether that deputy may appoint others. They
 * come in chains: the owner signs the first, and each deputy the next. */
#ifndef PG_FT_WARRANT_H
#define PG_FT_WARRANT_H

#include "dht/record.h"

enum { PG_WARRANTS_MAX = 32 }; /* in a chain */

/* What a chain's last warrant says. */
struct pg_warrant {
    struct pg_id charter; /* the hash of its bytes */
    struct pg_id deputy;
    bool may_appoint;
};

/* Add one that `signer` signs. False if the chain is full. */
bool pg_warrant_add(struct pg_buf *chain, const struct pg_warrant *warrant,
                    const struct pg_identity *signer, const struct pg_crypto *crypto);

/* False unless every warrant is for `charter` and is signed by somebody who may appoint, back to
 * `owner`. `signer` is that of the last. */
bool pg_warrants_open(struct pg_bytes chain, const struct pg_id *charter, const struct pg_id *owner,
                      const struct pg_crypto *crypto, struct pg_warrant *last,
                      struct pg_id *signer);

/* One who coordinates a job. Each takeover raises the epoch. */
struct pg_lead {
    struct pg_id id;
    uint32_t epoch;
    bool is_owner;
};

/* The owner comes first, then the higher epoch, then the lower id. */
bool pg_lead_outranks(const struct pg_lead *a, const struct pg_lead *b);

#endif
