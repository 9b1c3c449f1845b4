/* Dials that fail, strangers, and members that misbehave. */
#include "members.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/rng.h"
#include "net/channel.h"

enum { HANDSHAKES_MAX = 256 };

static void assert_dial_fails(struct members *m, const struct pg_address *address, const char *why)
{
    const int downs = m->ada.downs;
    pg_transport_dial(m->ada.transport, 100 + (uint64_t)downs, address);
    assert_int_equal(m->ada.downs, downs); /* never from inside the call */
    RUN_UNTIL(m, m->ada.downs > downs);
    assert_contains(m->ada.reason, why);
    assert_int_equal(m->ada.ups + m->bob.ups + m->bob.downs, 0);
}

TEST(a_failed_dial_says_what_to_do)
{
    struct members *m = *state;
    struct pg_address closed;
    bind_socket(m, &closed);
    assert_dial_fails(m, &closed, "connection refused");
    assert_dial_fails(m, &m->ada.address, "this node itself");

    /* Not a loopback address, yet it could only ever lead to Bob. */
    struct pg_address beyond = m->bob.address;
    memset(beyond.ip + 12, 0, 4);
    assert_dial_fails(m, &beyond, "bound to loopback");

    restart_ada(m, &(struct pg_swarm){.secret = {8}});
    assert_dial_fails(m, &m->bob.address, "the invitation is for another swarm");
}

TEST(another_kind_of_server_is_recognised)
{
    struct members *m = *state;
    struct pg_address address;
    int listener = bind_socket(m, &address);
    assert_int_equal(listen(listener, 1), 0);
    pg_transport_dial(m->ada.transport, 1, &address);
    int mock_server = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    PG_PUSH(m->sockets, mock_server);
    assert_int_equal(write(mock_server, "SSH-2.0-mock\r\n", 14), 14);
    RUN_UNTIL(m, m->ada.downs == 1);
    assert_contains(m->ada.reason, "not a peergrid node");
}

TEST(silence_ends_a_handshake_but_not_a_link)
{
    struct members *m = *state;
    link_up(m);
    struct pg_address mute;
    assert_int_equal(listen(bind_socket(m, &mute), 1), 0);
    const int silent = connect_to(m, &m->bob.address);
    pg_transport_dial(m->ada.transport, 2, &mute);

    RUN_UNTIL(m, m->ada.downs > 0 && was_dropped(silent));
    assert_contains(m->ada.reason, "no answer in 10 s");
    say(&m->ada, "still here", NULL);
    RUN_UNTIL(m, m->bob.messages == 1);
    assert_int_equal(m->ada.downs + m->bob.downs, 1);
}

TEST(garbage_gets_no_byte_back)
{
    struct members *m = *state;
    struct pg_rng rng = pg_rng_seeded(1);
    for (int round = 0; round < 64; round++) {
        uint8_t garbage[600];
        for (size_t i = 0; i < sizeof garbage; i++)
            garbage[i] = (uint8_t)pg_rng_next(&rng);
        if (round % 2)
            garbage[0] = 0; /* a believable length */
        const int fd = connect_to(m, &m->bob.address);
        assert_int_equal(write(fd, garbage, sizeof garbage), sizeof garbage);
        RUN_UNTIL(m, was_dropped(fd));
    }
    assert_int_equal(m->bob.ups + m->bob.downs, 0);
    link_up(m);
}

/* A member that the test drives by hand, on a plain socket. */
struct mock_member {
    int fd;
    struct pg_credentials own;
    struct pg_channel channel;
    uint64_t payload_bytes, before_message;
    int messages;
};

static void mock_write(struct mock_member *mock, bool damaged)
{
    struct pg_buf out = {0};
    struct pg_error error;
    assert_ok(pg_channel_output(&mock->channel, &out, &error), &error);
    assert_true(out.size > 0);
    out.data[out.size - 1] ^= damaged;
    assert_int_equal(write(mock->fd, out.data, out.size), out.size);
    pg_buf_free(&out);
}

