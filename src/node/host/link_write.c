/* Sending on a link. One write of about a frame is under way at a time, and the rest waits in the
 * channel. A large payload is compressed, encrypted and written on a strand, for as long as the
 * socket takes it at once. */
#include "base/alloc.h"
#include "node/host/link.h"
#include "table/file.h"

static double seconds_since(uint64_t start)
{
    return (double)(uv_hrtime() - start) / 1e9;
}

static void on_written(uv_write_t *request, int status)
{
    struct pg_link *link = request->handle->data;
    struct pg_link_sender *sender = &link->sender;
    if (sender->stalled_at)
        pg_packing_sent(&sender->packing, 0, seconds_since(sender->stalled_at));
    sender->stalled_at = 0;
    link->out.size = 0;
    if (status < 0)
        pg_link_fail_with(link, status);
    else
        pg_link_flush(link);
}

static void write_from(struct pg_link *link, size_t offset)
{
    const uv_buf_t bytes = {.base = (char *)link->out.data + offset,
                            .len = link->out.size - offset};
    const int status = uv_write(&link->write, (uv_stream_t *)&link->tcp, &bytes, 1, on_written);
    if (status < 0)
        pg_link_fail_with(link, status);
}

static bool add_piece(struct pg_link *link, struct pg_piece *piece)
{
    struct pg_link_sender *sender = &link->sender;
    const bool pack = pg_packing_pays(&sender->packing);
    const uint64_t start = uv_hrtime();
    struct pg_error error;
    if (!pg_frame_writer_stream(&link->channel.writer, pack, &link->out, piece, &error)) {
        sender->failure = pg_strdup(error.text);
        return false;
    }
    if (piece->was_tried)
        pg_packing_tried(&sender->packing, piece->size, piece->sent, seconds_since(start));
    return true;
}

/* What the socket refuses is left to the loop, which also finds out why. */
static void stream(void *context)
{
    struct pg_link *link = context;
    struct pg_link_sender *sender = &link->sender;
    struct pg_piece piece = {0};
    for (uint64_t taken = 0; taken < sender->allowance && !piece.is_last; taken += piece.size) {
        if (!add_piece(link, &piece))
            return;
        const ssize_t written =
            send(link->fd, link->out.data, link->out.size, MSG_DONTWAIT | MSG_NOSIGNAL);
        sender->bytes += link->out.size;
        sender->written = (size_t)PG_MAX(written, 0);
        if (sender->written < link->out.size)
            return;
        link->out.size = 0;
    }
}

static void on_streamed(void *context)
{
    struct pg_link *link = context;
    struct pg_link_sender *sender = &link->sender;
    sender->is_away = false;
    if (!pg_link_is_back(link))
        return;
    pg_throttle_spend(&link->owner->throttle, sender->bytes);
    pg_packing_sent(&sender->packing, sender->bytes, 0);
    if (link->state == PG_LINK_LINGERING)
        pg_frame_writer_drop_bulk(&link->channel.writer);
    if (sender->failure) {
        pg_link_fail(link, sender->failure);
    } else if (link->out.size > 0) {
        sender->stalled_at = uv_hrtime();
        write_from(link, sender->written);
    } else {
        pg_link_flush(link);
    }
}

/* Under a cap, every frame asks the throttle. */
static void begin_stream(struct pg_link *link)
{
    struct pg_link_sender *sender = &link->sender;
    const uint64_t rate = link->owner->throttle.rate;
    sender->is_away = true;
    sender->bytes = 0;
    sender->allowance = rate ? 1 : PG_LINK_TURN;
    sender->packing.least_link_cost = rate ? 1 / (double)rate : 0;
    pg_strand_add(pg_link_strand(link, PG_LINK_SENDS), stream, on_streamed, link);
}

/* Closing outright while data is arriving would reset the connection, and the other end could
 * lose our last messages. So we end our half and wait for it to end its own. */
static void on_drained(struct pg_link *link)
{
    pg_buf_free(&link->out);
    if (link->state != PG_LINK_LINGERING || link->shut_down)
        return;
    link->shut_down = true;
    const int status = uv_shutdown(&link->shutdown, (uv_stream_t *)&link->tcp, NULL);
    if (status < 0)
        pg_link_fail_with(link, status);
}

static void hold_if_throttled(struct pg_link *link)
{
    struct pg_link_owner *owner = link->owner;
    struct pg_frame_writer *writer = &link->channel.writer;
    const uint64_t now = uv_now(owner->loop);
    writer->holds_bulk = owner->throttle.rate && pg_frame_writer_has_bulk(writer) &&
                         pg_throttle_wait(&owner->throttle, now) > 0;
    if (!writer->holds_bulk) {
        link->held_since = 0;
    } else if (!link->held_since) {
        link->held_since = now;
        owner->held(owner);
    }
}

void pg_link_flush(struct pg_link *link)
{
    if (link->sender.is_away || link->out.size > 0 || link->state == PG_LINK_CONNECTING ||
        link->state == PG_LINK_CLOSING)
        return;
    if (link->kind == PG_LINK_RELAYED) {
        pg_buf_add(&link->out, link->ticket.bytes, link->ticket_left);
        link->ticket_left = 0;
    }
    hold_if_throttled(link);
    struct pg_error error;
    if (!pg_channel_output(&link->channel, &link->out, &error)) {
        pg_link_fail(link, error.text);
    } else if (pg_frame_writer_can_stream(&link->channel.writer) &&
               link->out.size < PG_LARGE_PAYLOAD) {
        begin_stream(link);
    } else if (link->out.size > 0) {
        pg_throttle_spend(&link->owner->throttle, link->out.size);
        write_from(link, 0);
    } else {
        on_drained(link);
    }
}

void pg_link_release(struct pg_link *link)
{
    link->held_since = 0;
    pg_link_flush(link);
}

static bool read_payload(void *handle, uint64_t offset, uint8_t *to, size_t size,
                         struct pg_error *error)
{
    const struct pg_payload *payload = handle;
    return pg_file_read_at(payload->fd, to, size, offset) ||
           pg_fail_errno(error, PG_FAILED, "this node cannot read a file that it was sending");
}

static void release_payload(void *handle)
{
    pg_payload_drop(handle);
}

void pg_link_send(struct pg_link *link, struct pg_bytes message, struct pg_payload *payload)
{
    if (link->state > PG_LINK_UP)
        return;
    struct pg_outgoing outgoing = {.read = read_payload, .release = release_payload};
    if (payload) {
        outgoing.handle = pg_payload_hold(payload);
        outgoing.size = payload->size;
        outgoing.bytes = payload->bytes;
        outgoing.verbatim = payload->is_filler;
    }
    struct pg_error error;
    if (pg_frame_writer_add(&link->channel.writer, message, payload ? &outgoing : NULL, &error))
        pg_link_flush(link);
    else
        pg_link_fail(link, error.text);
}
