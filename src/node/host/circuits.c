/* Bytes stay in the socket that they arrived on until the other has taken them, so a circuit holds
 * none itself, and TCP slows a sender down. Under a cap a circuit spends credit, and each tick
 * shares the time's worth of new credit equally among those that have run out. */
#include "node/host/circuits.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/alloc.h"

#define UNCAPPED (UINT64_C(1) << 48) /* and anything faster */

enum {
    TICK_MS = 10,
    BURST_MS = 50, /* the most time that one tick makes up for */
    REVIEW_MS = 1000,
    PIECE_MAX = 128 * 1024,

    /* An end's heartbeat waits behind whatever the relay's sockets hold. */
    UNSENT_MAX = 32 * 1024,
    BUFFER_MIN = 32 * 1024,
    BUFFER_MAX = 1024 * 1024,
    BUFFER_MS = 100, /* of a circuit's share; the kernel doubles it */
};

struct end {
    struct circuit *circuit;
    struct end *other;
    uv_poll_t poll;
    int fd;
    bool full;     /* it cannot be written to for now */
    bool finished; /* it has sent all that it will */
};

struct circuit {
    struct pg_circuits *all; /* NULL once it has ended */
    struct end ends[2];
    struct end *last_read;
    uint64_t credit;
    uint64_t carried; /* since the last review */
    uint64_t active_at;
    int open_handles;
};

struct pg_circuits {
    uv_loop_t *loop;
    PG_VEC(struct circuit *) list;
    uint64_t idle_ms, rate;
    uint64_t unshared; /* thousandths of a byte of credit */
    uint64_t shared_at;
    uint64_t carried; /* since it was last taken */
    uv_timer_t tick, review;
    int open_handles;
    uint8_t piece[PIECE_MAX];
};

static bool is_capped(const struct pg_circuits *all)
{
    return all->rate < UNCAPPED;
}

/* Ending */

static void on_end_closed(uv_handle_t *handle)
{
    struct circuit *circuit = ((struct end *)handle->data)->circuit;
    if (--circuit->open_handles == 0)
        free(circuit);
}

static void end_circuit(struct circuit *circuit)
{
    PG_REMOVE_VALUE(circuit->all->list, circuit);
    circuit->all = NULL;
    for (int i = 0; i < 2; i++) {
        if (i < circuit->open_handles)
            uv_close((uv_handle_t *)&circuit->ends[i].poll, on_end_closed);
        close(circuit->ends[i].fd);
    }
    if (circuit->open_handles == 0)
        free(circuit);
}

static void end_all(struct pg_circuits *all)
{
    for (size_t i = all->list.count; i-- > 0;)
        end_circuit(all->list.items[i]);
}

/* Carrying */

static bool is_hungry(const struct circuit *circuit)
{
    return is_capped(circuit->all) && circuit->credit == 0;
}

static bool can_read(const struct end *end)
{
    return !end->finished && !end->other->full && !is_hungry(end->circuit);
}

static void count_carried(struct end *from, size_t size)
{
    struct circuit *circuit = from->circuit;
    circuit->credit -= PG_MIN(circuit->credit, size);
    circuit->carried += size;
    circuit->all->carried += size;
    circuit->active_at = uv_now(circuit->all->loop);
    circuit->last_read = from;
}

/* Pass on one piece, if there is one. False when the circuit is over. */
static bool carry(struct end *from)
{
    if (!can_read(from))
        return true;
    struct pg_circuits *all = from->circuit->all;
    struct end *to = from->other;
    const size_t most = is_capped(all) ? PG_MIN(from->circuit->credit, PIECE_MAX) : PIECE_MAX;
    const ssize_t size = recv(from->fd, all->piece, most, MSG_PEEK | MSG_DONTWAIT);
    if (size < 0)
        return errno == EAGAIN;
    if (size == 0) {
        from->finished = true;
        return !to->finished && shutdown(to->fd, SHUT_WR) == 0;
    }

    const ssize_t sent = send(to->fd, all->piece, (size_t)size, MSG_NOSIGNAL | MSG_DONTWAIT);
    to->full = sent < size;
    if (sent < 0)
        return errno == EAGAIN;
    count_carried(from, (size_t)sent);
    return recv(from->fd, all->piece, (size_t)sent, MSG_TRUNC | MSG_DONTWAIT) == sent;
}

static void on_ready(uv_poll_t *poll, int status, int events);
static void on_tick(uv_timer_t *timer);

static void watch(struct circuit *circuit)
{
    for (struct end *end = circuit->ends; end < circuit->ends + 2; end++) {
        const int events = (can_read(end) ? UV_READABLE : 0) | (end->full ? UV_WRITABLE : 0);
        uv_poll_start(&end->poll, events, on_ready);
    }
    if (is_hungry(circuit) && !uv_is_active((uv_handle_t *)&circuit->all->tick))
        uv_timer_start(&circuit->all->tick, on_tick, TICK_MS, 0);
}

/* The directions take turns to go first, so that neither can spend all of the credit. */
static void serve(struct circuit *circuit)
{
    struct end *second = circuit->last_read;
    if (carry(second->other) && carry(second))
        watch(circuit);
    else
        end_circuit(circuit);
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    struct end *end = poll->data;
    if (events & UV_WRITABLE)
        end->full = false;
    if (status < 0)
        end_circuit(end->circuit);
    else
        serve(end->circuit);
}