/* Whether there was anything to read. */
static bool mock_read(struct mock_member *mock)
{
    uint8_t bytes[65536];
    const ssize_t size = recv(mock->fd, bytes, sizeof bytes, MSG_DONTWAIT);
    struct pg_bytes input = {bytes, size > 0 ? (size_t)size : 0};
    while (input.size > 0) {
        struct pg_arrival arrival = {0};
        struct pg_error error;
        assert_ok(pg_channel_feed(&mock->channel, &input, &arrival, &error), &error);
        mock->payload_bytes += arrival.data.size;
        if (arrival.kind == PG_ARRIVED_MESSAGE && mock->messages++ == 0)
            mock->before_message = mock->payload_bytes;
    }
    return size > 0;
}

/* Stops half-way through the handshake. */
static void mock_dial(struct members *m, struct mock_member *mock)
{
    const struct pg_identity identity = pg_identity_from_seed((uint8_t[PG_SEED_SIZE]){3});
    *mock = (struct mock_member){.fd = connect_to(m, &m->bob.address),
                                 .own = pg_credentials_make(&identity, &m->swarm)};
    pg_channel_start(&mock->channel, &mock->own, true, (uint8_t[PG_NOISE_KEY_SIZE]){9});
    mock_write(mock, false);
    RUN_UNTIL(m, mock_read(mock));
}

static void mock_finish(struct members *m, struct mock_member *mock)
{
    mock_write(mock, false);
    RUN_UNTIL(m, mock_read(mock));
    assert_true(mock->channel.up);
}

TEST(a_flood_loses_its_oldest_and_members_get_in)
{
    enum { EXTRA = 50 };
    struct members *m = *state;
    struct mock_member slow;
    int silent[HANDSHAKES_MAX - 1 + EXTRA];
    mock_dial(m, &slow);
    for (size_t i = 0; i < PG_COUNT(silent); i++) {
        silent[i] = connect_to(m, &m->bob.address);
        uv_run(&m->loop, UV_RUN_NOWAIT);
    }
    RUN_UNTIL(m, was_dropped(silent[EXTRA - 1]));
    for (size_t i = 0; i < PG_COUNT(silent); i++)
        assert_int_equal(was_dropped(silent[i]), i < EXTRA);

    link_up(m);
    mock_finish(m, &slow);
    assert_int_equal(m->bob.ups, 2);
    pg_channel_free(&slow.channel);
}

/* Leaves the process `spare` descriptors, and returns the limit to restore. */
static struct rlimit ration_descriptors(struct members *m, rlim_t spare)
{
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
    const int lowest = fcntl(uv_backend_fd(&m->loop), F_DUPFD_CLOEXEC, 0);
    close(lowest);
    const struct rlimit rationed = {(rlim_t)lowest + spare, before.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &rationed), 0);
    return before;
}

TEST(a_member_waits_while_there_are_no_descriptors)
{
    struct members *m = *state;
    pg_transport_dial(m->ada.transport, 1, &m->bob.address);
    const struct rlimit before = ration_descriptors(m, 0);
    pg_transport_dial(m->ada.transport, 2, &m->bob.address);
    for (int i = 0; i < 5; i++)
        turn(m);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
    assert_int_equal(m->bob.ups, 0);
    assert_contains(m->ada.reason, "too many open files");

    RUN_UNTIL(m, m->ada.ups == 1);
    assert_int_equal(m->ada.downs, 1);
}

