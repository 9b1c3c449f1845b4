/* net/identity.h: the Ed25519 key that a node is known by. */
#ifndef PG_NET_IDENTITY_H
#define PG_NET_IDENTITY_H

#include "base/buf.h"
#include "base/id.h"

enum { PG_SEED_SIZE = 32, PG_PUBLIC_KEY_SIZE = 32, PG_PROOF_SIZE = 64 };
enum { PG_NAME_MAX = 64 }; /* of a node or a job, with its NUL */

struct pg_public_key {
    uint8_t bytes[PG_PUBLIC_KEY_SIZE];
};

/* An Ed25519 signature. A pg_signature is a kernel's. */
struct pg_proof {
    uint8_t bytes[PG_PROOF_SIZE];
};

struct pg_identity {
    struct pg_id id; /* pg_id_of() the public key */
    struct pg_public_key public_key;
    uint8_t secret_key[64];
};

struct pg_identity pg_identity_from_seed(const uint8_t seed[PG_SEED_SIZE]);

/* `purpose` is a fixed phrase that says what kind of thing `message` is. A signature made for one
 * purpose is worthless for any other. */
struct pg_proof pg_identity_sign(const struct pg_identity *identity, const char *purpose,
                                 struct pg_bytes message);
bool pg_identity_verify(const struct pg_public_key *signer, const char *purpose,
                        struct pg_bytes message, const struct pg_proof *signature);

#endif
