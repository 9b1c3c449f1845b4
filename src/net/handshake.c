#include "net/handshake.h"

#include <sodium.h>

#include "base/alloc.h"
#include "net/wire.h"

#define STATIC_KEY_PURPOSE "noise static key"

enum {
    PREFIX_SIZE = 2,
    MESSAGE_MAX = 512, /* leaves room for later versions to add fields */
    VERSIONS_SIZE = 4,
    PROOF_SIZE = PG_PUBLIC_KEY_SIZE + PG_PROOF_SIZE,
    NOISE_MESSAGES = 3,
};

static void derive(const uint8_t secret[32], const char *label, uint8_t out[PG_NOISE_KEY_SIZE])
{
    crypto_generichash(out, PG_NOISE_KEY_SIZE, (const uint8_t *)label, strlen(label), secret, 32);
}

struct pg_credentials pg_credentials_make(const struct pg_identity *identity,
                                          const struct pg_swarm *swarm)
{
    struct pg_credentials own = {.versions = {PG_PROTOCOL_OLDEST, PG_PROTOCOL_NEWEST},
                                 .identity = identity->public_key};
    uint8_t seed[PG_SEED_SIZE], secret[PG_NOISE_KEY_SIZE];
    crypto_sign_ed25519_sk_to_seed(seed, identity->secret_key);
    derive(seed, "peergrid static key", secret);
    own.static_keys = pg_noise_keys_from(secret);
    sodium_memzero(seed, sizeof seed);
    sodium_memzero(secret, sizeof secret);

    const struct pg_bytes key = {own.static_keys.public, PG_NOISE_KEY_SIZE};
    own.signature = pg_identity_sign(identity, STATIC_KEY_PURPOSE, key);
    memcpy(own.psk, swarm->secret, PG_SECRET_SIZE);
    derive(swarm->secret, "peergrid prologue", own.prologue);
    return own;
}

static bool not_a_member(struct pg_error *error)
{
    return pg_fail(error, PG_FAILED,
                   "what answered is not a peergrid node of this swarm: check the address and "
                   "the port");
}

static size_t begin_message(struct pg_buf *out)
{
    pg_buf_add(out, (uint8_t[PREFIX_SIZE]){0}, PREFIX_SIZE);
    return out->size;
}

static void end_message(struct pg_buf *out, size_t start)
{
    pg_wire_put(out->data + start - PREFIX_SIZE, PREFIX_SIZE, out->size - start);
}

/* Every message holds the sender's versions; all but the first, which anyone who holds the secret
 * can read, also hold its identity. */
static bool write_message(struct pg_handshake *handshake, struct pg_buf *out)
{
    const struct pg_credentials *own = handshake->own;
    uint8_t payload[VERSIONS_SIZE + PROOF_SIZE];
    pg_wire_put(payload, 2, own->versions.oldest);
    pg_wire_put(payload + 2, 2, own->versions.newest);
    memcpy(payload + VERSIONS_SIZE, own->identity.bytes, PG_PUBLIC_KEY_SIZE);
    memcpy(payload + VERSIONS_SIZE + PG_PUBLIC_KEY_SIZE, own->signature.bytes, PG_PROOF_SIZE);

    const size_t size = handshake->noise.messages == 0 ? VERSIONS_SIZE : sizeof payload;
    const size_t start = begin_message(out);
    if (!pg_noise_write(&handshake->noise, (struct pg_bytes){payload, size}, out)) {
        out->size = start - PREFIX_SIZE;
        return false;
    }
    end_message(out, start);
    return true;
}

void pg_handshake_start(struct pg_handshake *handshake, const struct pg_credentials *own,
                        bool initiator, const uint8_t random[PG_NOISE_KEY_SIZE], struct pg_buf *out)
{
    *handshake = (struct pg_handshake){.own = own};
    const struct pg_noise_setup setup = {.initiator = initiator,
                                         .prologue = {own->prologue, sizeof own->prologue},
                                         .static_keys = &own->static_keys,
                                         .ephemeral = random,
                                         .psk = own->psk};
    pg_noise_start(&handshake->noise, &setup);
    if (initiator)
        write_message(handshake, out); /* uses no key of the other end's, so it cannot fail */
}

static bool agree_on_version(struct pg_handshake *handshake, const uint8_t *bytes,
                             struct pg_error *error)
{
    const struct pg_versions own = handshake->own->versions;
    const struct pg_versions other = {(unsigned)pg_wire_get(bytes, 2),
                                      (unsigned)pg_wire_get(bytes + 2, 2)};
    handshake->version = PG_MIN(own.newest, other.newest);
    if (handshake->version >= own.oldest && handshake->version >= other.oldest)
        return true;
    return pg_fail(error, PG_FAILED,
                   "version mismatch: that node speaks protocol versions %u to %u and this one %u "
                   "to %u, so upgrade peergrid on %s",
                   other.oldest, other.newest, own.oldest, own.newest,
                   other.newest > own.newest ? "this machine" : "that machine");
}

