/* The routing tables of a swarm, through moves, partitions and floods. */
#include "swarm.h"

enum { HOSTS = 100 };

TEST(a_host_that_restarts_at_a_new_address_is_reached_again)
{
    struct swarm *swarm = swarm_new(HOSTS, 0);
    struct pg_sim_host *movers[] = {
        swarm->hosts[HOSTS / 2],
        swarm_add(swarm, (struct pg_sim_host_config){.router = PG_ROUTER_CONE})};
    swarm_run(swarm, MINUTE);
    for (size_t i = 0; i < PG_COUNT(movers); i++) {
        /* The even hosts learn the old address. */
        for (size_t asker = 0; asker < 20; asker += 2)
            assert_true(swarm_ping(swarm, swarm->hosts[asker], movers[i], 0)->good);

        pg_sim_stop(movers[i], PG_STOP_POWER_CUT);
        pg_sim_move(movers[i]);
        pg_sim_start(movers[i], MINUTE);
        swarm_run(swarm, 3 * MINUTE);
        for (size_t asker = 0; asker < 20; asker++)
            assert_true(swarm_ping(swarm, swarm->hosts[asker], movers[i], 0)->good);
    }
    swarm_free(swarm);
}

static void assert_merges_after(size_t cut_off, pg_time length, pg_time within)
{
    struct swarm *swarm = swarm_new(HOSTS / 2, 0);
    for (size_t i = 0; i < cut_off; i++)
        pg_sim_set_side(swarm->hosts[i], 1);
    swarm_run(swarm, length);
    assert_false(swarm_ping(swarm, swarm->hosts[0], swarm->hosts[cut_off], 0)->good);

    for (size_t i = 0; i < cut_off; i++)
        pg_sim_set_side(swarm->hosts[i], 0);
    swarm_run(swarm, within);
    assert_int_equal(swarm_look_up(swarm, 300), 300);
    swarm_free(swarm);
}

TEST(halves_merge_after_a_short_partition)
{
    assert_merges_after(HOSTS / 4, 5 * MINUTE, 15 * MINUTE);
}

TEST(three_hosts_return_after_two_hours_on_their_own)
{
    assert_merges_after(3, 2 * HOUR, 30 * MINUTE);
}

/* Its identities are real nodes that answer, so only the tables' own rules hold them back. */
static void assert_flood_evicts_nobody(bool from_one_network)
{
    enum { HONEST = 60, FLOOD = 200 };
    struct swarm *swarm = swarm_new(HONEST, 0);
    struct pg_sim_host **hosts = swarm->hosts;
    swarm_run(swarm, 20 * MINUTE); /* so that contacts are old enough to be probed */
    bool held[HONEST][HONEST];
    size_t count = 0;
    for (size_t i = 0; i < HONEST; i++)
        for (size_t j = 0; j < HONEST; j++)
            count += held[i][j] = pg_node_has_contact(pg_sim_node(hosts[i]), pg_sim_id(hosts[j]));
    assert_true(count > HONEST * 20);

    while (swarm->count < HONEST + FLOOD)
        swarm_add(swarm, (struct pg_sim_host_config){
                             .inviter = hosts[0], .neighbour = from_one_network ? hosts[1] : NULL});
    swarm_run(swarm, 2 * MINUTE);
    for (size_t i = 0; i < HONEST; i++)
        for (size_t j = 0; j < HONEST; j++)
            assert_true(!held[i][j] ||
                        pg_node_has_contact(pg_sim_node(hosts[i]), pg_sim_id(hosts[j])));
    swarm_free(swarm);
}

TEST(a_flood_of_identities_from_one_network_evicts_no_live_contact)
{
    assert_flood_evicts_nobody(true);
}

TEST(nor_does_one_from_many_networks)
{
    assert_flood_evicts_nobody(false);
}

/* Each node hears a heartbeat every 2 s. Waking for each that it sends would double the steps. */
TEST(an_idle_node_sends_its_heartbeats_in_rounds)
{
    struct swarm *swarm = swarm_new(15, 0);
    swarm_run(swarm, 10 * MINUTE);
    const struct pg_sim_totals before = pg_sim_totals(swarm->sim);
    swarm_run(swarm, 1000 * PG_SECOND);
    const struct pg_sim_totals after = pg_sim_totals(swarm->sim);
    assert_in_range((after.events - before.events) / swarm->count, 500, 750);
    swarm_free(swarm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_that_restarts_at_a_new_address_is_reached_again),
        cmocka_unit_test(halves_merge_after_a_short_partition),
        cmocka_unit_test(three_hosts_return_after_two_hours_on_their_own),
        cmocka_unit_test(a_flood_of_identities_from_one_network_evicts_no_live_contact),
        cmocka_unit_test(nor_does_one_from_many_networks),
        cmocka_unit_test(an_idle_node_sends_its_heartbeats_in_rounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
