/* net/handshake.h: two ends prove who they are and that they are in one swarm, and agree on keys
 * and a protocol version. Bytes in, bytes out. docs/protocol.md has the messages. */
#ifndef PG_NET_HANDSHAKE_H
#define PG_NET_HANDSHAKE_H

#include "base/error.h"
#include "net/noise.h"
#include "net/swarm.h"

enum { PG_PROTOCOL_OLDEST = 1, PG_PROTOCOL_NEWEST = 1 };

struct pg_versions {
    unsigned oldest, newest;
};

/* What all of a node's handshakes have in common. */
struct pg_credentials {
    struct pg_versions versions;
    struct pg_public_key identity;
    struct pg_noise_keys static_keys;
    struct pg_proof signature; /* of the static key, by the identity */
    uint8_t psk[PG_SECRET_SIZE];
    uint8_t prologue[PG_NOISE_KEY_SIZE];
};

struct pg_credentials pg_credentials_make(const struct pg_identity *identity,
                                          const struct pg_swarm *swarm);

/* The first five fields are the result, valid once `done`. The rest are private. */
struct pg_handshake {
    bool done;
    struct pg_id peer;
    unsigned version;
    struct pg_cipher sending, receiving;

    const struct pg_credentials *own;
    struct pg_noise noise;
    struct pg_buf carry;
    size_t awaited; /* the size of the next message, or 0 before its prefix */
};

/* `own` is borrowed until the end. `random` is fresh and secret. An initiator's first message is
 * appended to `out`. */
void pg_handshake_start(struct pg_handshake *handshake, const struct pg_credentials *own,
                        bool initiator, const uint8_t random[PG_NOISE_KEY_SIZE],
                        struct pg_buf *out);

/* Consume `input` until it is empty or the handshake is done, and append any replies to `out`.
 * After a failure, close the connection without sending anything. */
bool pg_handshake_receive(struct pg_handshake *handshake, struct pg_bytes *input,
                          struct pg_buf *out, struct pg_error *error);

/* Whether the other end has sent something that only a member could have made. It may be a
 * recording, so this is a hint for choosing whom to drop, and no proof. */
bool pg_handshake_is_promising(const struct pg_handshake *handshake);

/* Free what it holds and wipe its keys. Harmless if repeated. */
void pg_handshake_end(struct pg_handshake *handshake);

#endif
