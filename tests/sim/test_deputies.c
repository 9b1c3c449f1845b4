/* Timelines of jobs that outlive their submitter, who is host 0 and has no device. */
#include "swarm.h"

#define DAY (24 * HOUR)

/* 600 s of work. */
static const struct pg_sim_job_config JOB = {
    .rows = 60000, .row_bytes = 100, .row_cost = 0.01, .whole = 2 * MIB, .detached = true};

static struct swarm *swarm_of(size_t donors, size_t connections)
{
    struct swarm *swarm = swarm_new(0, 0);
    for (size_t i = 0; i <= donors; i++)
        swarm_add(swarm,
                  (struct pg_sim_host_config){.speed = i > 0, .max_connections = connections});
    swarm_run(swarm, MINUTE);
    return swarm;
}

static const struct pg_report *held_by(const struct pg_sim_host *host)
{
    return pg_sim_node(host) ? pg_node_held_job(pg_sim_node(host), 0) : NULL;
}

struct census {
    size_t holders, done, coordinators;
    struct pg_sim_host *holder, *coordinator;
};

static struct census census(const struct swarm *swarm)
{
    struct census count = {0};
    for (size_t i = 0; i < swarm->count; i++) {
        const struct pg_report *held = held_by(swarm->hosts[i]);
        if (!held)
            continue;
        count.holders++;
        count.holder = swarm->hosts[i];
        count.done += held->state == PG_JOB_DONE;
        count.coordinators += held->coordinating;
        count.coordinator = held->coordinating ? swarm->hosts[i] : count.coordinator;
    }
    return count;
}

static const struct pg_sim_outcome *detach(struct swarm *swarm)
{
    const struct pg_sim_outcome *job = pg_sim_submit(swarm->hosts[0], &JOB);
    swarm_run(swarm, 10 * PG_SECOND);
    assert_true(pg_sim_report(job)->held);
    assert_int_equal(pg_sim_report(job)->deputies, 2);
    return job;
}

static void assert_ends_well(struct swarm *swarm, const struct pg_sim_outcome *job)
{
    assert_job_is_right(swarm_finish(swarm, job));
    assert_int_equal(job->redone, 0);
    swarm_run(swarm, 3 * MINUTE);
    for (size_t i = 0; i < swarm->count; i++)
        assert_int_equal(pg_sim_node(swarm->hosts[i]) ? pg_sim_logs_held(swarm->hosts[i]) : 0, 0);
}

TEST(a_deputy_finishes_the_job_and_the_submitter_computes_none_of_it_again)
{
    struct swarm *swarm = swarm_of(5, 0);
    const struct pg_sim_outcome *job = detach(swarm);
    pg_sim_stop(swarm->hosts[0], PG_STOP_POWER_CUT);
    swarm_run(swarm, 20 * PG_SECOND);
    assert_int_equal(census(swarm).coordinators, 1);
    assert_int_equal(census(swarm).holders, 3);

    /* Five devices need 120 s. */
    swarm_run(swarm, 120 * PG_SECOND);
    assert_int_equal(census(swarm).done, 3);
    swarm_run(swarm, HOUR);
    pg_sim_start(swarm->hosts[0], 0);
    assert_ends_well(swarm, job);
    assert_true(job->report->rows_resumed > 0);
    assert_true(job->report->rows_resumed + job->report->rows_from_deputies > JOB.rows * 99 / 100);
    swarm_free(swarm);
}

TEST(deputies_are_replaced_as_each_is_lost_in_turn)
{
    struct swarm *swarm = swarm_of(6, 0);
    const struct pg_sim_outcome *job = detach(swarm);
    pg_sim_stop(swarm->hosts[0], PG_STOP_KILL);
    for (int lost = 0; lost < 4; lost++) {
        swarm_run(swarm, 30 * PG_SECOND);
        assert_int_equal(census(swarm).coordinators, 1);
        pg_sim_stop(census(swarm).coordinator, (enum pg_sim_stop)(lost % 3));
    }
    swarm_run(swarm, 5 * MINUTE);
    assert_int_equal(census(swarm).done, 2);
    pg_sim_start(swarm->hosts[0], 0);
    assert_ends_well(swarm, job);
    assert_true(job->report->rows_from_deputies > JOB.rows * 9 / 10);
    swarm_free(swarm);
}

