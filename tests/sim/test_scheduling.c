/* What needs unequal lines, several jobs on one node or tasks of a fixed size. */
#include "swarm.h"

static struct pg_sim_job_config endless(double task_seconds)
{
    return (struct pg_sim_job_config){
        .rows = 1000000, .row_bytes = 4, .row_cost = task_seconds, .task_rows = 1};
}

static double seconds_given(const struct pg_sim_outcome *job)
{
    return job->metrics.useful;
}

TEST(a_device_is_shared_by_time_whatever_the_size_or_number_of_a_submitters_tasks)
{
    struct swarm *swarm = swarm_new(3, 0);
    swarm_add(swarm, (struct pg_sim_host_config){.speed = 1});
    const struct pg_sim_job_config brief = endless(0.1), middling = endless(3), slow = endless(20);
    const struct pg_sim_outcome *jobs[] = {
        pg_sim_submit(swarm->hosts[0], &middling), pg_sim_submit(swarm->hosts[1], &slow),
        pg_sim_submit(swarm->hosts[2], &brief), pg_sim_submit(swarm->hosts[2], &brief)};
    swarm_run(swarm, 15 * MINUTE);
    assert_near(seconds_given(jobs[0]), 300, 25);
    assert_near(seconds_given(jobs[1]), 300, 25);
    assert_near(seconds_given(jobs[2]), 150, 15);
    assert_near(seconds_given(jobs[3]), 150, 15);
    swarm_free(swarm);
}

TEST(new_jobs_do_not_wipe_out_what_a_submitter_has_had)
{
    struct swarm *swarm = swarm_new(2, 0);
    swarm_add(swarm, (struct pg_sim_host_config){.speed = 1});
    const struct pg_sim_job_config brief = endless(0.1);
    const struct pg_sim_job_config one = {.rows = 1, .row_bytes = 4, .row_cost = 20};
    const struct pg_sim_outcome *steady = pg_sim_submit(swarm->hosts[0], &brief);
    for (int i = 0; i < 20; i++) {
        pg_sim_submit(swarm->hosts[1], &one);
        swarm_run(swarm, 22 * PG_SECOND);
    }
    assert_near(seconds_given(steady), 220, 25);
    swarm_free(swarm);
}

static void add_donors(struct swarm *swarm, size_t count, double speed, double boast)
{
    while (count--)
        swarm_add(swarm, (struct pg_sim_host_config){.speed = speed, .conduct.boast = boast});
}

TEST(no_rating_keeps_a_donor_with_hours_from_its_first_task)
{
    const double boasts[][2] = {{1000, 1}, {0, 0.001}}; /* of one without hours; of those with */
    for (size_t i = 0; i < PG_COUNT(boasts); i++) {
        struct swarm *swarm = swarm_new(1, 0);
        add_donors(swarm, 4, 1, boasts[i][1]);
        for (size_t j = 1; j <= 4; j++)
            pg_sim_offer(swarm->hosts[j], pg_sim_now(swarm->sim) + MINUTE, HOUR);
        add_donors(swarm, boasts[i][0] > 0, 1, boasts[i][0]);
        const struct pg_sim_job_config config = {
            .rows = 100, .row_bytes = 4, .row_cost = 10, .task_rows = 1, .known = true};
        const struct pg_sim_outcome *job =
            swarm_finish(swarm, pg_sim_submit(swarm->hosts[0], &config));
        assert_true(job->duration < 6 * MINUTE);
        swarm_free(swarm);
    }
}

TEST(a_boaster_cannot_keep_the_last_task_from_a_quick_peer)
{
    struct swarm *swarm = swarm_new(1, 0);
    swarm_add(swarm, (struct pg_sim_host_config){.speed = 0.001, .latency = PG_MS});
    swarm_add(swarm, (struct pg_sim_host_config){.speed = 1, .latency = 2 * PG_MS});
    add_donors(swarm, 1, 0.001, 1e6);
    const struct pg_sim_job_config config = {
        .rows = 2, .row_bytes = 4, .row_cost = 2, .known = true};
    assert_true(swarm_finish(swarm, pg_sim_submit(swarm->hosts[0], &config))->duration < MINUTE);
    swarm_free(swarm);
}

