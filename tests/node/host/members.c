#include "members.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "node/host/interfaces.h"

enum { TICK_MS = 10, TICKS_MAX = 12000 };

static const struct pg_address loopback = {.ip = {[10] = 0xff, 0xff, 127, 0, 0, 1}};

static void on_up(void *context, uint64_t link, const struct pg_id *peer,
                  const struct pg_address *remote)
{
    struct member *member = context;
    member->ups++;
    member->link = link;
    member->peer = *peer;
    member->remote = *remote;
}

static void on_down(void *context, uint64_t link, const char *reason)
{
    struct member *member = context;
    (void)link;
    member->downs++;
    snprintf(member->reason, sizeof member->reason, "%s", reason);
}

static struct pg_payload *on_admit(void *context, uint64_t link, struct pg_bytes message,
                                   uint64_t size)
{
    struct member *member = context;
    (void)message;
    assert_int_equal(link, member->link);
    member->admits++;
    if (!member->inbox)
        return NULL;
    assert_int_equal(size, member->inbox->size);
    return pg_payload_hold(member->inbox);
}

static void on_message(void *context, uint64_t link, struct pg_bytes message,
                       struct pg_payload *payload)
{
    struct member *member = context;
    assert_int_equal(link, member->link);
    member->messages++;
    pg_buf_add(&member->heard, message.data, message.size);
    pg_buf_add_text(&member->heard, payload ? "+ " : " ");
    if (member->react)
        member->react(member);
}

static void start(struct members *members, struct member *member, uint8_t seed,
                  const struct pg_swarm *swarm)
{
    const struct pg_transport_hooks hooks = {member, on_up, on_down, on_admit, on_message};
    struct pg_error error;
    member->identity = pg_identity_from_seed((uint8_t[PG_SEED_SIZE]){seed});
    member->address = loopback;
    member->transport = pg_transport_open(&members->loop, &member->address, &member->identity,
                                          swarm, &hooks, &error);
    assert_ok(member->transport != NULL, &error);
}

static void on_tick(uv_timer_t *timer)
{
    ((struct members *)timer->data)->ticks++;
}

int make_members(void **state)
{
    struct members *members = *state = pg_alloc(1, sizeof *members);
    assert_int_equal(uv_loop_init(&members->loop), 0);
    uv_timer_init(&members->loop, &members->tick);
    members->tick.data = members;
    uv_timer_start(&members->tick, on_tick, TICK_MS, TICK_MS);
    members->swarm.secret[0] = 7;
    start(members, &members->ada, 1, &members->swarm);
    start(members, &members->bob, 2, &members->swarm);
    return 0;
}

int free_members(void **state)
{
    struct members *members = *state;
    struct member *all[] = {&members->ada, &members->bob, &members->roy};
    PG_EACH (fd, members->sockets)
        close(*fd);
    free(members->sockets.items);
    for (size_t i = 0; i < PG_COUNT(all); i++) {
        if (all[i]->transport)
            pg_transport_close(all[i]->transport);
    }
    uv_close((uv_handle_t *)&members->tick, NULL);
    uv_run(&members->loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&members->loop), 0);

    for (size_t i = 0; i < PG_COUNT(all); i++) {
        assert_true(!all[i]->inbox || all[i]->inbox->references == 1);
        pg_payload_drop(all[i]->inbox);
        pg_buf_free(&all[i]->heard);
    }
    free(members);
    return 0;
}

int make_three_members(void **state)
{
    make_members(state);
    struct members *members = *state;
    start(members, &members->roy, 3, &members->swarm);
    return 0;
}

void restart_ada(struct members *members, const struct pg_swarm *swarm)
{
    pg_transport_close(members->ada.transport);
    start(members, &members->ada, 1, swarm);
}

void turn(struct members *members)
{
    assert_true(members->ticks < TICKS_MAX);
    uv_run(&members->loop, UV_RUN_ONCE);
}

void link_up(struct members *members)
{
    struct member *ada = &members->ada, *bob = &members->bob;
    const int ups = ada->ups + bob->ups, downs = ada->downs;
    pg_transport_dial(ada->transport, ada->link + 1, &bob->address);
    RUN_UNTIL(members, ada->ups + bob->ups == ups + 2 || ada->downs > downs);
    assert_int_equal(ada->downs, downs);
}

void say(const struct member *member, const char *text, struct pg_payload *payload)
{
    const struct pg_bytes message = {(const uint8_t *)text, strlen(text)};
    pg_transport_send(member->transport, member->link, message, payload);
}

struct pg_payload *sparse_payload(uint64_t size)
{
    int fd = memfd_create("sparse", MFD_CLOEXEC);
    assert_int_equal(ftruncate(fd, (off_t)size), 0);
    struct pg_payload *payload = pg_payload_in_file(fd, size);
    payload->is_filler = true;
    return payload;
}

static int new_socket(struct members *members)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_true(fd >= 0);
    PG_PUSH(members->sockets, fd);
    return fd;
}

int connect_to(struct members *members, const struct pg_address *address)
{
    struct sockaddr_storage to;
    const socklen_t size = pg_address_to_socket(address, &to);
    int fd = new_socket(members);
    assert_int_equal(connect(fd, (struct sockaddr *)&to, size), 0);
    return fd;
}

int bind_socket(struct members *members, struct pg_address *address)
{
    struct sockaddr_storage local;
    socklen_t size = pg_address_to_socket(&loopback, &local);
    int fd = new_socket(members);
    assert_int_equal(bind(fd, (struct sockaddr *)&local, size), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&local, &size), 0);
    assert_true(pg_address_from_socket((struct sockaddr *)&local, address));
    return fd;
}

bool was_dropped(int fd)
{
    uint8_t byte;
    const ssize_t size = recv(fd, &byte, 1, MSG_DONTWAIT);
    assert_true(size <= 0);
    return size == 0 || errno != EAGAIN;
}