/* Sharing */

static void on_tick(uv_timer_t *timer)
{
    struct pg_circuits *all = timer->data;
    size_t hungry = 0;
    PG_EACH (circuit, all->list)
        hungry += is_hungry(*circuit);
    if (hungry == 0)
        return;

    const uint64_t now = uv_now(all->loop);
    all->unshared += all->rate * PG_MIN(now - all->shared_at, BURST_MS);
    all->shared_at = now;
    const uint64_t share = all->unshared / 1000 / hungry;
    all->unshared -= share * 1000 * hungry;
    for (size_t i = all->list.count; i-- > 0;) {
        struct circuit *circuit = all->list.items[i];
        if (is_hungry(circuit)) {
            circuit->credit = share;
            serve(circuit);
        }
    }
}

static void set_on_both(const struct circuit *circuit, int level, int option, int value)
{
    for (size_t i = 0; i < 2; i++)
        setsockopt(circuit->ends[i].fd, level, option, &value, sizeof value);
}

static bool is_busy(const struct circuit *circuit)
{
    return circuit->carried >= BUFFER_MIN;
}

/* A receive buffer must cover a round trip at the circuit's share, and little more. One that
 * carries only heartbeats needs no more than the least, and may not save up credit. */
static void fit_to_share(struct circuit *circuit, size_t busy)
{
    uint64_t size = BUFFER_MIN;
    if (is_busy(circuit))
        size = PG_MAX(size, circuit->all->rate / PG_MAX(busy, 1) * BUFFER_MS / 1000);
    else
        circuit->credit = PG_MIN(circuit->credit, BUFFER_MIN);
    set_on_both(circuit, SOL_SOCKET, SO_RCVBUF, (int)PG_MIN(size, BUFFER_MAX));
}

static void on_review(uv_timer_t *timer)
{
    struct pg_circuits *all = timer->data;
    size_t busy = 0;
    PG_EACH (circuit, all->list)
        busy += is_busy(*circuit);
    for (size_t i = all->list.count; i-- > 0;) {
        struct circuit *circuit = all->list.items[i];
        if (is_capped(all))
            fit_to_share(circuit, busy);
        circuit->carried = 0;
        if (uv_now(all->loop) - circuit->active_at >= all->idle_ms)
            end_circuit(circuit);
    }
    if (all->list.count == 0)
        uv_timer_stop(timer);
}

/* The interface */

struct pg_circuits *pg_circuits_open(uv_loop_t *loop, uint64_t idle_ms)
{
    struct pg_circuits *all = pg_alloc(1, sizeof *all);
    all->loop = loop;
    all->idle_ms = idle_ms;
    all->rate = UNCAPPED;
    uv_timer_init(loop, &all->tick);
    uv_timer_init(loop, &all->review);
    all->tick.data = all->review.data = all;
    all->open_handles = 2;
    return all;
}

static struct circuit *add_circuit(struct pg_circuits *all, int a, int b)
{
    struct circuit *circuit = pg_alloc(1, sizeof *circuit);
    struct end *ends = circuit->ends;
    ends[0] = (struct end){.circuit = circuit, .other = &ends[1], .fd = a};
    ends[1] = (struct end){.circuit = circuit, .other = &ends[0], .fd = b};
    circuit->all = all;
    circuit->last_read = ends;
    circuit->active_at = uv_now(all->loop);
    PG_PUSH(all->list, circuit);
    for (size_t i = 0; i < 2 && uv_poll_init(all->loop, &ends[i].poll, ends[i].fd) == 0; i++) {
        ends[i].poll.data = &ends[i];
        circuit->open_handles++;
    }
    return circuit;
}

void pg_circuits_join(struct pg_circuits *all, int a, int b)
{
    struct circuit *circuit = add_circuit(all, a, b);
    if (circuit->open_handles < 2 || all->list.count > PG_CIRCUITS_MAX || all->rate == 0) {
        end_circuit(circuit);
        return;
    }
    set_on_both(circuit, IPPROTO_TCP, TCP_NOTSENT_LOWAT, UNSENT_MAX);
    if (is_capped(all))
        fit_to_share(circuit, 0);
    if (!uv_is_active((uv_handle_t *)&all->review))
        uv_timer_start(&all->review, on_review, REVIEW_MS, REVIEW_MS);
    watch(circuit);
}

void pg_circuits_limit(struct pg_circuits *all, uint64_t bytes_per_second)
{
    all->rate = bytes_per_second;
    if (bytes_per_second == 0)
        end_all(all);
    PG_EACH (circuit, all->list) {
        (*circuit)->credit = 0;
        watch(*circuit);
    }
}

uint64_t pg_circuits_take_carried(struct pg_circuits *all)
{
    const uint64_t carried = all->carried;
    all->carried = 0;
    return carried;
}

size_t pg_circuits_count(const struct pg_circuits *all)
{
    return all->list.count;
}

static void on_timer_closed(uv_handle_t *handle)
{
    struct pg_circuits *all = handle->data;
    if (--all->open_handles > 0)
        return;
    free(all->list.items);
    free(all);
}

void pg_circuits_close(struct pg_circuits *all)
{
    end_all(all);
    uv_close((uv_handle_t *)&all->tick, on_timer_closed);
    uv_close((uv_handle_t *)&all->review, on_timer_closed);
}
