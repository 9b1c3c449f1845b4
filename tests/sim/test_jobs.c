/* Jobs in swarms, and what the emulator counts of them. */
#include "swarm.h"

static bool has_met(const struct pg_sim_host *host, const struct pg_sim_host *peer)
{
    struct pg_peer_view view;
    for (size_t i = 0; pg_node_peer(pg_sim_node(host), i, &view); i++)
        if (pg_id_equal(&view.contact->id, pg_sim_id(peer)))
            return true;
    return pg_node_has_contact(pg_sim_node(host), pg_sim_id(peer));
}

TEST(a_submitter_finds_donors_that_it_has_not_met_within_its_connection_limit)
{
    enum { BYSTANDERS = 270, DONORS = 18, LIMIT = 32 };
    struct swarm *swarm = swarm_new(BYSTANDERS, 0);
    struct pg_sim_host *submitter =
        swarm_add(swarm, (struct pg_sim_host_config){.max_connections = LIMIT});
    swarm_run(swarm, MINUTE);
    struct pg_sim_host *donors[DONORS];
    for (size_t i = 0; i < DONORS; i++)
        donors[i] = swarm_add(swarm, (struct pg_sim_host_config){.router = i % 3, .speed = 1});
    swarm_run(swarm, 2 * MINUTE);
    bool met[DONORS];
    for (size_t i = 0; i < DONORS; i++)
        met[i] = has_met(submitter, donors[i]);

    const struct pg_sim_outcome *job = pg_sim_submit(
        submitter, &(struct pg_sim_job_config){.rows = 100000, .row_bytes = 4, .row_cost = 0.02});
    assert_job_is_right(swarm_finish(swarm, job));

    unsigned strangers[3] = {0}; /* that worked, by router */
    for (size_t i = 0; i < DONORS; i++)
        strangers[i % 3] += !met[i] && rows_by(job, donors[i]);
    for (size_t router = 0; router < 3; router++)
        assert_in_range(strangers[router], 2, DONORS / 3);
    assert_in_range(pg_sim_usage(submitter).most_peers, DONORS / 2, LIMIT);
    swarm_free(swarm);
}

TEST(a_whole_table_leaves_the_submitter_about_once_for_eight_donors)
{
    const struct pg_sim_job_config config = {
        .rows = 100000, .row_bytes = 4, .row_cost = 0.02, .whole = 200 * MIB};
    struct swarm *swarm = swarm_new(1, 0);
    while (swarm->count <= 8)
        swarm_add(swarm, (struct pg_sim_host_config){.speed = 1});
    swarm_run(swarm, MINUTE);

    const struct pg_sim_outcome *job = pg_sim_submit(swarm->hosts[0], &config);
    assert_job_is_right(swarm_finish(swarm, job));
    for (size_t i = 1; i <= 8; i++)
        assert_true(rows_by(job, swarm->hosts[i]) > 0);
    assert_in_range(pg_sim_usage(swarm->hosts[0]).bytes_sent, config.whole, config.whole * 3 / 2);
    swarm_free(swarm);
}

static const struct pg_sim_job_config HUNDRED_TASKS = {
    .rows = 1000, .row_bytes = 4, .row_cost = 0.1, .task_rows = 10};

TEST(wrong_counts_the_results_of_a_device_that_miscomputes)
{
    struct swarm *swarm = swarm_new(1, 0);
    swarm_add(swarm, (struct pg_sim_host_config){.speed = 3});
    const struct pg_sim_host *faulty =
        swarm_add(swarm, (struct pg_sim_host_config){.speed = 1, .conduct.wrong = 1});
    swarm_run(swarm, MINUTE);

    const struct pg_sim_outcome *job = pg_sim_submit(swarm->hosts[0], &HUNDRED_TASKS);
    swarm_finish(swarm, job);
    assert_int_equal(job->tasks, 100);
    assert_int_equal(job->accepted, 100);
    assert_in_range(job->wrong, 20, 30);
    assert_int_equal(job->wrong, rows_by(job, faulty) / HUNDRED_TASKS.task_rows);
    assert_in_range(job->duration, 25 * PG_SECOND, 30 * PG_SECOND);
    swarm_free(swarm);
}

TEST(a_lost_task_is_executed_twice_and_accepted_once)
{
    struct swarm *swarm = swarm_new(1, 0);
    struct pg_sim_host *donor = swarm_add(swarm, (struct pg_sim_host_config){.speed = 1});
    swarm_run(swarm, MINUTE);
    const struct pg_sim_outcome *job = pg_sim_submit(swarm->hosts[0], &HUNDRED_TASKS);
    swarm_run(swarm, 50 * PG_SECOND);

    pg_sim_stop(donor, PG_STOP_POWER_CUT);
    swarm_run(swarm, MINUTE);
    assert_int_equal(job->tasks, 100);
    assert_in_range(job->accepted, 45, 49);

    pg_sim_start(donor, 0);
    assert_job_is_right(swarm_finish(swarm, job));
    assert_int_equal(job->accepted, 100);
    assert_int_equal(job->executions, 101);
    swarm_free(swarm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_submitter_finds_donors_that_it_has_not_met_within_its_connection_limit),
        cmocka_unit_test(a_whole_table_leaves_the_submitter_about_once_for_eight_donors),
        cmocka_unit_test(wrong_counts_the_results_of_a_device_that_miscomputes),
        cmocka_unit_test(a_lost_task_is_executed_twice_and_accepted_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
