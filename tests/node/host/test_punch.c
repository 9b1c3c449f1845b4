/* Hole punching. Ada and Bob each have a link to Roy, who sees the ports that they dial from. */
#include "members.h"
#include "network.h"

#include <stdio.h>
#include <unistd.h>

#include "node/host/interfaces.h"

enum { VIA = 1, PUNCH = 2 };

static struct pg_address meet_roy(struct members *m, struct member *member)
{
    const int ups = m->roy.ups;
    pg_transport_dial(member->transport, VIA, &m->roy.address);
    RUN_UNTIL(m, member->ups == 1 && m->roy.ups > ups);
    return m->roy.remote;
}

/* The kernel's count for this network, which is the test's own. */
static long failed_connections(void)
{
    enum { ATTEMPT_FAILS = 7 };
    FILE *file = fopen("/proc/self/net/snmp", "re");
    assert_non_null(file);
    char line[1024] = "", *field = line;
    while (strncmp(line, "Tcp: 1 ", 7) != 0)
        assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    for (int i = 0; i < ATTEMPT_FAILS; i++)
        field += strcspn(field, " ") + 1;
    return strtol(field, NULL, 10);
}

TEST(two_ends_that_do_not_listen_meet)
{
    struct members *m = *state;
    const struct pg_address ada = meet_roy(m, &m->ada), bob = meet_roy(m, &m->bob);

    /* As behind a home router, a SYN that comes too early gets no answer. */
    configure("nft 'add table ip test; add chain ip test in { type filter hook input priority 0; };"
              "add rule ip test in tcp flags & rst == rst drop'");
    pg_transport_punch(m->ada.transport, PUNCH, &bob, VIA, false);
    pg_transport_punch(m->bob.transport, PUNCH, &ada, VIA, true);
    RUN_UNTIL(m, m->ada.ups + m->ada.downs == 2 && m->bob.ups + m->bob.downs == 2);
    configure("nft flush ruleset");

    assert_int_equal(m->ada.link, PUNCH);
    assert_true(pg_id_equal(&m->ada.peer, &m->bob.identity.id));
    assert_true(pg_address_equal(&m->bob.remote, &ada));
    pg_transport_hang_up(m->ada.transport, VIA);
    say(&m->ada, "through", NULL);
    RUN_UNTIL(m, m->bob.messages == 1 && m->roy.downs == 1);
    assert_int_equal(m->ada.downs + m->bob.downs, 0);
}

TEST(a_refused_punch_tries_again_from_the_same_port)
{
    struct members *m = *state;
    const struct pg_address ada = meet_roy(m, &m->ada);
    struct pg_address late;
    const int listener = bind_socket(m, &late);
    assert_int_equal(fcntl(listener, F_SETFL, O_NONBLOCK), 0);
    pg_transport_punch(m->ada.transport, PUNCH, &late, VIA, true);
    RUN_UNTIL(m, m->ada.downs > 0 || failed_connections() >= 3);
    assert_int_equal(m->ada.downs, 0);

    assert_int_equal(listen(listener, 1), 0);
    struct sockaddr_storage from = {0};
    socklen_t size = sizeof from;
    int fd;
    RUN_UNTIL(m, (fd = accept4(listener, (struct sockaddr *)&from, &size, SOCK_CLOEXEC)) >= 0);
    PG_PUSH(m->sockets, fd);
    struct pg_address source;
    assert_true(pg_address_from_socket((struct sockaddr *)&from, &source));
    assert_true(pg_address_equal(&source, &ada));
    uint8_t byte;
    RUN_UNTIL(m, recv(fd, &byte, 1, MSG_DONTWAIT) == 1);
}

TEST(a_punch_can_be_hung_up_between_tries)
{
    struct members *m = *state;
    struct pg_address closed;
    meet_roy(m, &m->ada);
    bind_socket(m, &closed);
    pg_transport_punch(m->ada.transport, PUNCH, &closed, VIA, true);
    RUN_UNTIL(m, failed_connections() >= 2);
    pg_transport_hang_up(m->ada.transport, PUNCH);
    say(&m->ada, "still here", NULL);
    RUN_UNTIL(m, m->roy.messages == 1);
    assert_int_equal(m->ada.downs, 0);
}

static void assert_not_punched(struct members *m, struct member *member, uint64_t via,
                               const struct pg_address *address, const char *why)
{
    const int downs = member->downs;
    pg_transport_punch(member->transport, PUNCH, address, via, true);
    assert_int_equal(member->downs, downs); /* never from inside the call */
    RUN_UNTIL(m, member->downs > downs);
    assert_contains(member->reason, why);
}

TEST(a_punch_needs_a_dialled_link_of_its_own_family)
{
    struct members *m = *state;
    meet_roy(m, &m->ada);
    assert_not_punched(m, &m->ada, 99, &m->bob.address, "no dialled link");
    assert_not_punched(m, &m->roy, m->roy.link, &m->bob.address, "no dialled link");
    assert_not_punched(m, &m->ada, VIA, &(struct pg_address){{[15] = 1}, 9}, "IPv6");
}

TEST(the_listening_port_is_not_shared)
{
    struct members *m = *state;
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;
    PG_PUSH(m->sockets, fd);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on);
    struct sockaddr_storage local;
    const socklen_t size = pg_address_to_socket(&m->ada.address, &local);
    assert_int_equal(bind(fd, (struct sockaddr *)&local, size), -1);
}

static int set_up(void **state)
{
    enter_private_network();
    return make_three_members(state);
}

#define WITH_MEMBERS(test) cmocka_unit_test_setup_teardown(test, set_up, free_members)

int main(void)
{
    enter_private_network();
    const struct CMUnitTest tests[] = {
        WITH_MEMBERS(two_ends_that_do_not_listen_meet),
        WITH_MEMBERS(a_refused_punch_tries_again_from_the_same_port),
        WITH_MEMBERS(a_punch_can_be_hung_up_between_tries),
        WITH_MEMBERS(a_punch_needs_a_dialled_link_of_its_own_family),
        WITH_MEMBERS(the_listening_port_is_not_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
