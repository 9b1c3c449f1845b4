#include "node/host/link.h"

#include <assert.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <sodium.h>
#include <unistd.h>

#include "base/alloc.h"
#include "table/file.h"

enum {
    HANDSHAKE_MS = 10000,
    LINGER_MS = 1000,
    UNSENT_MAX = 64 * 1024, /* in the kernel, where a control message cannot overtake it */
    UNSENT_RELAYED_MAX = 16 * 1024,
};

/* Ending */

static void free_link(struct pg_link *link)
{
    pg_channel_free(&link->channel);
    for (size_t i = 0; i < PG_STREAMS; i++)
        pg_payload_drop(link->incoming[i]);
    pg_buf_free(&link->out);
    free(link->reason);
    free(link);
}

static void on_closed(uv_handle_t *handle)
{
    struct pg_link *link = handle->data;
    if (--link->open_handles > 0)
        return;
    struct pg_link_owner *owner = link->owner;
    if (link->owes_down)
        owner->hooks.down(owner->hooks.context, link->id, link->reason);
    owner->gone(owner, link);
    free_link(link);
}

void pg_link_fail(struct pg_link *link, const char *reason)
{
    if (link->state == PG_LINK_CLOSING)
        return;
    link->state = PG_LINK_CLOSING;
    link->reason = pg_strdup(reason);
    uv_close((uv_handle_t *)&link->tcp, on_closed);
    uv_close((uv_handle_t *)&link->timer, on_closed);
    uv_close((uv_handle_t *)&link->retry, on_closed);
}

static const char *explain(const struct pg_link *link, int status)
{
    const bool closed = status == UV_EOF || status == UV_ECONNRESET || status == UV_EPIPE;
    if (closed && link->kind == PG_LINK_RELAYED)
        return link->state == PG_LINK_SHAKING_HANDS
                   ? "the relay closed the connection: it is full, or no longer expects this node"
                   : "the relay or the other end closed the connection";
    if (closed && link->state != PG_LINK_SHAKING_HANDS)
        return "the other end closed the connection";
    if (closed && pg_handshake_is_promising(&link->channel.handshake))
        return "a member answered, but closed the connection before the handshake ended";
    if (closed)
        return "closed during the handshake: the invitation is for another swarm, or that is not "
               "a peergrid node";
    if (status == UV_ECONNREFUSED)
        return "connection refused: check that a node is running at that address";
    if (status == UV_EMFILE)
        return "this node has too many open files: raise `ulimit -n`";
    return uv_strerror(status);
}

static void fail_with(struct pg_link *link, int status)
{
    pg_link_fail(link, explain(link, status));
}

static const char *explain_silence(const struct pg_link *link)
{
    if (link->kind == PG_LINK_PUNCHED)
        return "no answer in 10 s: a router on the way does not allow hole punching";
    if (link->state == PG_LINK_CONNECTING)
        return "no answer in 10 s: check that the machine is on and that no firewall blocks the "
               "port";
    if (link->kind == PG_LINK_RELAYED)
        return "no answer in 10 s: the other end did not come to the relay";
    return "no answer in 10 s, though the port is open: that is not a peergrid node, or it is "
           "stopped";
}

static void on_deadline(uv_timer_t *timer)
{
    pg_link_fail(timer->data, explain_silence(timer->data));
}

/* Writing. One write of about a frame is under way at a time, and the rest waits in the channel. */

static void flush(struct pg_link *link);

static void on_written(uv_write_t *request, int status)
{
    struct pg_link *link = request->handle->data;
    link->out.size = 0;
    if (status < 0)
        fail_with(link, status);
    else
        flush(link);
}

/* Closing outright while data is arriving would reset the connection, and the other end could
 * lose our last messages. So we end our half and wait for it to end its own. */
static int on_drained(struct pg_link *link)
{
    pg_buf_free(&link->out);
    if (link->state != PG_LINK_LINGERING || link->shut_down)
        return 0;
    link->shut_down = true;
    return uv_shutdown(&link->shutdown, (uv_stream_t *)&link->tcp, NULL);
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

static void flush(struct pg_link *link)
{
    if (link->out.size > 0 || link->state == PG_LINK_CONNECTING || link->state == PG_LINK_CLOSING)
        return;
    if (link->kind == PG_LINK_RELAYED) {
        pg_buf_add(&link->out, link->ticket.bytes, link->ticket_left);
        link->ticket_left = 0;
    }
    hold_if_throttled(link);
    struct pg_error error;
    if (!pg_channel_output(&link->channel, &link->out, &error)) {
        pg_link_fail(link, error.text);
        return;
    }
    pg_throttle_spend(&link->owner->throttle, link->out.size);
    const uv_buf_t bytes = {.base = (char *)link->out.data, .len = link->out.size};
    int status = bytes.len > 0
                     ? uv_write(&link->write, (uv_stream_t *)&link->tcp, &bytes, 1, on_written)
                     : on_drained(link);
    if (status < 0)
        fail_with(link, status);
}

void pg_link_release(struct pg_link *link)
{
    link->held_since = 0;
    flush(link);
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
    }
    struct pg_error error;
    if (pg_frame_writer_add(&link->channel.writer, message, payload ? &outgoing : NULL, &error))
        flush(link);
    else
        pg_link_fail(link, error.text);
}

