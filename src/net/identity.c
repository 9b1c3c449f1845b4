#include "net/identity.h"

#include <sodium.h>
#include <string.h>

struct pg_identity pg_identity_from_seed(const uint8_t seed[PG_SEED_SIZE])
{
    struct pg_identity identity;
    crypto_sign_seed_keypair(identity.public_key.bytes, identity.secret_key, seed);
    identity.id = pg_id_of(identity.public_key.bytes, PG_PUBLIC_KEY_SIZE);
    return identity;
}

/* The NULs keep the end of one part from being read as the start of the next. */
static struct pg_buf signed_bytes(const char *purpose, struct pg_bytes message)
{
    struct pg_buf bytes = {0};
    pg_buf_add(&bytes, "peergrid", sizeof "peergrid");
    pg_buf_add(&bytes, purpose, strlen(purpose) + 1);
    pg_buf_add(&bytes, message.data, message.size);
    return bytes;
}

struct pg_proof pg_identity_sign(const struct pg_identity *identity, const char *purpose,
                                 struct pg_bytes message)
{
    struct pg_proof signature;
    struct pg_buf bytes = signed_bytes(purpose, message);
    crypto_sign_detached(signature.bytes, NULL, bytes.data, bytes.size, identity->secret_key);
    pg_buf_free(&bytes);
    return signature;
}

bool pg_identity_verify(const struct pg_public_key *signer, const char *purpose,
                        struct pg_bytes message, const struct pg_proof *signature)
{
    struct pg_buf bytes = signed_bytes(purpose, message);
    int verdict =
        crypto_sign_verify_detached(signature->bytes, bytes.data, bytes.size, signer->bytes);
    pg_buf_free(&bytes);
    return verdict == 0;
}