TEST(a_deputy_hands_back_to_a_submitter_that_returns)
{
    struct swarm *swarm = swarm_of(5, 0);
    const struct pg_sim_outcome *job = detach(swarm);
    pg_sim_stop(swarm->hosts[0], PG_STOP_LEAVE);
    swarm_run(swarm, 30 * PG_SECOND);
    pg_sim_start(swarm->hosts[0], 0);
    swarm_run(swarm, 15 * PG_SECOND);
    assert_int_equal(census(swarm).coordinators, 0);
    assert_int_equal(census(swarm).holders, 2);
    assert_ends_well(swarm, job);
    assert_in_range(job->report->rows_from_deputies, JOB.rows / 6, JOB.rows / 3);
    swarm_free(swarm);
}

TEST(two_coordinators_in_a_partition_corrupt_nothing)
{
    struct swarm *swarm = swarm_of(5, 0);
    const struct pg_sim_outcome *job = detach(swarm);
    pg_sim_set_side(census(swarm).holder, 1);
    swarm_run(swarm, MINUTE);
    struct pg_sim_host *rival = census(swarm).coordinator;
    assert_non_null(rival);
    pg_sim_set_side(rival, 0);
    assert_ends_well(swarm, job);
    swarm_free(swarm);
}

TEST(deputies_resume_when_every_machine_has_lost_power)
{
    struct swarm *swarm = swarm_of(4, 0);
    const struct pg_sim_outcome *job = detach(swarm);
    for (size_t i = 0; i < swarm->count; i++)
        pg_sim_stop(swarm->hosts[i], PG_STOP_POWER_CUT);
    for (size_t i = 1; i < swarm->count; i++)
        pg_sim_start(swarm->hosts[i], MINUTE);
    swarm_run(swarm, 2 * MINUTE);
    assert_int_equal(census(swarm).coordinators, 1);
    swarm_run(swarm, 3 * MINUTE);
    assert_true(census(swarm).done >= 2);
    pg_sim_start(swarm->hosts[0], 0);
    assert_ends_well(swarm, job);
    swarm_free(swarm);
}

TEST(a_power_cut_costs_less_than_the_last_two_seconds_of_results)
{
    struct swarm *swarm = swarm_of(3, 0);
    const struct pg_sim_outcome *job = detach(swarm);
    const uint64_t accepted = pg_sim_report(job)->rows_done;
    swarm_run(swarm, PG_SECOND);
    for (size_t i = 0; i < swarm->count; i++)
        pg_sim_stop(swarm->hosts[i], PG_STOP_POWER_CUT);
    pg_sim_start(swarm->hosts[0], 0);
    swarm_run(swarm, PG_SECOND);
    assert_true(accepted > 0 && pg_sim_report(job)->rows_resumed >= accepted);
    swarm_free(swarm);
}

TEST(results_are_kept_for_seven_days)
{
    struct swarm *swarm = swarm_of(2, 0);
    const struct pg_sim_outcome *job = detach(swarm);
    pg_sim_stop(swarm->hosts[0], PG_STOP_KILL);
    swarm_run(swarm, DAY);

    /* Neither a restart nor a new deputy starts the week again. */
    pg_sim_stop(swarm->hosts[1], PG_STOP_KILL);
    pg_sim_stop(swarm->hosts[2], PG_STOP_KILL);
    pg_sim_start(swarm->hosts[1], 5 * DAY);
    swarm_run(swarm, 5 * DAY + MINUTE);
    swarm_add(swarm, (struct pg_sim_host_config){.speed = 1});
    swarm_run(swarm, MINUTE);
    pg_sim_stop(swarm->hosts[3], PG_STOP_KILL);
    pg_sim_start(swarm->hosts[3], 0);
    swarm_run(swarm, DAY - 2 * MINUTE);
    assert_int_equal(census(swarm).done, 2);
    swarm_run(swarm, HOUR);
    assert_int_equal(census(swarm).holders, 0);
    pg_sim_start(swarm->hosts[0], 0);
    assert_ends_well(swarm, job);
    swarm_free(swarm);
}

TEST(a_deputy_that_missed_the_cancellation_learns_of_it)
{
    struct swarm *swarm = swarm_of(4, 0);
    const struct pg_sim_outcome *job = detach(swarm);
    struct pg_sim_host *absent = census(swarm).holder;
    pg_sim_stop(absent, PG_STOP_KILL);
    pg_sim_cancel(job);
    swarm_run(swarm, PG_SECOND);
    assert_int_equal(census(swarm).holders, 0);
    assert_int_equal(pg_sim_logs_held(absent), 1);
    pg_sim_start(absent, 0);
    swarm_run(swarm, 5 * PG_SECOND);
    assert_int_equal(pg_sim_logs_held(absent), 0);
    swarm_free(swarm);
}

