/* net/noise.h: Noise_XXpsk3_25519_ChaChaPoly_BLAKE2b, and plain XX, as in revision 34 of the Noise
 * Protocol Framework. The initiator writes, reads and writes; the responder does the opposite.
 * Then both split. */
#ifndef PG_NET_NOISE_H
#define PG_NET_NOISE_H

#include <stdbool.h>

#include "base/buf.h"

enum {
    PG_NOISE_KEY_SIZE = 32,
    PG_NOISE_HASH_SIZE = 64,
    PG_NOISE_TAG_SIZE = 16,
    PG_NOISE_MESSAGE_MAX = 65535,
};

/* One direction of a session. */
struct pg_cipher {
    uint8_t key[PG_NOISE_KEY_SIZE];
    uint64_t nonce;
};

/* Append `plain`, encrypted, and a tag. `plain` may lie where they go, in room already reserved. */
void pg_cipher_seal(struct pg_cipher *cipher, struct pg_bytes plain, struct pg_buf *out);

/* Write sealed.size - PG_NOISE_TAG_SIZE bytes to `plain`. False if the tag is wrong. */
bool pg_cipher_open(struct pg_cipher *cipher, struct pg_bytes sealed, uint8_t *plain);

struct pg_noise_keys {
    uint8_t secret[PG_NOISE_KEY_SIZE], public[PG_NOISE_KEY_SIZE];
};

struct pg_noise_keys pg_noise_keys_from(const uint8_t secret[PG_NOISE_KEY_SIZE]);

/* All of it is copied. */
struct pg_noise_setup {
    bool initiator;
    struct pg_bytes prologue;
    const struct pg_noise_keys *static_keys;
    const uint8_t *ephemeral; /* PG_NOISE_KEY_SIZE random bytes, never used before */
    const uint8_t *psk;       /* as many, or NULL for plain XX */
};

/* Callers may read the first three fields. */
struct pg_noise {
    unsigned messages; /* written or read so far */
    uint8_t hash[PG_NOISE_HASH_SIZE];
    uint8_t remote_static[PG_NOISE_KEY_SIZE];

    bool initiator, has_psk, has_key;
    uint8_t chaining_key[PG_NOISE_HASH_SIZE];
    uint8_t psk[PG_NOISE_KEY_SIZE], remote_ephemeral[PG_NOISE_KEY_SIZE];
    struct pg_noise_keys static_keys, ephemeral;
    struct pg_cipher cipher;
};

void pg_noise_start(struct pg_noise *noise, const struct pg_noise_setup *setup);

/* Each appends its result. After a false, which is the other end's fault, the state is useless. */
bool pg_noise_write(struct pg_noise *noise, struct pg_bytes payload, struct pg_buf *message);
bool pg_noise_read(struct pg_noise *noise, struct pg_bytes message, struct pg_buf *payload);

void pg_noise_split(const struct pg_noise *noise, struct pg_cipher *sending,
                    struct pg_cipher *receiving);

#endif
