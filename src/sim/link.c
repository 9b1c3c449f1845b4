#include "sim/link.h"

#include "net/frame.h"

enum {
    FRAME_OVERHEAD = PG_FRAME_HEADER_SIZE + 2 * PG_NOISE_TAG_SIZE,
    FRAME_BODY = 60 * 1024, /* as net/frame_writer.c cuts them */
};

static uint64_t in_frames(uint64_t size)
{
    return size + (size + FRAME_BODY - 1) / FRAME_BODY * FRAME_OVERHEAD;
}

static uint64_t head_size(uint64_t message_size, bool has_payload)
{
    return in_frames(message_size) + (has_payload ? in_frames(PG_FRAME_OPEN_SIZE) : 0);
}

uint64_t pg_sim_framed_size(uint64_t message_size, uint64_t payload_size)
{
    return head_size(message_size, payload_size != 0) + in_frames(payload_size);
}

/* Segments come from a pool, since there is one for every message. */

static void append(struct pg_sim *sim, struct pg_sim_segments *list, struct pg_sim_segment value)
{
    struct pg_sim_segment *segment = sim->spare_segments;
    if (segment)
        sim->spare_segments = segment->next;
    else
        segment = pg_alloc(1, sizeof *segment);
    *segment = value;
    segment->next = NULL;
    *(list->first ? &list->last->next : &list->first) = segment;
    list->last = segment;
}

/* The caller owns its message and payload. */
static struct pg_sim_segment take_first(struct pg_sim *sim, struct pg_sim_segments *list)
{
    struct pg_sim_segment *segment = list->first;
    const struct pg_sim_segment value = *segment;
    list->first = segment->next;
    segment->next = sim->spare_segments;
    sim->spare_segments = segment;
    return value;
}

static void discard(struct pg_sim_segment segment)
{
    pg_buf_free(&segment.message);
    pg_sim_payload_drop(segment.payload);
}

static void discard_all(struct pg_sim *sim, struct pg_sim_segments *list)
{
    while (list->first)
        discard(take_first(sim, list));
}

void pg_sim_free_spare_segments(struct pg_sim *sim)
{
    while (sim->spare_segments) {
        struct pg_sim_segment *segment = sim->spare_segments;
        sim->spare_segments = segment->next;
        free(segment);
    }
}

/* Sending */

void pg_sim_expect(struct pg_sim_socket *socket, struct pg_sim_segment segment, pg_time delay)
{
    struct pg_sim *sim = socket->path.from->sim;
    segment.due = sim->agenda.now + delay;
    if (!socket->inbox.first)
        pg_agenda_set(&sim->agenda, &socket->arrival, segment.due);
    append(sim, &socket->inbox, segment);
}

void pg_sim_expect_close(struct pg_sim_socket *socket, const char *reason, pg_time delay)
{
    pg_sim_expect(socket, (struct pg_sim_segment){.kind = PG_SEGMENT_CLOSE, .reason = reason},
                  delay);
}

/* The other end has gone. A machine that is on answers with a reset. */
static void send_to_nobody(struct pg_sim_socket *socket)
{
    const struct pg_sim_path path = socket->path;
    const struct pg_sim_host *next = path.relay ? path.relay : path.to;
    const bool relay_knows = path.relay && !socket->orphaned;
    if (!relay_knows && next->powered && pg_sim_host_at(next->sim, &socket->remote) == next)
        pg_sim_expect_close(socket, "connection reset", 2 * pg_sim_latency(path));
}

pg_time pg_sim_emit(struct pg_sim_socket *socket, struct pg_sim_segment segment, uint64_t bytes)
{
    const struct pg_sim_path path = socket->path;
    const bool bulk = segment.kind == PG_SEGMENT_DATA || segment.kind == PG_SEGMENT_LAST_DATA;
    const pg_time left_at = pg_sim_transmit(path, bytes, bulk);
    if (socket->other) {
        const pg_time flight = pg_sim_latency(path) + pg_sim_loss_delay(path, bytes);
        pg_sim_expect(socket->other, segment, left_at - path.from->sim->agenda.now + flight);
    } else {
        discard(segment);
        send_to_nobody(socket);
    }
    return left_at;
}

