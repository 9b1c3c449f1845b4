/* Beacons on one machine, in a private network whose only LAN is a cable to itself. */
#include "network.h"

#include <netinet/in.h>
#include <unistd.h>

#include "net/beacon.h"
#include "node/host/beacon.h"
#include "node/host/interfaces.h"

enum { TICK_MS = 10, TICKS_MAX = 6000 };

struct node {
    struct pg_id id;
    struct pg_beacon *beacon;
    bool lonely, closes_on_hearing;
    int rounds, heard;
    struct pg_id peer;
    bool peer_lonely;
    struct pg_address ipv4, ipv6; /* the last heard of each */
};

struct lan {
    uv_loop_t loop;
    uv_timer_t tick;
    int ticks;
    struct node nodes[3];
};

static const struct pg_swarm ours = {.secret = {7}}, theirs = {.secret = {8}};

static struct pg_address parsed(const char *text)
{
    struct pg_address address;
    assert_true(pg_address_parse(text, &address));
    return address;
}

static bool is_lonely(void *context)
{
    struct node *node = context;
    node->rounds++;
    return node->lonely;
}

static void on_heard(void *context, const struct pg_id *id, const struct pg_address *address,
                     bool lonely)
{
    struct node *node = context;
    assert_false(pg_id_equal(id, &node->id));
    node->heard++;
    node->peer = *id;
    node->peer_lonely = lonely;
    *(pg_address_is_ipv4(address) ? &node->ipv4 : &node->ipv6) = *address;
    if (node->closes_on_hearing) {
        pg_beacon_close(node->beacon);
        node->beacon = NULL;
    }
}

static struct node *start(struct lan *lan, uint8_t index, const char *listen,
                          const struct pg_swarm *swarm)
{
    struct node *node = &lan->nodes[index];
    const struct pg_address address = parsed(listen);
    const struct pg_beacon_hooks hooks = {node, is_lonely, on_heard};
    node->id = (struct pg_id){{index + 1}};
    node->beacon = pg_beacon_open(&lan->loop, &address, &node->id, swarm, &hooks);
    return node;
}

static void on_tick(uv_timer_t *timer)
{
    ((struct lan *)timer->data)->ticks++;
}

#define RUN_UNTIL(lan, condition)                                                                  \
    for (; !(condition); uv_run(&(lan)->loop, UV_RUN_ONCE))                                        \
    assert_true((lan)->ticks < TICKS_MAX)

static void plug_in(void)
{
    configure("ip link add eth0 type veth peer name far && ip link set far up &&"
              "ip address add 192.0.2.1/24 dev eth0 && ip address add 192.0.2.2/24 dev eth0 &&"
              "ip address add 2001:db8::1/64 dev eth0 nodad && ip link set eth0 up &&"
              "timeout 60 sh -c 'until ip link show eth0 | grep -q \"state UP\"; do :; done'");
}

static int make_lan(void **state)
{
    enter_private_network();
    struct lan *lan = *state = pg_alloc(1, sizeof *lan);
    assert_int_equal(uv_loop_init(&lan->loop), 0);
    uv_timer_init(&lan->loop, &lan->tick);
    lan->tick.data = lan;
    uv_timer_start(&lan->tick, on_tick, TICK_MS, TICK_MS);
    return 0;
}

static int free_lan(void **state)
{
    struct lan *lan = *state;
    for (size_t i = 0; i < PG_COUNT(lan->nodes); i++)
        pg_beacon_close(lan->nodes[i].beacon);
    uv_close((uv_handle_t *)&lan->tick, NULL);
    uv_run(&lan->loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&lan->loop), 0);
    free(lan);
    return 0;
}

TEST(members_hear_each_other_and_strangers_hear_nothing)
{
    struct lan *lan = *state;
    plug_in();
    struct node *ada = start(lan, 0, "0.0.0.0:1001", &ours);
    const struct node *bob = start(lan, 1, "[::]:1002", &ours);
    const struct node *eve = start(lan, 2, "0.0.0.0:1003", &theirs);
    ada->lonely = true;
    RUN_UNTIL(lan, ada->rounds == 3 && ada->ipv4.port && bob->ipv4.port && bob->ipv6.port);
    assert_string_equal(pg_address_format(&ada->ipv4).text, "192.0.2.1:1002");
    assert_string_equal(pg_address_format(&bob->ipv6).text, "[2001:db8::1]:1001");
    assert_true(pg_id_equal(&bob->peer, &ada->id));
    assert_true(bob->peer_lonely && !ada->peer_lonely);
    assert_int_equal(eve->heard, 0);
}

