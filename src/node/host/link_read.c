/* Receiving on a link. While a large payload is on its way, a strand reads the socket, and
 * decrypts, stores and hashes what comes. It hands back whatever needs a hook. */
#include <assert.h>
#include <errno.h>

#include "base/alloc.h"
#include "node/host/link.h"

enum { FRAME_ROOM = PG_NOISE_MESSAGE_MAX + PG_FRAME_HEADER_SIZE + PG_NOISE_TAG_SIZE };

static void come_up(struct pg_link *link)
{
    const struct pg_transport_hooks *hooks = &link->owner->hooks;
    link->state = PG_LINK_UP;
    link->owes_down = true;
    uv_timer_stop(&link->timer);
    hooks->up(hooks->context, link->id, &link->channel.peer, &link->remote);
}

static void admit(struct pg_link *link, const struct pg_arrival *opening)
{
    const struct pg_transport_hooks *hooks = &link->owner->hooks;
    struct pg_payload *payload =
        hooks->admit(hooks->context, link->id, opening->message, opening->size);
    link->incoming[opening->stream] = payload;
    if (!payload)
        return;
    assert(payload->size >= opening->size);
    pg_frame_reader_direct(&link->channel.reader, opening->stream, payload->bytes);
}

/* True if that was the last piece. */
static bool store(struct pg_link *link, const struct pg_arrival *piece)
{
    struct pg_payload *payload = link->incoming[piece->stream];
    if (payload && !payload->bytes)
        pg_payload_receive(payload, piece->offset, piece->data);
    return piece->offset + piece->data.size == piece->size;
}

static void hand_over(struct pg_link *link, const struct pg_arrival *last)
{
    const struct pg_transport_hooks *hooks = &link->owner->hooks;
    struct pg_payload *payload = link->incoming[last->stream];
    if (!payload)
        return;
    link->incoming[last->stream] = NULL;
    hooks->message(hooks->context, link->id, last->message, payload);
    pg_payload_drop(payload);
}

static void deliver(struct pg_link *link, const struct pg_arrival *arrival)
{
    const struct pg_transport_hooks *hooks = &link->owner->hooks;
    switch (arrival->kind) {
    case PG_ARRIVED_NOTHING:
        pg_link_flush(link);
        break;
    case PG_ARRIVED_PEER:
        come_up(link);
        break;
    case PG_ARRIVED_MESSAGE:
        hooks->message(hooks->context, link->id, arrival->message, NULL);
        break;
    case PG_ARRIVED_OPENING:
        admit(link, arrival);
        break;
    case PG_ARRIVED_DATA:
        hand_over(link, arrival);
        break;
    }
}

/* False if the socket has nothing now, or has ended. */
static bool refill(struct pg_link *link)
{
    struct pg_link_receiver *receiver = &link->receiver;
    const ssize_t size = recv(link->fd, receiver->buffer.data,
                              pg_frame_reader_wants(&link->channel.reader), MSG_DONTWAIT);
    receiver->rest = (struct pg_bytes){receiver->buffer.data, (size_t)PG_MAX(size, 0)};
    if (size == 0)
        receiver->status = UV_EOF;
    else if (size < 0)
        receiver->status = errno == EINTR ? UV_EAGAIN : uv_translate_sys_error(errno);
    return size > 0;
}

static void stream(void *context)
{
    struct pg_link *link = context;
    struct pg_link_receiver *receiver = &link->receiver;
    struct pg_arrival *arrival = &receiver->arrival;
    for (uint64_t taken = 0; taken < PG_LINK_TURN && (receiver->rest.size || refill(link));) {
        struct pg_error error;
        if (!pg_channel_feed(&link->channel, &receiver->rest, arrival, &error))
            receiver->failure = pg_strdup(error.text);
        if (receiver->failure ||
            (arrival->kind == PG_ARRIVED_DATA ? store(link, arrival)
                                              : arrival->kind != PG_ARRIVED_NOTHING))
            return;
        taken += PG_MAX(arrival->data.size, (size_t)PG_LINK_TURN / 256); /* crumbs take time too */
        *arrival = (struct pg_arrival){.kind = PG_ARRIVED_NOTHING};
    }
}