/* Send the next frame of a payload. One that is not getting through takes up no bandwidth. */
static void pump(void *owner)
{
    struct pg_sim_socket *socket = owner;
    struct pg_sim *sim = socket->path.from->sim;
    if (!socket->other || !(socket->unsent || socket->outbox.first))
        return;
    pg_time next;
    if (socket->other->backoff) {
        next = sim->agenda.now + PG_SIM_RESEND_AFTER;
    } else if (socket->unsent) {
        const uint64_t size = PG_MIN(socket->unsent, FRAME_BODY);
        socket->unsent -= size;
        const enum pg_segment_kind kind = socket->unsent ? PG_SEGMENT_DATA : PG_SEGMENT_LAST_DATA;
        next = pg_sim_emit(socket, (struct pg_sim_segment){.kind = kind}, in_frames(size));
    } else {
        const struct pg_sim_segment open = take_first(sim, &socket->outbox);
        socket->unsent = open.payload->size;
        next = pg_sim_emit(socket, open, head_size(open.message.size, true));
    }
    pg_agenda_set(&sim->agenda, &socket->pump, next);
}

static struct pg_sim_payload *payload_of(struct pg_sim_host *host, const struct pg_action *action)
{
    if (action->kind == PG_ACTION_SEND)
        return pg_sim_payload_hold(action->payload);
    if (action->kind == PG_ACTION_SEND_FILLER)
        return pg_sim_payload_new(action->size, 0);
    return pg_sim_payload_new(pg_sim_blob_size(host, &action->id),
                              pg_sim_blob_fingerprint(&action->id));
}

void pg_sim_send(struct pg_sim_host *host, struct pg_action *action)
{
    struct pg_sim_socket *socket = pg_sim_socket_find(host, action->link);
    if (!socket || !socket->up)
        return;
    struct pg_sim_segment segment = {.message = action->message,
                                     .payload = payload_of(host, action)};
    action->message = (struct pg_buf){0};
    if (segment.payload) {
        segment.kind = PG_SEGMENT_OPEN;
        append(host->sim, &socket->outbox, segment);
        socket->pump.fire = pump;
        if (!pg_timer_is_set(&socket->pump))
            pg_agenda_set(&host->sim->agenda, &socket->pump, host->sim->agenda.now);
    } else if (action->kind == PG_ACTION_SEND_BLOB) {
        discard(segment);
        pg_sim_post(host, 0,
                    (struct pg_event){
                        .kind = PG_EVENT_BLOB_UNSENT, .link = action->link, .id = action->id});
    } else {
        segment.kind = PG_SEGMENT_MESSAGE;
        pg_sim_emit(socket, segment, head_size(segment.message.size, false));
    }
}

/* Receiving. A node may hang up in any step, so the socket is not touched after one. */

static void deliver(struct pg_sim_socket *socket, struct pg_sim_segment segment)
{
    struct pg_event event = {.kind = PG_EVENT_MESSAGE,
                             .link = socket->number,
                             .message = pg_buf_bytes(&segment.message),
                             .size = segment.payload ? segment.payload->size : 0};
    if (!socket->counting)
        event.payload = pg_sim_payload_hold(segment.payload);
    pg_sim_step(socket->path.from, &event);
    discard(segment);
}

static void admit(struct pg_sim_socket *socket, struct pg_sim_segment segment)
{
    struct pg_sim_host *host = socket->path.from;
    const enum pg_admission admission =
        pg_node_admit(host->node, pg_sim_clock(host), socket->number,
                      pg_buf_bytes(&segment.message), segment.payload->size);
    socket->counting = admission == PG_ADMIT_TO_COUNT;
    if (admission == PG_ADMIT_NOT)
        discard(segment);
    else
        append(host->sim, &socket->incoming, segment);
    pg_sim_perform(host);
}

