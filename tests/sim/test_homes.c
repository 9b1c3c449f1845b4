/* Members behind routers. */
#include "swarm.h"

static const struct pg_sim_job_config JOB = {.rows = 10000, .row_bytes = 100, .row_cost = 0.002};

/* One public host, a submitter at home with no device, and a donor in another home. */
enum { RELAY, SUBMITTER, DONOR };

static struct swarm *two_homes(enum pg_router submitter, enum pg_router donor)
{
    struct swarm *swarm = swarm_new(1, 0);
    swarm_add(swarm, (struct pg_sim_host_config){.router = submitter});
    swarm_add(swarm, (struct pg_sim_host_config){.router = donor, .speed = 1});
    swarm_run(swarm, MINUTE);
    return swarm;
}

static void assert_job_runs(struct swarm *swarm, enum pg_route expected)
{
    const struct pg_sim_outcome *job = pg_sim_submit(swarm->hosts[SUBMITTER], &JOB);
    assert_job_is_right(swarm_finish(swarm, job));
    assert_int_equal(rows_by(job, swarm->hosts[DONOR]), JOB.rows);
    assert_true(job->duration < MINUTE);

    enum pg_route route = PG_ROUTE_DIRECT;
    assert_true(is_linked(swarm->hosts[SUBMITTER], swarm->hosts[DONOR], &route));
    assert_int_equal(route, expected);
}

TEST(a_job_between_cone_homes_is_punched_and_spares_the_relay)
{
    struct swarm *swarm = two_homes(PG_ROUTER_CONE, PG_ROUTER_CONE);
    assert_job_runs(swarm, PG_ROUTE_PUNCHED);
    assert_true(pg_sim_usage(swarm->hosts[RELAY]).bytes_sent < JOB.rows * JOB.row_bytes / 10);
    swarm_free(swarm);
}

TEST(one_symmetric_router_is_enough_to_need_the_relay)
{
    struct swarm *swarm = two_homes(PG_ROUTER_CONE, PG_ROUTER_SYMMETRIC);
    assert_job_runs(swarm, PG_ROUTE_RELAYED);
    swarm_free(swarm);
}

TEST(a_job_between_symmetric_homes_is_relayed_and_again_after_the_relay_restarts)
{
    struct swarm *swarm = two_homes(PG_ROUTER_SYMMETRIC, PG_ROUTER_SYMMETRIC);
    assert_job_runs(swarm, PG_ROUTE_RELAYED);
    assert_true(pg_sim_usage(swarm->hosts[RELAY]).bytes_sent > 2 * JOB.rows * JOB.row_bytes);

    pg_sim_stop(swarm->hosts[RELAY], PG_STOP_KILL);
    swarm_run(swarm, PG_SECOND);
    assert_false(is_linked(swarm->hosts[SUBMITTER], swarm->hosts[DONOR], NULL));
    pg_sim_start(swarm->hosts[RELAY], 0);
    assert_job_runs(swarm, PG_ROUTE_RELAYED);
    swarm_free(swarm);
}

TEST(a_job_outlasts_a_power_cut_at_its_relay)
{
    struct swarm *swarm = two_homes(PG_ROUTER_SYMMETRIC, PG_ROUTER_SYMMETRIC);
    const struct pg_sim_outcome *job = pg_sim_submit(swarm->hosts[SUBMITTER], &JOB);
    swarm_run(swarm, 15 * PG_SECOND);
    assert_in_range(job->accepted, 1, job->tasks - 1);

    pg_sim_stop(swarm->hosts[RELAY], PG_STOP_POWER_CUT);
    pg_sim_start(swarm->hosts[RELAY], MINUTE);
    assert_job_is_right(swarm_finish(swarm, job));
    assert_in_range(job->duration, 75 * PG_SECOND, 5 * MINUTE);
    swarm_free(swarm);
}

TEST(a_relay_keeps_to_its_cap)
{
    struct swarm *swarm = two_homes(PG_ROUTER_SYMMETRIC, PG_ROUTER_SYMMETRIC);
    const struct pg_sim_answer *ping =
        swarm_ping(swarm, swarm->hosts[SUBMITTER], swarm->hosts[DONOR], 5 * RELAY_RATE);
    assert_true(ping->good);
    assert_int_equal(ping->route, PG_ROUTE_RELAYED);
    assert_in_range(ping->round_trip, 8 * LINE_LATENCY, 8 * LINE_LATENCY + PG_MS);
    assert_in_range(ping->transfer, 5 * PG_SECOND, 5200 * PG_MS);
    swarm_free(swarm);
}

TEST(a_home_dials_back_a_stranger_that_can_be_dialled)
{
    struct swarm *swarm = swarm_new(80, 0);
    const struct pg_sim_host *home =
        swarm_add(swarm, (struct pg_sim_host_config){.router = PG_ROUTER_SYMMETRIC});
    swarm_run(swarm, 5 * MINUTE);
    unsigned strangers = 0;
    for (size_t i = 0; i < 20; i++) {
        strangers += !is_linked(swarm->hosts[i], home, NULL);
        const struct pg_sim_answer *ping = swarm_ping(swarm, swarm->hosts[i], home, 0);
        assert_true(ping->good);
        assert_int_equal(ping->route, PG_ROUTE_DIRECT);
    }
    assert_true(strangers >= 5);
    swarm_free(swarm);
}

TEST(a_host_that_cannot_be_dialled_is_in_no_routing_table)
{
    enum { HOSTS = 90 };
    struct swarm *swarm = swarm_new(1, 0);
    while (swarm->count < HOSTS)
        swarm_add(swarm, (struct pg_sim_host_config){.router = swarm->count % 3});
    swarm_run(swarm, 5 * MINUTE);
    assert_int_equal(swarm_look_up(swarm, 100), 100);

    for (size_t i = 0; i < HOSTS; i++) {
        size_t tables = 0;
        for (size_t j = 0; j < HOSTS; j++)
            tables += pg_node_has_contact(pg_sim_node(swarm->hosts[j]), pg_sim_id(swarm->hosts[i]));
        if (i % 3 == PG_ROUTER_NONE)
            assert_true(tables >= 10);
        else
            assert_int_equal(tables, 0);
    }
    swarm_free(swarm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_between_cone_homes_is_punched_and_spares_the_relay),
        cmocka_unit_test(one_symmetric_router_is_enough_to_need_the_relay),
        cmocka_unit_test(
            a_job_between_symmetric_homes_is_relayed_and_again_after_the_relay_restarts),
        cmocka_unit_test(a_job_outlasts_a_power_cut_at_its_relay),
        cmocka_unit_test(a_relay_keeps_to_its_cap),
        cmocka_unit_test(a_home_dials_back_a_stranger_that_can_be_dialled),
        cmocka_unit_test(a_host_that_cannot_be_dialled_is_in_no_routing_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
