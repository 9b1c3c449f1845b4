/* Roy relays: for Ada and Bob, and for plain sockets that show what he does with bytes. */
#include "members.h"

#include <errno.h>
#include <unistd.h>

#include "node/host/interfaces.h"
#include "node/host/relay.h"

enum { MIB = 1 << 20 };

static struct pg_id secret(unsigned number)
{
    return pg_id_of(&number, sizeof number);
}

/* Pair `number` is the tickets 2 * number and the one after. */
static void expect(struct members *m, unsigned number)
{
    const struct pg_id a = secret(2 * number), b = secret(2 * number + 1);
    pg_transport_relay(m->roy.transport, &a, &b);
}

static int show(struct members *m, unsigned number)
{
    const struct pg_id id = secret(number);
    const struct pg_ticket ticket = pg_ticket_of(&id);
    const int fd = connect_to(m, &m->roy.address);
    assert_int_equal(write(fd, &ticket, sizeof ticket), sizeof ticket);
    return fd;
}

/* One direction of a circuit, which carries bytes that count upwards. */
struct flow {
    int from, to;
    size_t sent, received;
};

static struct flow open_flow(struct members *m, unsigned number)
{
    const size_t circuits = pg_transport_circuits(m->roy.transport);
    expect(m, number);
    const struct flow flow = {.from = show(m, 2 * number), .to = show(m, 2 * number + 1)};
    RUN_UNTIL(m, pg_transport_circuits(m->roy.transport) > circuits);
    return flow;
}

/* Whether the socket took anything. */
static bool push(struct flow *flow)
{
    uint8_t bytes[65536];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)((flow->sent + i) % 251);
    const ssize_t size = send(flow->from, bytes, sizeof bytes, MSG_DONTWAIT);
    assert_true(size > 0 || errno == EAGAIN);
    flow->sent += size > 0 ? (size_t)size : 0;
    return size > 0;
}

/* How much has arrived so far. */
static size_t pull(struct flow *flow)
{
    uint8_t bytes[65536];
    for (ssize_t size; (size = recv(flow->to, bytes, sizeof bytes, MSG_DONTWAIT)) > 0;) {
        for (ssize_t i = 0; i < size; i++) {
            if (bytes[i] != flow->received++ % 251)
                fail_msg("byte %zu is wrong", flow->received - 1);
        }
    }
    return flow->received;
}

static void link_through_roy(struct members *m)
{
    const struct pg_id a = secret(0), b = secret(1);
    expect(m, 0);
    pg_transport_dial_relay(m->ada.transport, 1, &m->roy.address, &a, true);
    pg_transport_dial_relay(m->bob.transport, 1, &m->roy.address, &b, false);
    RUN_UNTIL(m, m->ada.ups + m->ada.downs > 0 && m->bob.ups + m->bob.downs > 0);
    assert_int_equal(m->ada.ups + m->bob.ups, 2);
}

TEST(a_relayed_link_is_between_its_ends)
{
    struct members *m = *state;
    link_through_roy(m);
    assert_true(pg_id_equal(&m->ada.peer, &m->bob.identity.id));
    assert_true(pg_id_equal(&m->bob.peer, &m->ada.identity.id));
    assert_int_equal(pg_transport_circuits(m->roy.transport), 1);

    m->bob.inbox = sparse_payload(8 * MIB);
    struct pg_payload *payload = sparse_payload(8 * MIB);
    say(&m->ada, "table", payload);
    pg_payload_drop(payload);
    RUN_UNTIL(m, m->bob.messages == 1);
    say(&m->bob, "bye", NULL);
    pg_transport_hang_up(m->bob.transport, 1);
    RUN_UNTIL(m, m->ada.downs == 1 && pg_transport_circuits(m->roy.transport) == 0);
    assert_string_equal(pg_buf_text(&m->ada.heard), "bye ");
    assert_int_equal(m->roy.ups + m->roy.downs + m->roy.messages, 0);
}

TEST(both_ends_learn_that_the_relay_has_gone)
{
    struct members *m = *state;
    link_through_roy(m);
    pg_transport_close(m->roy.transport);
    m->roy.transport = NULL;
    RUN_UNTIL(m, m->ada.downs == 1 && m->bob.downs == 1);
    assert_contains(m->ada.reason, "relay");
}