TEST(a_short_attached_job_has_no_deputies_and_a_long_one_has)
{
    struct swarm *swarm = swarm_of(3, 0);
    for (uint64_t rows = 1500; rows <= 15000; rows *= 10) {
        const struct pg_sim_job_config config = {
            .rows = rows, .row_bytes = 4, .row_cost = 0.01, .deputies = true};
        const struct pg_sim_outcome *job = pg_sim_submit(swarm->hosts[0], &config);
        assert_ends_well(swarm, job);
        assert_int_equal(job->report->held, rows == 15000);
    }
    swarm_free(swarm);
}

TEST(a_detached_job_that_nobody_can_hold_says_why)
{
    struct swarm *swarm = swarm_of(2, 0);
    struct pg_sim_job_config config = JOB;
    config.rows *= 10000;
    const struct pg_sim_outcome *job = swarm_finish(swarm, pg_sim_submit(swarm->hosts[0], &config));
    assert_int_equal(job->state, PG_JOB_FAILED);
    assert_non_null(strstr(job->report->reason, "nobody can hold the job"));
    assert_non_null(strstr(job->report->reason, "--max-disk"));
    swarm_free(swarm);
}

TEST(a_deputy_whose_disk_fills_is_replaced)
{
    struct swarm *swarm = swarm_of(4, 0);
    const struct pg_sim_outcome *job = detach(swarm);
    struct pg_sim_host *full = census(swarm).holder;
    pg_sim_fill_disk(full, true);
    swarm_run(swarm, 10 * PG_SECOND);
    assert_null(held_by(full));
    assert_int_equal(pg_sim_report(job)->deputies, 2);
    assert_ends_well(swarm, job);
    swarm_free(swarm);
}

TEST(foremen_schedule_more_donors_than_one_node_can_talk_to)
{
    enum { DONORS = 160, CONNECTIONS = 48, IDEAL_SECONDS = 300 };
    struct swarm *swarm = swarm_of(DONORS, CONNECTIONS);
    const struct pg_sim_job_config config = {.rows = (uint64_t)DONORS * IDEAL_SECONDS * 10,
                                             .row_bytes = 4,
                                             .row_cost = 0.1,
                                             .deputies = true};
    const struct pg_sim_outcome *job = pg_sim_submit(swarm->hosts[0], &config);
    swarm_run(swarm, MINUTE);
    assert_true(census(swarm).coordinators >= 4);
    pg_sim_stop(census(swarm).coordinator, PG_STOP_POWER_CUT);
    assert_ends_well(swarm, job);
    assert_true(job->duration < PG_SECOND * IDEAL_SECONDS * 5 / 4);

    /* The figures take in the foremen's tasks. The lost one never told of those under way. */
    assert_in_range(job->metrics.rows, config.rows * 99 / 100, config.rows * 101 / 100);
    assert_in_range(job->metrics.until - job->metrics.from, PG_SECOND * IDEAL_SECONDS,
                    job->duration);
    for (size_t i = 0; i < swarm->count; i++)
        assert_true(pg_sim_usage(swarm->hosts[i]).most_peers <= CONNECTIONS);
    swarm_free(swarm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deputy_finishes_the_job_and_the_submitter_computes_none_of_it_again),
        cmocka_unit_test(deputies_are_replaced_as_each_is_lost_in_turn),
        cmocka_unit_test(a_deputy_hands_back_to_a_submitter_that_returns),
        cmocka_unit_test(two_coordinators_in_a_partition_corrupt_nothing),
        cmocka_unit_test(deputies_resume_when_every_machine_has_lost_power),
        cmocka_unit_test(a_power_cut_costs_less_than_the_last_two_seconds_of_results),
        cmocka_unit_test(results_are_kept_for_seven_days),
        cmocka_unit_test(a_deputy_that_missed_the_cancellation_learns_of_it),
        cmocka_unit_test(a_short_attached_job_has_no_deputies_and_a_long_one_has),
        cmocka_unit_test(a_detached_job_that_nobody_can_hold_says_why),
        cmocka_unit_test(a_deputy_whose_disk_fills_is_replaced),
        cmocka_unit_test(foremen_schedule_more_donors_than_one_node_can_talk_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
