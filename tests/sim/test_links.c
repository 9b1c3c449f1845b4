/* The model of the network, as two nodes feel it. */
#include "swarm.h"

#define ROUND_TRIP (4 * LINE_LATENCY)

TEST(a_ping_sees_the_latency_and_the_bandwidth)
{
    struct swarm *swarm = swarm_new(2, 0);
    const struct pg_sim_answer *ping =
        swarm_ping(swarm, swarm->hosts[0], swarm->hosts[1], 3 * LINE_RATE);
    assert_true(ping->good);
    assert_int_equal(ping->route, PG_ROUTE_DIRECT);
    assert_in_range(ping->round_trip, ROUND_TRIP, ROUND_TRIP + PG_MS);
    assert_in_range(ping->transfer, 3 * PG_SECOND, 3100 * PG_MS);
    swarm_free(swarm);
}

TEST(two_payloads_share_an_uplink_and_a_plain_message_overtakes_them)
{
    struct swarm *swarm = swarm_new(3, 0);
    struct pg_sim_host **hosts = swarm->hosts;
    const struct pg_sim_answer *first = pg_sim_ping(hosts[0], hosts[1], 10 * LINE_RATE);
    const struct pg_sim_answer *second = pg_sim_ping(hosts[0], hosts[2], 10 * LINE_RATE);
    swarm_run(swarm, PG_SECOND);
    assert_in_range(swarm_ping(swarm, hosts[0], hosts[1], 0)->round_trip, ROUND_TRIP,
                    ROUND_TRIP + 15 * PG_MS);
    swarm_run(swarm, 20 * PG_SECOND);
    assert_in_range(first->transfer, 19500 * PG_MS, 20500 * PG_MS);
    assert_in_range(second->transfer, 19500 * PG_MS, 20500 * PG_MS);
    swarm_free(swarm);
}

TEST(loss_delays_messages_and_drops_none)
{
    struct swarm *swarm = swarm_new(2, 0.05);
    unsigned delayed = 0;
    for (int i = 0; i < 200; i++) {
        const pg_time start = pg_sim_now(swarm->sim);
        assert_true(swarm_ping(swarm, swarm->hosts[0], swarm->hosts[1], 0)->good);
        delayed += pg_sim_now(swarm->sim) > start + 4 * ROUND_TRIP;
    }
    assert_in_range(delayed, 35, 75); /* a ping is six packets, so 26% of them lose one */
    swarm_free(swarm);
}

TEST(a_short_partition_delays_and_a_long_one_ends_the_link)
{
    struct swarm *swarm = swarm_new(2, 0);
    struct pg_sim_host *a = swarm->hosts[0], *b = swarm->hosts[1];
    assert_true(swarm_ping(swarm, a, b, 0)->good);

    /* Two seconds: TCP's tries come after 0.2, 0.6, 1.4 and 3 s. */
    pg_sim_set_side(b, 1);
    const struct pg_sim_answer *ping = pg_sim_ping(a, b, 0);
    swarm_run(swarm, 2 * PG_SECOND);
    pg_sim_set_side(b, 0);
    assert_false(ping->given);
    swarm_run(swarm, 1500 * PG_MS);
    assert_true(ping->good);

    pg_sim_set_side(b, 1);
    swarm_run(swarm, 5 * MINUTE);
    assert_false(is_linked(a, b, NULL));
    assert_false(is_linked(b, a, NULL));
    swarm_free(swarm);
}

TEST(a_kill_is_noticed_at_once_and_a_power_cut_only_by_silence)
{
    struct swarm *swarm = swarm_new(3, 0);
    struct pg_sim_host **hosts = swarm->hosts;
    assert_true(swarm_ping(swarm, hosts[0], hosts[1], 0)->good);
    assert_true(swarm_ping(swarm, hosts[0], hosts[2], 0)->good);
    pg_sim_stop(hosts[1], PG_STOP_KILL);
    pg_sim_stop(hosts[2], PG_STOP_POWER_CUT);

    swarm_run(swarm, ROUND_TRIP);
    assert_false(is_linked(hosts[0], hosts[1], NULL));
    assert_true(is_linked(hosts[0], hosts[2], NULL));
    swarm_run(swarm, 5 * MINUTE);
    assert_false(is_linked(hosts[0], hosts[2], NULL));
    swarm_free(swarm);
}

TEST(a_join_through_a_dead_address_fails_after_ten_seconds_and_is_tried_again)
{
    struct swarm *swarm = swarm_new(2, 0);
    pg_sim_stop(swarm->hosts[1], PG_STOP_POWER_CUT);
    const pg_time start = pg_sim_now(swarm->sim);
    swarm_add(swarm, (struct pg_sim_host_config){.inviter = swarm->hosts[1]});
    assert_int_equal(pg_sim_totals(swarm->sim).joins_failed, 1);
    assert_in_range(pg_sim_now(swarm->sim) - start, 20 * PG_SECOND, 25 * PG_SECOND);
    swarm_free(swarm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ping_sees_the_latency_and_the_bandwidth),
        cmocka_unit_test(two_payloads_share_an_uplink_and_a_plain_message_overtakes_them),
        cmocka_unit_test(loss_delays_messages_and_drops_none),
        cmocka_unit_test(a_short_partition_delays_and_a_long_one_ends_the_link),
        cmocka_unit_test(a_kill_is_noticed_at_once_and_a_power_cut_only_by_silence),
        cmocka_unit_test(a_join_through_a_dead_address_fails_after_ten_seconds_and_is_tried_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