TEST(an_unknown_or_used_ticket_gets_no_byte_back)
{
    struct members *m = *state;
    expect(m, 0);
    const int unknown = show(m, 7);
    RUN_UNTIL(m, was_dropped(unknown));

    struct flow flow = {.from = show(m, 0)};
    push(&flow); /* waits in the relay for the other end */
    const int second = show(m, 0);
    RUN_UNTIL(m, was_dropped(second));
    flow.to = show(m, 1);
    RUN_UNTIL(m, pull(&flow) == flow.sent);

    const struct pg_id used = secret(1);
    pg_transport_dial_relay(m->ada.transport, 1, &m->roy.address, &used, true);
    RUN_UNTIL(m, m->ada.downs == 1);
    assert_contains(m->ada.reason, "no longer expects");
    assert_int_equal(pg_transport_circuits(m->roy.transport), 1);
}

TEST(a_ticket_may_arrive_a_byte_at_a_time)
{
    struct members *m = *state;
    const struct pg_id id = secret(0);
    const struct pg_ticket ticket = pg_ticket_of(&id);
    expect(m, 0);
    struct flow flow = {.from = connect_to(m, &m->roy.address), .to = show(m, 1)};
    for (size_t i = 0; i < sizeof ticket; i++) {
        assert_int_equal(write(flow.from, &ticket.bytes[i], 1), 1);
        turn(m);
    }
    push(&flow);
    RUN_UNTIL(m, pull(&flow) == flow.sent);
}

TEST(an_end_that_does_not_read_stops_the_sender)
{
    struct members *m = *state;
    struct flow flow = open_flow(m, 0);
    for (int refused = 0; refused < 20; turn(m)) {
        refused = push(&flow) ? 0 : refused + 1;
        assert_true(flow.sent < 32 * MIB);
    }
    struct flow back = {.from = flow.to, .to = flow.from};
    push(&back);
    RUN_UNTIL(m, pull(&back) == back.sent);

    assert_int_equal(shutdown(flow.from, SHUT_WR), 0);
    RUN_UNTIL(m, pull(&flow) == flow.sent);
    RUN_UNTIL(m, was_dropped(flow.to));
}

TEST(the_cap_is_shared_equally_and_never_passed)
{
    enum { RATE = 4 * MIB, FIRST_BURST_MS = 50 };
    struct members *m = *state;
    pg_transport_limit_relay(m->roy.transport, RATE);
    struct flow flows[3] = {open_flow(m, 0), open_flow(m, 1)};
    flows[2] = (struct flow){.from = flows[1].to, .to = flows[1].from};
    open_flow(m, 2); /* idle, so it takes no share */

    const uint64_t start = uv_now(&m->loop);
    for (size_t total = 0; total < 6 * MIB; turn(m)) {
        total = 0;
        for (struct flow *flow = flows; flow < flows + PG_COUNT(flows); flow++) {
            push(flow);
            total += pull(flow);
        }
        assert_true(total <= RATE * (uv_now(&m->loop) - start + FIRST_BURST_MS) / 1000);
    }
    assert_in_range(flows[0].received, 2 * MIB, 4 * MIB);
    assert_in_range(flows[1].received, 1 * MIB, 2 * MIB);
    assert_in_range(flows[2].received, 1 * MIB, 2 * MIB);
}

static size_t bytes_written(const struct pg_payload *payload)
{
    return (size_t)lseek(payload->fd, 0, SEEK_HOLE);
}

TEST(little_lies_ahead_of_a_heartbeat_under_a_cap)
{
    struct members *m = *state;
    pg_transport_limit_relay(m->roy.transport, MIB / 2);
    link_through_roy(m);
    m->bob.inbox = sparse_payload(64 * MIB);
    struct pg_payload *payload = sparse_payload(64 * MIB);
    say(&m->ada, "table", payload);
    pg_payload_drop(payload);
    RUN_UNTIL(m, bytes_written(m->bob.inbox) >= 3 * MIB / 4);

    const size_t before = bytes_written(m->bob.inbox);
    say(&m->ada, "heartbeat", NULL);
    RUN_UNTIL(m, m->bob.messages == 1);
    assert_in_range(bytes_written(m->bob.inbox) - before, 0, 3 * MIB / 8);
}

