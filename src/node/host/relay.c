#include "node/host/relay.h"

#include <fcntl.h>
#include <sodium.h>
#include <unistd.h>

#include "base/alloc.h"

struct pair {
    struct pg_ticket tickets[2];
    int fds[2]; /* -1 until the ticket is shown */
    uint64_t deadline;
};

struct pg_relay {
    struct pg_circuits *circuits;
    uint64_t wait_ms;
    PG_VEC(struct pair) pairs; /* oldest first */
    uv_timer_t timer;
};

static void forget(struct pg_relay *relay, size_t index)
{
    for (size_t i = 0; i < 2; i++) {
        if (relay->pairs.items[index].fds[i] >= 0)
            close(relay->pairs.items[index].fds[i]);
    }
    PG_REMOVE(relay->pairs, index);
}

static void expire(uv_timer_t *timer)
{
    struct pg_relay *relay = timer->data;
    const uint64_t now = uv_now(timer->loop);
    while (relay->pairs.count > 0 && relay->pairs.items[0].deadline <= now)
        forget(relay, 0);
    if (relay->pairs.count > 0)
        uv_timer_start(timer, expire, relay->pairs.items[0].deadline - now, 0);
}

struct pg_relay *pg_relay_open(uv_loop_t *loop, struct pg_circuits *circuits, uint64_t wait_ms)
{
    struct pg_relay *relay = pg_alloc(1, sizeof *relay);
    relay->circuits = circuits;
    relay->wait_ms = wait_ms;
    uv_timer_init(loop, &relay->timer);
    relay->timer.data = relay;
    return relay;
}

void pg_relay_expect(struct pg_relay *relay, const struct pg_id *a, const struct pg_id *b)
{
    if (relay->pairs.count == PG_RELAY_PAIRS_MAX)
        forget(relay, 0);
    uv_update_time(relay->timer.loop);
    PG_PUSH(relay->pairs, (struct pair){.tickets = {pg_ticket_of(a), pg_ticket_of(b)},
                                        .fds = {-1, -1},
                                        .deadline = uv_now(relay->timer.loop) + relay->wait_ms});
    expire(&relay->timer);
}

static void seat(struct pg_relay *relay, size_t index, size_t side, int fd)
{
    int *fds = relay->pairs.items[index].fds;
    fds[side] = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (fds[side] < 0) {
        forget(relay, index);
    } else if (fds[!side] >= 0) {
        pg_circuits_join(relay->circuits, fds[0], fds[1]);
        PG_REMOVE(relay->pairs, index);
    }
}

bool pg_relay_redeem(struct pg_relay *relay, const struct pg_ticket *shown, int fd)
{
    for (size_t i = 0; i < relay->pairs.count; i++) {
        const struct pair *pair = &relay->pairs.items[i];
        for (size_t side = 0; side < 2; side++) {
            if (pair->fds[side] < 0 &&
                sodium_memcmp(&pair->tickets[side], shown, sizeof *shown) == 0) {
                seat(relay, i, side, fd);
                return true;
            }
        }
    }
    return false;
}

static void on_closed(uv_handle_t *handle)
{
    struct pg_relay *relay = handle->data;
    free(relay->pairs.items);
    free(relay);
}

void pg_relay_close(struct pg_relay *relay)
{
    while (relay->pairs.count > 0)
        forget(relay, 0);
    uv_close((uv_handle_t *)&relay->timer, on_closed);
}
