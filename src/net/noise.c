#include "net/noise.h"

#include <assert.h>
#include <sodium.h>

#include "base/alloc.h"
#include "net/wire.h"

enum { KEY = PG_NOISE_KEY_SIZE, HASH = PG_NOISE_HASH_SIZE, TAG = PG_NOISE_TAG_SIZE };
enum { BLOCK = 128, NONCE = crypto_aead_chacha20poly1305_ietf_NPUBBYTES };

enum token { END, E, S, EE, ES, SE, PSK };

static const enum token pattern[3][5] = {{E}, {E, EE, S, ES}, {S, SE, PSK}};
static const struct pg_bytes nothing = {(const uint8_t *)"", 0};

static void next_nonce(struct pg_cipher *cipher, uint8_t nonce[NONCE])
{
    memset(nonce, 0, NONCE);
    for (size_t i = 0; i < 8; i++)
        nonce[4 + i] = (uint8_t)(cipher->nonce >> 8 * i);
    cipher->nonce++;
}

static void seal(struct pg_cipher *cipher, struct pg_bytes associated, struct pg_bytes plain,
                 struct pg_buf *out)
{
    uint8_t nonce[NONCE];
    next_nonce(cipher, nonce);
    crypto_aead_chacha20poly1305_ietf_encrypt(pg_buf_reserve(out, plain.size + TAG), NULL,
                                              plain.data, plain.size, associated.data,
                                              associated.size, NULL, nonce, cipher->key);
    out->size += plain.size + TAG;
}

static bool unseal(struct pg_cipher *cipher, struct pg_bytes associated, struct pg_bytes sealed,
                   uint8_t *plain)
{
    uint8_t nonce[NONCE];
    next_nonce(cipher, nonce);
    return crypto_aead_chacha20poly1305_ietf_decrypt(plain, NULL, NULL, sealed.data, sealed.size,
                                                     associated.data, associated.size, nonce,
                                                     cipher->key) == 0;
}

void pg_cipher_seal(struct pg_cipher *cipher, struct pg_bytes plain, struct pg_buf *out)
{
    seal(cipher, nothing, plain, out);
}

bool pg_cipher_open(struct pg_cipher *cipher, struct pg_bytes sealed, uint8_t *plain)
{
    return unseal(cipher, nothing, sealed, plain);
}

struct pg_noise_keys pg_noise_keys_from(const uint8_t secret[PG_NOISE_KEY_SIZE])
{
    struct pg_noise_keys keys;
    memcpy(keys.secret, secret, KEY);
    crypto_scalarmult_base(keys.public, keys.secret);
    return keys;
}

/* `out` may be one of the inputs. */
static void hash_pair(struct pg_bytes first, struct pg_bytes second, uint8_t out[HASH])
{
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, HASH);
    crypto_generichash_update(&state, first.data, first.size);
    crypto_generichash_update(&state, second.data, second.size);
    crypto_generichash_final(&state, out, HASH);
}

static void hash_after_key(const uint8_t key[HASH], uint8_t pad, struct pg_bytes data,
                           uint8_t out[HASH])
{
    uint8_t block[BLOCK];
    for (size_t i = 0; i < BLOCK; i++)
        block[i] = pad ^ (i < HASH ? key[i] : 0);
    hash_pair((struct pg_bytes){block, BLOCK}, data, out);
    sodium_memzero(block, sizeof block);
}

/* Noise asks for HMAC, not for the keyed mode that libsodium's BLAKE2b has. */
static void hmac(const uint8_t key[HASH], struct pg_bytes data, uint8_t out[HASH])
{
    hash_after_key(key, 0x36, data, out);
    hash_after_key(key, 0x5c, (struct pg_bytes){out, HASH}, out);
}

static void hkdf(const uint8_t chaining_key[HASH], struct pg_bytes material, size_t count,
                 uint8_t outputs[][HASH])
{
    uint8_t key[HASH], input[HASH + 1];
    size_t size = 0;
    hmac(chaining_key, material, key);
    for (size_t i = 0; i < count; i++) {
        input[size] = (uint8_t)(i + 1);
        hmac(key, (struct pg_bytes){input, size + 1}, outputs[i]);
        memcpy(input, outputs[i], HASH);
        size = HASH;
    }
    sodium_memzero(key, sizeof key);
    sodium_memzero(input, sizeof input);
}

static void set_key(struct pg_cipher *cipher, const uint8_t output[HASH])
{
    memcpy(cipher->key, output, KEY);
    cipher->nonce = 0;
}

static void mix_hash(struct pg_noise *noise, struct pg_bytes data)
{
    hash_pair((struct pg_bytes){noise->hash, HASH}, data, noise->hash);
}

/* The specification's MixKey, or with `and_hash` its MixKeyAndHash. */
static void mix_key(struct pg_noise *noise, const uint8_t material[KEY], bool and_hash)
{
    uint8_t outputs[3][HASH];
    const size_t count = and_hash ? 3 : 2;
    hkdf(noise->chaining_key, (struct pg_bytes){material, KEY}, count, outputs);
    memcpy(noise->chaining_key, outputs[0], HASH);
    if (and_hash)
        mix_hash(noise, (struct pg_bytes){outputs[1], HASH});
    set_key(&noise->cipher, outputs[count - 1]);
    noise->has_key = true;
    sodium_memzero(outputs, sizeof outputs);
}