TEST(a_long_first_task_is_not_copied_to_everyone)
{
    struct swarm *swarm = swarm_new(1, 0);
    add_donors(swarm, 10, 1, 1);
    const struct pg_sim_job_config config = {.rows = 1, .row_bytes = 4, .row_cost = 600};
    assert_int_equal(swarm_finish(swarm, pg_sim_submit(swarm->hosts[0], &config))->executions, 2);
    swarm_free(swarm);
}

TEST(the_owner_comes_first_and_the_guest_goes_on_afterwards)
{
    struct swarm *swarm = swarm_new(1, 0);
    struct pg_sim_host *owner = swarm_add(swarm, (struct pg_sim_host_config){.speed = 1});
    const struct pg_sim_job_config config = {.rows = 6000, .row_bytes = 4, .row_cost = 0.01};
    const struct pg_sim_outcome *guests = pg_sim_submit(swarm->hosts[0], &config);
    swarm_run(swarm, 10 * PG_SECOND);
    assert_in_range(swarm_finish(swarm, pg_sim_submit(owner, &config))->duration, MINUTE,
                    MINUTE + 2 * PG_SECOND);
    assert_job_is_right(swarm_finish(swarm, guests));
    assert_in_range(guests->duration, 2 * MINUTE, 2 * MINUTE + 4 * PG_SECOND);
    assert_int_equal(guests->metrics.fates[PG_FATE_LATE], 0);
    swarm_free(swarm);
}

TEST(among_equals_the_nearest_is_preferred)
{
    for (size_t near = 0; near < 3; near++) {
        struct swarm *swarm = swarm_new(1, 0);
        for (size_t i = 0; i < 3; i++)
            swarm_add(swarm, (struct pg_sim_host_config){.speed = 1,
                                                         .latency = (i == near ? 2 : 20) * PG_MS});
        const struct pg_sim_job_config config = {.rows = 1, .row_bytes = 4, .row_cost = 1};
        const struct pg_sim_outcome *job = pg_sim_submit(swarm->hosts[0], &config);
        assert_int_equal(rows_by(swarm_finish(swarm, job), swarm->hosts[1 + near]), 1);
        swarm_free(swarm);
    }
}

TEST(a_line_that_proves_slower_than_the_device_at_home_is_given_up)
{
    struct swarm *swarm = swarm_new(0, 0);
    struct pg_sim_host *home = swarm_add(swarm, (struct pg_sim_host_config){.speed = 1});
    swarm_add(swarm, (struct pg_sim_host_config){.speed = 100});
    const struct pg_sim_job_config config = {
        .rows = 1000000, .row_bytes = 1000, .row_cost = 0.00002}; /* a tenth of its journey */
    const struct pg_sim_outcome *job = swarm_finish(swarm, pg_sim_submit(home, &config));
    assert_job_is_right(job);
    assert_in_range(rows_by(job, home), 970000, 999999);
    assert_true(job->duration < 21 * PG_SECOND);
    swarm_free(swarm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_device_is_shared_by_time_whatever_the_size_or_number_of_a_submitters_tasks),
        cmocka_unit_test(new_jobs_do_not_wipe_out_what_a_submitter_has_had),
        cmocka_unit_test(no_rating_keeps_a_donor_with_hours_from_its_first_task),
        cmocka_unit_test(a_boaster_cannot_keep_the_last_task_from_a_quick_peer),
        cmocka_unit_test(a_long_first_task_is_not_copied_to_everyone),
        cmocka_unit_test(the_owner_comes_first_and_the_guest_goes_on_afterwards),
        cmocka_unit_test(among_equals_the_nearest_is_preferred),
        cmocka_unit_test(a_line_that_proves_slower_than_the_device_at_home_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
