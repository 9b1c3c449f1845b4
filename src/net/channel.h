/* net/channel.h: one end of an encrypted connection, a handshake and then frames.
 * It takes bytes and gives bytes, so anything that carries them in order can carry it. It has no
 * clock: the caller limits how long a handshake may take. After any failure, close the connection
 * and free the channel. */
#ifndef PG_NET_CHANNEL_H
#define PG_NET_CHANNEL_H

#include "net/frame_reader.h"
#include "net/frame_writer.h"
#include "net/handshake.h"

/* Queue messages on `writer` at any time: they leave once the channel is up. Use `reader` only for
 * pg_frame_reader_direct(). */
struct pg_channel {
    bool up;
    struct pg_id peer; /* once up */
    unsigned version;  /* of the protocol, once up */
    struct pg_frame_writer writer;
    struct pg_frame_reader reader;
    struct pg_handshake handshake; /* until up */
    struct pg_buf unsent;          /* of the handshake */
};

/* The arguments are as for pg_handshake_start(). */
void pg_channel_start(struct pg_channel *channel, const struct pg_credentials *own, bool initiator,
                      const uint8_t random[PG_NOISE_KEY_SIZE]);

/* Consume `input` up to the next arrival, of which the first is PG_ARRIVED_PEER. Call again until
 * nothing arrives, and then ask for output. */
bool pg_channel_feed(struct pg_channel *channel, struct pg_bytes *input, struct pg_arrival *arrival,
                     struct pg_error *error);

/* Append the next bytes to send, if there are any, as pg_frame_writer_fill() does. */
bool pg_channel_output(struct pg_channel *channel, struct pg_buf *out, struct pg_error *error);

void pg_channel_free(struct pg_channel *channel);

#endif