TEST(a_cap_of_nothing_relays_nothing)
{
    struct members *m = *state;
    const struct flow flow = open_flow(m, 0);
    pg_transport_limit_relay(m->roy.transport, 0);
    expect(m, 1);
    const int a = show(m, 2), b = show(m, 3);
    RUN_UNTIL(m, was_dropped(flow.to) && was_dropped(a) && was_dropped(b));
    assert_int_equal(pg_transport_circuits(m->roy.transport), 0);
}

TEST(waiting_pairs_and_circuits_are_capped)
{
    struct members *m = *state;
    for (unsigned i = 0; i <= PG_RELAY_PAIRS_MAX; i++)
        expect(m, 1000 + i);
    const int forgotten = show(m, 2000);
    RUN_UNTIL(m, was_dropped(forgotten));

    struct flow first = open_flow(m, 0);
    for (unsigned i = 1; i < PG_CIRCUITS_MAX; i++)
        open_flow(m, i);
    expect(m, 500);
    const int a = show(m, 1000), b = show(m, 1001);
    RUN_UNTIL(m, was_dropped(a) && was_dropped(b));
    assert_int_equal(pg_transport_circuits(m->roy.transport), PG_CIRCUITS_MAX);
    push(&first);
    RUN_UNTIL(m, pull(&first) == first.sent);
}

/* A connection that shows ticket `number` to a relay with no transport. Returns the far end. */
static int redeem(struct members *m, struct pg_relay *relay, unsigned number)
{
    struct pg_address address;
    const int listener = bind_socket(m, &address);
    assert_int_equal(listen(listener, 1), 0);
    const int far = connect_to(m, &address), near = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    const struct pg_id id = secret(number);
    const struct pg_ticket ticket = pg_ticket_of(&id);
    assert_true(pg_relay_redeem(relay, &ticket, near));
    close(near);
    return far;
}

TEST(tickets_and_silent_circuits_run_out)
{
    struct members *m = *state;
    struct pg_circuits *circuits = pg_circuits_open(&m->loop, 900);
    struct pg_relay *relay = pg_relay_open(&m->loop, circuits, 10);
    const struct pg_id ids[] = {secret(0), secret(1), secret(2), secret(3), secret(4), secret(5)};
    for (size_t i = 0; i < PG_COUNT(ids); i += 2)
        pg_relay_expect(relay, &ids[i], &ids[i + 1]);
    const struct flow silent = {.from = redeem(m, relay, 0), .to = redeem(m, relay, 1)};
    struct flow lively = {.from = redeem(m, relay, 2), .to = redeem(m, relay, 3)};
    const int jilted = redeem(m, relay, 4);

    for (; !was_dropped(jilted) || !was_dropped(silent.to); turn(m)) {
        push(&lively);
        pull(&lively);
    }
    const struct pg_ticket late = pg_ticket_of(&ids[5]);
    assert_false(pg_relay_redeem(relay, &late, jilted));
    assert_int_equal(pg_circuits_count(circuits), 1);
    pg_relay_close(relay);
    pg_circuits_close(circuits);
}

#define WITH_MEMBERS(test) cmocka_unit_test_setup_teardown(test, make_three_members, free_members)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_MEMBERS(a_relayed_link_is_between_its_ends),
        WITH_MEMBERS(both_ends_learn_that_the_relay_has_gone),
        WITH_MEMBERS(an_unknown_or_used_ticket_gets_no_byte_back),
        WITH_MEMBERS(a_ticket_may_arrive_a_byte_at_a_time),
        WITH_MEMBERS(an_end_that_does_not_read_stops_the_sender),
        WITH_MEMBERS(the_cap_is_shared_equally_and_never_passed),
        WITH_MEMBERS(little_lies_ahead_of_a_heartbeat_under_a_cap),
        WITH_MEMBERS(a_cap_of_nothing_relays_nothing),
        WITH_MEMBERS(waiting_pairs_and_circuits_are_capped),
        WITH_MEMBERS(tickets_and_silent_circuits_run_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