void pg_link_hang_up(struct pg_link *link)
{
    link->owes_down = false;
    if (link->state < PG_LINK_UP) {
        pg_link_fail(link, NULL);
    } else if (link->state == PG_LINK_UP) {
        link->state = PG_LINK_LINGERING;
        pg_frame_writer_drop_bulk(&link->channel.writer);
        uv_timer_start(&link->timer, on_deadline, LINGER_MS, 0);
        flush(link);
    }
}

/* Reading */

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

static void take_data(struct pg_link *link, const struct pg_arrival *piece)
{
    const struct pg_transport_hooks *hooks = &link->owner->hooks;
    struct pg_payload *payload = link->incoming[piece->stream];
    if (!payload)
        return;
    if (!payload->bytes && !payload->write_errno &&
        !pg_file_write_at(payload->fd, piece->data.data, piece->data.size, piece->offset))
        payload->write_errno = errno;
    if (piece->offset + piece->data.size < piece->size)
        return;
    link->incoming[piece->stream] = NULL;
    hooks->message(hooks->context, link->id, piece->message, payload);
    pg_payload_drop(payload);
}

static void deliver(struct pg_link *link, const struct pg_arrival *arrival)
{
    const struct pg_transport_hooks *hooks = &link->owner->hooks;
    switch (arrival->kind) {
    case PG_ARRIVED_NOTHING:
        flush(link);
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
        take_data(link, arrival);
        break;
    }
}

/* What follows a ticket must stay in the socket, for the relay to pass on. */
static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    struct pg_link *link = handle->data;
    *buffer = uv_buf_init((char *)link->owner->read_buffer,
                          link->ticket_left ? (unsigned)link->ticket_left : PG_LINK_READ_SIZE);
}

/* An accepted connection starts with a ticket or a handshake message, which look alike. */
static bool goes_to_relay(struct pg_link *link, struct pg_bytes input)
{
    if (link->ticket_left == 0)
        return false;
    memcpy(link->ticket.bytes + PG_TICKET_SIZE - link->ticket_left, input.data, input.size);
    link->ticket_left -= input.size;
    return link->ticket_left == 0 &&
           pg_relay_redeem(link->owner->relay, &link->ticket, pg_link_fd(link));
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    struct pg_link *link = stream->data;
    if (size < 0) {
        fail_with(link, (int)size);
        return;
    }
    struct pg_bytes input = {(const uint8_t *)buffer->base, (size_t)size};
    if (size > 0 && goes_to_relay(link, input))
        pg_link_fail(link, NULL);
    while (link->state <= PG_LINK_UP) { /* any hook may end the link */
        struct pg_arrival arrival;
        struct pg_error error;
        if (!pg_channel_feed(&link->channel, &input, &arrival, &error)) {
            pg_link_fail(link, error.text);
            return;
        }
        deliver(link, &arrival);
        if (arrival.kind == PG_ARRIVED_NOTHING)
            return;
    }
}

/* Starting */

struct pg_link *pg_link_new(struct pg_link_owner *owner, uint64_t id,
                            const struct pg_address *remote, bool initiator)
{
    struct pg_link *link = pg_alloc(1, sizeof *link);
    link->owner = owner;
    link->id = id;
    link->remote = *remote;
    link->owes_down = !(id & PG_LINK_ACCEPTED);

    uint8_t random[PG_NOISE_KEY_SIZE];
    randombytes_buf(random, sizeof random);
    pg_channel_start(&link->channel, &owner->credentials, initiator, random);
    sodium_memzero(random, sizeof random);

    uv_tcp_init(owner->loop, &link->tcp); /* makes no socket yet, so it cannot fail */
    uv_timer_init(owner->loop, &link->timer);
    uv_timer_init(owner->loop, &link->retry);
    link->tcp.data = link->timer.data = link->retry.data = link;
    link->open_handles = 3;
    uv_update_time(owner->loop); /* the loop may not have run for a long time */
    uv_timer_start(&link->timer, on_deadline, HANDSHAKE_MS, 0);
    return link;
}

int pg_link_fd(const struct pg_link *link)
{
    int fd = -1;
    uv_fileno((const uv_handle_t *)&link->tcp, &fd);
    return fd;
}

/* These only lower latency, so a kernel that refuses them is no reason to fail. */
static void tune(struct pg_link *link)
{
    const int unsent_max = link->kind == PG_LINK_RELAYED ? UNSENT_RELAYED_MAX : UNSENT_MAX;
    uv_tcp_nodelay(&link->tcp, 1);
    setsockopt(pg_link_fd(link), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent_max, sizeof unsent_max);
}

void pg_link_connected(struct pg_link *link, int status)
{
    if (link->state == PG_LINK_CLOSING)
        return;
    link->state = PG_LINK_SHAKING_HANDS;
    if (status == 0)
        status = uv_read_start((uv_stream_t *)&link->tcp, lend_buffer, on_read);
    if (status < 0) {
        fail_with(link, status);
        return;
    }
    tune(link);
    flush(link);
}

void pg_link_adopt(struct pg_link *link, int fd)
{
    int status = uv_tcp_open(&link->tcp, fd);
    if (status < 0)
        close(fd);
    link->ticket_left = PG_TICKET_SIZE;
    pg_link_connected(link, status);
}