TEST(strangers_cannot_keep_the_last_descriptors)
{
    struct members *m = *state;
    int newest = -1;
    for (int i = 0; i < 100; i++)
        newest = connect_to(m, &m->bob.address);
    pg_transport_dial(m->ada.transport, 1, &m->bob.address);
    const struct rlimit before = ration_descriptors(m, 30);
    RUN_UNTIL(m, m->ada.ups + m->ada.downs > 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
    assert_int_equal(m->ada.ups, 1);
    assert_false(was_dropped(newest));
}

TEST(a_changed_byte_ends_the_link_and_delivers_nothing)
{
    struct members *m = *state;
    struct mock_member mock;
    struct pg_error error;
    mock_dial(m, &mock);
    mock_finish(m, &mock);
    for (int damaged = 0; damaged < 2; damaged++) {
        const struct pg_bytes message = {(const uint8_t *)"hello", 5};
        assert_true(pg_frame_writer_add(&mock.channel.writer, message, NULL, &error));
        mock_write(&mock, damaged);
    }
    RUN_UNTIL(m, m->bob.downs == 1);
    assert_contains(m->bob.reason, "changed or damaged");
    assert_string_equal(pg_buf_text(&m->bob.heard), "hello ");
    pg_channel_free(&mock.channel);
}

TEST(a_slow_reader_finds_little_in_front_of_a_heartbeat)
{
    struct members *m = *state;
    struct mock_member mock;
    const int window = 64 * 1024;
    mock_dial(m, &mock);
    mock_finish(m, &mock);
    assert_int_equal(setsockopt(mock.fd, SOL_SOCKET, SO_RCVBUF, &window, sizeof window), 0);
    struct pg_payload *file = sparse_payload(64 << 20);
    say(&m->bob, "big", file);
    pg_payload_drop(file);
    for (int i = 0; i < 200; i++) /* enough turns to fill every buffer on the way */
        uv_run(&m->loop, UV_RUN_NOWAIT);

    say(&m->bob, "beat", NULL);
    RUN_UNTIL(m, mock_read(&mock) && mock.messages == 1);
    assert_in_range(mock.before_message, 1, 512 * 1024);
    pg_channel_free(&mock.channel);
}

TEST(a_member_that_stops_reading_is_dropped)
{
    struct members *m = *state;
    struct mock_member mock;
    mock_dial(m, &mock);
    mock_finish(m, &mock);
    uint8_t *zeros = pg_alloc(PG_MESSAGE_SIZE_MAX, 1);
    for (int sent = 0; m->bob.downs == 0; sent++) {
        assert_true(sent < 2 * PG_BACKLOG_MAX / PG_MESSAGE_SIZE_MAX);
        pg_transport_send(m->bob.transport, m->bob.link,
                          (struct pg_bytes){zeros, PG_MESSAGE_SIZE_MAX}, NULL);
        uv_run(&m->loop, UV_RUN_NOWAIT);
    }
    assert_contains(m->bob.reason, "not keeping up");
    free(zeros);
    pg_channel_free(&mock.channel);
}

TEST(closing_does_not_wait_for_a_member_that_never_answers)
{
    struct members *m = *state;
    struct mock_member mock;
    mock_dial(m, &mock);
    mock_finish(m, &mock);
    pg_transport_close(m->ada.transport);
    pg_transport_close(m->bob.transport);
    m->ada.transport = m->bob.transport = NULL;
    uv_unref((uv_handle_t *)&m->tick);
    RUN_UNTIL(m, !uv_loop_alive(&m->loop));
    assert_true(was_dropped(mock.fd));
    pg_channel_free(&mock.channel);
}

int main(void)
{
#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, make_members, free_members)
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(a_failed_dial_says_what_to_do),
        WITH_FIXTURE(another_kind_of_server_is_recognised),
        WITH_FIXTURE(silence_ends_a_handshake_but_not_a_link),
        WITH_FIXTURE(garbage_gets_no_byte_back),
        WITH_FIXTURE(a_flood_loses_its_oldest_and_members_get_in),
        WITH_FIXTURE(a_member_waits_while_there_are_no_descriptors),
        WITH_FIXTURE(strangers_cannot_keep_the_last_descriptors),
        WITH_FIXTURE(a_changed_byte_ends_the_link_and_delivers_nothing),
        WITH_FIXTURE(a_slow_reader_finds_little_in_front_of_a_heartbeat),
        WITH_FIXTURE(a_member_that_stops_reading_is_dropped),
        WITH_FIXTURE(closing_does_not_wait_for_a_member_that_never_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