static void consume(struct pg_link *link, struct pg_bytes input);

static void on_streamed(void *context)
{
    struct pg_link *link = context;
    struct pg_link_receiver *receiver = &link->receiver;
    receiver->is_away = false;
    if (!pg_link_is_back(link))
        return;
    if (receiver->failure) {
        pg_link_fail(link, receiver->failure);
    } else if (receiver->status && receiver->status != UV_EAGAIN) {
        pg_link_fail_with(link, receiver->status);
    } else if (pg_link_read(link) && receiver->status != UV_EAGAIN) {
        if (link->state == PG_LINK_UP)
            deliver(link, &receiver->arrival);
        consume(link, receiver->rest);
    }
    if (!receiver->is_away)
        pg_buf_free(&receiver->buffer);
}

/* `input` may lie in the receiver's own buffer, which then has room for it already. */
static void begin_stream(struct pg_link *link, struct pg_bytes input)
{
    struct pg_link_receiver *receiver = &link->receiver;
    uint8_t *buffer = pg_buf_reserve(&receiver->buffer, PG_MAX(input.size, (size_t)FRAME_ROOM));
    if (input.size)
        memmove(buffer, input.data, input.size);
    receiver->rest = (struct pg_bytes){buffer, input.size};
    receiver->arrival = (struct pg_arrival){.kind = PG_ARRIVED_NOTHING};
    receiver->status = 0;
    receiver->is_away = true;
    uv_read_stop((uv_stream_t *)&link->tcp);
    pg_strand_add(pg_link_strand(link, PG_LINK_RECEIVES), stream, on_streamed, link);
}

static bool is_streaming(const struct pg_link *link)
{
    return link->state == PG_LINK_UP && pg_frame_reader_is_streaming(&link->channel.reader);
}

static void consume(struct pg_link *link, struct pg_bytes input)
{
    while (link->state <= PG_LINK_UP) { /* any hook may end the link */
        struct pg_arrival arrival;
        struct pg_error error;
        if (is_streaming(link)) {
            begin_stream(link, input);
            return;
        }
        if (!pg_channel_feed(&link->channel, &input, &arrival, &error)) {
            pg_link_fail(link, error.text);
            return;
        }
        if (arrival.kind != PG_ARRIVED_DATA || store(link, &arrival))
            deliver(link, &arrival);
        if (arrival.kind == PG_ARRIVED_NOTHING)
            return;
    }
}

/* What follows a ticket must stay in the socket, for the relay to pass on. So must a large payload,
 * for the strand: with no buffer, libuv only says that the socket is readable. */
static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    struct pg_link *link = handle->data;
    const size_t size = link->ticket_left ? link->ticket_left : PG_LINK_READ_SIZE;
    *buffer =
        uv_buf_init((char *)link->owner->read_buffer, is_streaming(link) ? 0 : (unsigned)size);
}

/* An accepted connection starts with a ticket or a handshake message, which look alike. */
static bool goes_to_relay(struct pg_link *link, struct pg_bytes input)
{
    if (link->ticket_left == 0)
        return false;
    memcpy(link->ticket.bytes + PG_TICKET_SIZE - link->ticket_left, input.data, input.size);
    link->ticket_left -= input.size;
    return link->ticket_left == 0 && pg_relay_redeem(link->owner->relay, &link->ticket, link->fd);
}

static void on_read(uv_stream_t *tcp, ssize_t size, const uv_buf_t *buffer)
{
    struct pg_link *link = tcp->data;
    const struct pg_bytes input = {(const uint8_t *)buffer->base, (size_t)PG_MAX(size, 0)};
    if (size < 0 && !(size == UV_ENOBUFS && is_streaming(link)))
        pg_link_fail_with(link, (int)size);
    else if (size > 0 && goes_to_relay(link, input))
        pg_link_fail(link, NULL);
    else
        consume(link, input);
}

bool pg_link_read(struct pg_link *link)
{
    const int status = uv_read_start((uv_stream_t *)&link->tcp, lend_buffer, on_read);
    if (status < 0)
        pg_link_fail_with(link, status);
    return status == 0;
}