static void arrive(void *owner)
{
    struct pg_sim_socket *socket = owner;
    struct pg_sim *sim = socket->path.from->sim;
    if (socket->path.to && !pg_sim_is_open(socket->path)) {
        socket->backoff = socket->backoff ? 2 * socket->backoff : PG_SIM_RESEND_AFTER;
        pg_agenda_set(&sim->agenda, &socket->arrival, sim->agenda.now + socket->backoff);
        return;
    }
    socket->backoff = 0;
    const struct pg_sim_segment segment = take_first(sim, &socket->inbox);
    if (socket->inbox.first)
        pg_agenda_set(&sim->agenda, &socket->arrival, socket->inbox.first->due);

    if (segment.kind == PG_SEGMENT_HANDSHAKE)
        pg_sim_shake_hands(socket, segment.step);
    else if (segment.kind == PG_SEGMENT_MESSAGE)
        deliver(socket, segment);
    else if (segment.kind == PG_SEGMENT_OPEN)
        admit(socket, segment);
    else if (segment.kind == PG_SEGMENT_LAST_DATA && socket->incoming.first)
        deliver(socket, take_first(sim, &socket->incoming));
    else if (segment.kind == PG_SEGMENT_CLOSE)
        pg_sim_socket_fail(socket, segment.reason);
}

/* Sockets */

struct pg_sim_socket *pg_sim_socket_new(struct pg_sim_host *host, uint64_t number)
{
    struct pg_sim_socket *socket = pg_alloc(1, sizeof *socket);
    socket->path.from = host;
    socket->number = number;
    socket->arrival = (struct pg_timer){.fire = arrive, .owner = socket};
    socket->pump.owner = socket->limit.owner = socket;
    socket->place = host->sockets.count;
    PG_PUSH(host->sockets, socket);
    pg_index_add(&host->sockets_by_number, number, socket);
    return socket;
}

struct pg_sim_socket *pg_sim_socket_find(const struct pg_sim_host *host, uint64_t number)
{
    return pg_index_find(&host->sockets_by_number, number, NULL);
}

static void unlist(struct pg_sim_socket *socket)
{
    struct pg_sim_host *host = socket->path.from;
    struct pg_sim_socket *last = host->sockets.items[--host->sockets.count];
    host->sockets.items[last->place = socket->place] = last;
    pg_index_remove(&host->sockets_by_number, socket->number, socket);
    host->links_up -= socket->up;
    if (socket->path.relay && !socket->orphaned)
        PG_REMOVE_VALUE(socket->path.relay->carried, socket);
}

/* What it has sent still arrives, but payloads that it has not are abandoned. */
static void close_socket(struct pg_sim_socket *socket)
{
    struct pg_sim *sim = socket->path.from->sim;
    if (socket->other) {
        socket->other->other = NULL;
        if (socket->path.from->powered)
            pg_sim_expect_close(socket->other, "closed by the other end",
                                pg_sim_latency(socket->path));
    }
    pg_agenda_cancel(&sim->agenda, &socket->arrival);
    pg_agenda_cancel(&sim->agenda, &socket->pump);
    pg_agenda_cancel(&sim->agenda, &socket->limit);
    discard_all(sim, &socket->inbox);
    discard_all(sim, &socket->outbox);
    discard_all(sim, &socket->incoming);
    unlist(socket);
    free(socket);
}

void pg_sim_socket_fail(struct pg_sim_socket *socket, const char *reason)
{
    struct pg_sim_host *host = socket->path.from;
    const uint64_t number = socket->number;
    const bool known = socket->up || !(number & PG_NODE_LINK_ACCEPTED);
    close_socket(socket);
    if (known)
        pg_sim_step(host,
                    &(struct pg_event){.kind = PG_EVENT_LINK_DOWN, .link = number, .text = reason});
}

void pg_sim_hang_up(struct pg_sim_host *host, struct pg_action *action)
{
    struct pg_sim_socket *socket = pg_sim_socket_find(host, action->link);
    if (socket)
        close_socket(socket);
}

void pg_sim_close_all(struct pg_sim_host *host)
{
    for (size_t i = host->sockets.count; i-- > 0;)
        close_socket(host->sockets.items[i]);
    PG_EACH (each, host->carried) {
        struct pg_sim_socket *socket = *each;
        socket->other = NULL;
        socket->orphaned = true;
        if (host->powered)
            pg_sim_expect_close(socket, "closed by the relay",
                                host->config.latency + socket->path.from->config.latency);
    }
    host->carried.count = host->splices.count = 0;
}
