#include "net/channel.h"

void pg_channel_start(struct pg_channel *channel, const struct pg_credentials *own, bool initiator,
                      const uint8_t random[PG_NOISE_KEY_SIZE])
{
    *channel = (struct pg_channel){0};
    pg_handshake_start(&channel->handshake, own, initiator, random, &channel->unsent);
}

static void come_up(struct pg_channel *channel)
{
    channel->up = true;
    channel->peer = channel->handshake.peer;
    channel->version = channel->handshake.version;
    channel->writer.cipher = channel->handshake.sending;
    channel->reader.cipher = channel->handshake.receiving;
    pg_handshake_end(&channel->handshake);
}

bool pg_channel_feed(struct pg_channel *channel, struct pg_bytes *input, struct pg_arrival *arrival,
                     struct pg_error *error)
{
    if (channel->up)
        return pg_frame_reader_next(&channel->reader, input, arrival, error);
    if (!pg_handshake_receive(&channel->handshake, input, &channel->unsent, error))
        return false;
    if (channel->handshake.done)
        come_up(channel);
    *arrival = (struct pg_arrival){.kind = channel->up ? PG_ARRIVED_PEER : PG_ARRIVED_NOTHING};
    return true;
}

bool pg_channel_output(struct pg_channel *channel, struct pg_buf *out, struct pg_error *error)
{
    pg_buf_add(out, channel->unsent.data, channel->unsent.size);
    pg_buf_free(&channel->unsent);
    return !channel->up || pg_frame_writer_fill(&channel->writer, out, error);
}

void pg_channel_free(struct pg_channel *channel)
{
    pg_frame_writer_free(&channel->writer);
    pg_frame_reader_free(&channel->reader);
    pg_handshake_end(&channel->handshake);
    pg_buf_free(&channel->unsent);
}
