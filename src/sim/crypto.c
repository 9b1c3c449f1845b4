#include "sim/crypto.h"

#include <sodium.h>
#include <string.h>

#include "dht/distance.h"

enum { KEY_SIZE = crypto_shorthash_siphashx24_KEYBYTES };

/* The one-way function of the model, which only the model may run backwards. */
static void invert(const uint8_t *from, uint8_t *to)
{
    for (size_t i = 0; i < PG_PUBLIC_KEY_SIZE; i++)
        to[i] = (uint8_t)~from[i];
}

/* A chain of keyed hashes over all of the secret, the purpose and the message. */
static struct pg_proof prove(const uint8_t *secret, const char *purpose, struct pg_bytes message)
{
    uint8_t of_signer[KEY_SIZE], of_purpose[KEY_SIZE];
    struct pg_proof proof = {0};
    crypto_shorthash_siphashx24(of_signer, secret + KEY_SIZE, KEY_SIZE, secret);
    crypto_shorthash_siphashx24(of_purpose, (const uint8_t *)purpose, strlen(purpose), of_signer);
    crypto_shorthash_siphashx24(proof.bytes, message.data, message.size, of_purpose);
    return proof;
}

static struct pg_proof sign(const struct pg_identity *identity, const char *purpose,
                            struct pg_bytes message)
{
    return prove(identity->secret_key, purpose, message);
}

static bool verify(const struct pg_public_key *signer, const char *purpose, struct pg_bytes message,
                   const struct pg_proof *proof)
{
    uint8_t secret[PG_PUBLIC_KEY_SIZE];
    invert(signer->bytes, secret);
    return memcmp(prove(secret, purpose, message).bytes, proof->bytes, PG_PROOF_SIZE) == 0;
}

const struct pg_crypto pg_model_crypto = {sign, verify};

struct pg_identity pg_model_identity(struct pg_rng *rng)
{
    struct pg_identity identity = {0};
    memcpy(identity.secret_key, pg_random_id(rng).bytes, PG_PUBLIC_KEY_SIZE);
    invert(identity.secret_key, identity.public_key.bytes);
    identity.id = pg_id_of(&identity.public_key, sizeof identity.public_key);
    return identity;
}