static bool check_identity(struct pg_handshake *handshake, const uint8_t *proof,
                           struct pg_error *error)
{
    struct pg_public_key identity;
    struct pg_proof signature;
    memcpy(identity.bytes, proof, PG_PUBLIC_KEY_SIZE);
    memcpy(signature.bytes, proof + PG_PUBLIC_KEY_SIZE, PG_PROOF_SIZE);
    const struct pg_bytes key = {handshake->noise.remote_static, PG_NOISE_KEY_SIZE};
    if (!pg_identity_verify(&identity, STATIC_KEY_PURPOSE, key, &signature))
        return pg_fail(error, PG_FAILED, "that node could not prove the identity that it claims");
    if (memcmp(identity.bytes, handshake->own->identity.bytes, PG_PUBLIC_KEY_SIZE) == 0)
        return pg_fail(error, PG_FAILED,
                       "that address is this node itself, or a node with a copy of its home");
    handshake->peer = pg_id_of(identity.bytes, PG_PUBLIC_KEY_SIZE);
    return true;
}

/* The first message's versions are not checked: the reply is how the initiator, whose user is
 * waiting, learns of a mismatch. Bytes after the known fields are for later versions. */
static bool check_payload(struct pg_handshake *handshake, struct pg_bytes payload,
                          struct pg_error *error)
{
    if (payload.size < VERSIONS_SIZE)
        return not_a_member(error);
    if (handshake->noise.messages == 1)
        return true;
    if (!agree_on_version(handshake, payload.data, error))
        return false;
    if (payload.size < VERSIONS_SIZE + PROOF_SIZE)
        return not_a_member(error);
    return check_identity(handshake, payload.data + VERSIONS_SIZE, error);
}

static bool read_message(struct pg_handshake *handshake, struct pg_bytes message,
                         struct pg_error *error)
{
    struct pg_buf payload = {0};
    bool good = pg_noise_read(&handshake->noise, message, &payload)
                    ? check_payload(handshake, pg_buf_bytes(&payload), error)
                    : not_a_member(error);
    pg_buf_free(&payload);
    return good;
}

/* The pre-shared key is mixed in last, so the responder shows that it has it in a fourth message:
 * an empty one under the session's keys. */
static void write_confirmation(struct pg_handshake *handshake, struct pg_buf *out)
{
    const size_t start = begin_message(out);
    pg_cipher_seal(&handshake->sending, (struct pg_bytes){(const uint8_t *)"", 0}, out);
    end_message(out, start);
    handshake->done = true;
}

static bool read_confirmation(struct pg_handshake *handshake, struct pg_bytes message,
                              struct pg_error *error)
{
    uint8_t ignored[MESSAGE_MAX];
    handshake->done = pg_cipher_open(&handshake->receiving, message, ignored);
    return handshake->done || not_a_member(error);
}

static bool answer(struct pg_handshake *handshake, struct pg_bytes message, struct pg_buf *out,
                   struct pg_error *error)
{
    struct pg_noise *noise = &handshake->noise;
    if (noise->messages == NOISE_MESSAGES)
        return read_confirmation(handshake, message, error);
    if (!read_message(handshake, message, error))
        return false;

    const bool read_last = noise->messages == NOISE_MESSAGES;
    if (!read_last && !write_message(handshake, out))
        return not_a_member(error);
    if (noise->messages == NOISE_MESSAGES)
        pg_noise_split(noise, &handshake->sending, &handshake->receiving);
    if (read_last)
        write_confirmation(handshake, out);
    return true;
}

bool pg_handshake_receive(struct pg_handshake *handshake, struct pg_bytes *input,
                          struct pg_buf *out, struct pg_error *error)
{
    while (!handshake->done) {
        struct pg_bytes bytes;
        const size_t size = handshake->awaited ? handshake->awaited : PREFIX_SIZE;
        if (!pg_wire_gather(&handshake->carry, input, size, &bytes))
            break;
        if (handshake->awaited) {
            handshake->awaited = 0;
            if (!answer(handshake, bytes, out, error))
                return false;
        } else {
            handshake->awaited = pg_wire_get(bytes.data, PREFIX_SIZE);
            if (handshake->awaited < PG_NOISE_TAG_SIZE || handshake->awaited > MESSAGE_MAX)
                return not_a_member(error);
        }
    }
    return true;
}

bool pg_handshake_is_promising(const struct pg_handshake *handshake)
{
    return handshake->noise.messages >= 2;
}

void pg_handshake_end(struct pg_handshake *handshake)
{
    pg_buf_free(&handshake->carry);
    sodium_memzero(handshake, sizeof *handshake);
}
