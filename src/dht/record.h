/* dht/record.h: a statement that its author has signed, so that anyone may pass it on. No I/O.
 * Of two records with the same kind, key and author, the higher sequence number stands. There are
 * no dates in them, so wall clocks play no part. */
#ifndef PG_DHT_RECORD_H
#define PG_DHT_RECORD_H

#include "net/identity.h"

enum { PG_RECORD_MAX = 8192 }; /* encoded */

/* The values are sent: add only at the end. Kinds from a later version are stored like any. */
enum pg_record_kind {
    PG_RECORD_PEER = 1, /* key: its author. How to reach it, and what it offers */
    PG_RECORD_HOLDER,   /* key: a blob that its author will send */
    PG_RECORD_DEPUTY,   /* key: a job that its author stands in for */
};

/* pg_identity_sign() and pg_identity_verify(), or an emulator's cheap model of them. */
struct pg_crypto {
    struct pg_proof (*sign)(const struct pg_identity *identity, const char *purpose,
                            struct pg_bytes message);
    bool (*verify)(const struct pg_public_key *signer, const char *purpose, struct pg_bytes message,
                   const struct pg_proof *proof);
};

struct pg_record {
    uint8_t kind;
    struct pg_id key, author;
    uint64_t sequence;
    struct pg_bytes body; /* borrowed */
};

/* Append the record, with `identity` as its author. */
void pg_record_sign(const struct pg_record *record, const struct pg_identity *identity,
                    const struct pg_crypto *crypto, struct pg_buf *out);

/* False if it is malformed or too large, if its signature is wrong, or if it is a peer's record
 * that is not that peer's own. */
bool pg_record_open(struct pg_bytes bytes, const struct pg_crypto *crypto,
                    struct pg_record *record);

#endif