static void mix_ephemeral(struct pg_noise *noise, const uint8_t key[KEY])
{
    mix_hash(noise, (struct pg_bytes){key, KEY});
    if (noise->has_psk)
        mix_key(noise, key, false);
}

/* The tokens that put nothing in the message. False for a remote key of low order. */
static bool mix_secret(struct pg_noise *noise, enum token token)
{
    if (token == PSK) {
        if (noise->has_psk)
            mix_key(noise, noise->psk, true);
        return true;
    }
    const bool own_static = token == (noise->initiator ? SE : ES);
    const bool remote_static = token == (noise->initiator ? ES : SE);
    uint8_t shared[KEY];
    if (crypto_scalarmult(shared, own_static ? noise->static_keys.secret : noise->ephemeral.secret,
                          remote_static ? noise->remote_static : noise->remote_ephemeral) != 0)
        return false;
    mix_key(noise, shared, false);
    sodium_memzero(shared, sizeof shared);
    return true;
}

static void encrypt_and_hash(struct pg_noise *noise, struct pg_bytes plain, struct pg_buf *out)
{
    const size_t start = out->size;
    pg_buf_reserve(out, plain.size);
    if (noise->has_key)
        seal(&noise->cipher, (struct pg_bytes){noise->hash, HASH}, plain, out);
    else
        pg_buf_add(out, plain.data, plain.size);
    mix_hash(noise, (struct pg_bytes){out->data + start, out->size - start});
}

static bool decrypt_and_hash(struct pg_noise *noise, struct pg_bytes sealed, uint8_t *plain)
{
    if (!noise->has_key)
        memcpy(plain, sealed.data, sealed.size);
    else if (!unseal(&noise->cipher, (struct pg_bytes){noise->hash, HASH}, sealed, plain))
        return false;
    mix_hash(noise, sealed);
    return true;
}

void pg_noise_start(struct pg_noise *noise, const struct pg_noise_setup *setup)
{
    const char *name =
        setup->psk ? "Noise_XXpsk3_25519_ChaChaPoly_BLAKE2b" : "Noise_XX_25519_ChaChaPoly_BLAKE2b";
    *noise = (struct pg_noise){.initiator = setup->initiator,
                               .has_psk = setup->psk != NULL,
                               .static_keys = *setup->static_keys};
    memcpy(noise->ephemeral.secret, setup->ephemeral, KEY);
    if (setup->psk)
        memcpy(noise->psk, setup->psk, KEY);
    memcpy(noise->hash, name, strlen(name));
    memcpy(noise->chaining_key, noise->hash, HASH);
    mix_hash(noise, setup->prologue);
}

static bool write_token(struct pg_noise *noise, enum token token, struct pg_buf *message)
{
    if (token == E) {
        /* Not before it is needed, so that a stranger costs no curve arithmetic. */
        crypto_scalarmult_base(noise->ephemeral.public, noise->ephemeral.secret);
        pg_buf_add(message, noise->ephemeral.public, KEY);
        mix_ephemeral(noise, noise->ephemeral.public);
        return true;
    }
    if (token == S) {
        encrypt_and_hash(noise, (struct pg_bytes){noise->static_keys.public, KEY}, message);
        return true;
    }
    return mix_secret(noise, token);
}

static bool read_token(struct pg_noise *noise, enum token token, struct pg_bytes *message)
{
    if (token == E) {
        if (message->size < KEY)
            return false;
        memcpy(noise->remote_ephemeral, pg_wire_take(message, KEY).data, KEY);
        mix_ephemeral(noise, noise->remote_ephemeral);
        return true;
    }
    if (token == S)
        return message->size >= KEY + TAG &&
               decrypt_and_hash(noise, pg_wire_take(message, KEY + TAG), noise->remote_static);
    return mix_secret(noise, token);
}

static const enum token *next_tokens(struct pg_noise *noise, bool writing)
{
    const bool initiators_turn = noise->messages % 2 == 0;
    assert(noise->messages < PG_COUNT(pattern) && writing == (initiators_turn == noise->initiator));
    return pattern[noise->messages++];
}

bool pg_noise_write(struct pg_noise *noise, struct pg_bytes payload, struct pg_buf *message)
{
    for (const enum token *token = next_tokens(noise, true); *token != END; token++) {
        if (!write_token(noise, *token, message))
            return false;
    }
    encrypt_and_hash(noise, payload, message);
    return true;
}

bool pg_noise_read(struct pg_noise *noise, struct pg_bytes message, struct pg_buf *payload)
{
    for (const enum token *token = next_tokens(noise, false); *token != END; token++) {
        if (!read_token(noise, *token, &message))
            return false;
    }
    if (!decrypt_and_hash(noise, message, pg_buf_reserve(payload, message.size)))
        return false;
    payload->size += message.size - (noise->has_key ? TAG : 0);
    return true;
}

void pg_noise_split(const struct pg_noise *noise, struct pg_cipher *sending,
                    struct pg_cipher *receiving)
{
    assert(noise->messages == PG_COUNT(pattern));
    uint8_t outputs[2][HASH];
    hkdf(noise->chaining_key, nothing, 2, outputs);
    set_key(noise->initiator ? sending : receiving, outputs[0]);
    set_key(noise->initiator ? receiving : sending, outputs[1]);
    sodium_memzero(outputs, sizeof outputs);
}