TEST(a_node_announces_only_the_address_that_it_listens_on)
{
    struct lan *lan = *state;
    plug_in();
    struct node *ada = start(lan, 0, "0.0.0.0:1001", &ours);
    const struct node *bob = start(lan, 1, "192.0.2.2:1002", &ours);
    RUN_UNTIL(lan, bob->rounds == 3 && ada->heard > 0);
    assert_string_equal(pg_address_format(&ada->ipv4).text, "192.0.2.2:1002");
    assert_int_equal(ada->ipv6.port + bob->ipv6.port, 0);
}

TEST(there_is_no_beacon_off_the_lan)
{
    struct lan *lan = *state;
    plug_in();
    configure("ip link set lo multicast on && ip link set eth0 multicast off");
    assert_null(start(lan, 0, "127.0.0.1:1001", &ours)->beacon);
    assert_null(start(lan, 0, "[::1]:1001", &ours)->beacon);
    assert_null(start(lan, 0, "192.0.2.1:1001", &ours)->beacon);
}

TEST(an_interface_that_comes_up_later_is_used)
{
    struct lan *lan = *state;
    struct node *ada = start(lan, 0, "0.0.0.0:1001", &ours);
    ada->closes_on_hearing = true;
    RUN_UNTIL(lan, ada->rounds == 1);
    plug_in();
    const struct node *bob = start(lan, 1, "0.0.0.0:1002", &ours);
    RUN_UNTIL(lan, ada->heard > 0 && bob->rounds == 3);
    assert_int_equal(ada->heard, 1);
}

/* Play a member's packet, as from a recording. */
static void play(uint8_t recording, uint16_t port)
{
    const struct pg_beacon_key key = pg_beacon_key_of(&ours);
    uint8_t packet[PG_BEACON_SIZE];
    pg_beacon_seal(&key, &(struct pg_beacon_news){.id = {{99}}, .port = port},
                   (uint8_t[PG_BEACON_NONCE_SIZE]){1, recording}, packet);

    const struct pg_address group = parsed("239.255.74.68:7468");
    const struct ip_mreqn via = {.imr_ifindex = (int)if_nametoindex("eth0")};
    struct sockaddr_storage to;
    const socklen_t size = pg_address_to_socket(&group, &to);
    const int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    assert_int_equal(setsockopt(fd, IPPROTO_IP, IP_MULTICAST_IF, &via, sizeof via), 0);
    assert_int_equal(sendto(fd, packet, sizeof packet, 0, (struct sockaddr *)&to, size),
                     sizeof packet);
    close(fd);
}

TEST(recordings_are_heard_once_and_slowly)
{
    enum { BURST = 32, GAP_MS = 250 };
    struct lan *lan = *state;
    plug_in();
    const struct node *ada = start(lan, 0, "0.0.0.0:1001", &ours);
    const uint64_t begun = uv_now(&lan->loop);
    RUN_UNTIL(lan, ada->rounds == 1);
    for (int i = 0; i < 50; i++)
        play(0, 2000);
    play(1, 0); /* nobody listens on port 0 */
    play(2, 2002);
    RUN_UNTIL(lan, ada->ipv4.port == 2002);
    assert_int_equal(ada->heard, 2);

    for (uint8_t i = 3; i < 100; i++)
        play(i, 2003);
    RUN_UNTIL(lan, ada->heard >= BURST && ada->rounds == 3);
    assert_in_range(ada->heard, BURST, BURST + (uv_now(&lan->loop) - begun) / GAP_MS);
}

#define ON_LAN(test) cmocka_unit_test_setup_teardown(test, make_lan, free_lan)

int main(void)
{
    enter_private_network();
    const struct CMUnitTest tests[] = {
        ON_LAN(members_hear_each_other_and_strangers_hear_nothing),
        ON_LAN(a_node_announces_only_the_address_that_it_listens_on),
        ON_LAN(there_is_no_beacon_off_the_lan),
        ON_LAN(an_interface_that_comes_up_later_is_used),
        ON_LAN(recordings_are_heard_once_and_slowly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
