/* Where a job's rows go. A mock device does 10,000 rows a second unless a test says otherwise. */
#include "mock_swarm.h"

#define MINUTE (60 * PG_SECOND)

static const struct mock_job_options REMOTE_JOB = {.chunks = 2000, .remote = true};

static double finish_in_seconds(struct mock_host *host)
{
    assert_int_equal(mock_finish(host)->state, PG_JOB_DONE);
    return pg_seconds(host->job.ended_at - host->job.report->started_at);
}

static struct mock_job_options with_terms(struct mock_job_options options, const char *scheduler,
                                          const char *peers, const char *require)
{
    struct pg_error error;
    assert_ok(pg_terms_set(&options.terms, scheduler, peers, require, &error), &error);
    return options;
}

static size_t count_fates(const struct mock_host *host, enum pg_fate fate)
{
    size_t count = 0;
    PG_EACH (seen, host->job.observations)
        count += seen->fate == fate;
    return count;
}

TEST(a_slow_donor_that_boasts_costs_the_job_nothing)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    struct mock_host *boaster = &swarm->hosts[2];
    boaster->config.devices[0].mhz = 1000000;
    boaster->rows_per_second = 2500;
    mock_join(boaster, 0);
    mock_submit(&swarm->hosts[0], REMOTE_JOB);
    assert_true(finish_in_seconds(&swarm->hosts[0]) < 16 * 1.02);
    assert_in_range(mock_rows_by(swarm->hosts[0].job.report, boaster), 38000, 42000);
    mock_swarm_free(swarm);
}

TEST(the_plan_follows_a_change_of_speed_and_tasks_go_on_while_it_is_made)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    swarm->hosts[0].plan_time = PG_SECOND;
    mock_submit(&swarm->hosts[0], REMOTE_JOB);
    mock_run_for(swarm, 5 * PG_SECOND);
    swarm->hosts[2].rows_per_second = 2500;
    assert_true(finish_in_seconds(&swarm->hosts[0]) < (5 + 8) * 1.04);
    assert_in_range(swarm->hosts[0].job.report->plans, 2, 10);
    mock_swarm_free(swarm);
}

TEST(the_scheduler_that_is_named_divides_the_rows)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    struct mock_host *ada = &swarm->hosts[0], *slower = &swarm->hosts[2];
    slower->rows_per_second = 8000;
    for (size_t i = 0; i <= PG_HEURISTIC_COUNT; i++) {
        const char *name = i < PG_HEURISTIC_COUNT ? pg_heuristic_at(i)->name : PG_EAGER;
        mock_submit(ada, with_terms(REMOTE_JOB, name, "", ""));
        const uint64_t rows = mock_rows_by(mock_finish(ada), slower);
        assert_int_equal(ada->job.report->plans == 0, strcmp(name, PG_EAGER) == 0);
        if (strcmp(name, "met") == 0) /* everything goes to the fastest */
            assert_in_range(rows, 100, 10000);
        else
            assert_in_range(rows, 75000, 100000);
    }
    mock_swarm_free(swarm);
}

TEST(tasks_start_small_grow_and_end_small)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    const struct mock_job *job = &swarm->hosts[0].job;
    mock_submit(&swarm->hosts[0], REMOTE_JOB);
    mock_finish(&swarm->hosts[0]);
    const struct pg_observation *seen = job->observations.items;
    assert_int_equal(seen[0].rows, MOCK_CHUNK_ROWS);
    assert_in_range(seen[job->observations.count / 2].rows, 1800, 2000);
    assert_true(seen[job->observations.count - 1].rows <= 400);
    mock_swarm_free(swarm);
}

TEST(an_idle_peer_duplicates_the_slowest_last_task_and_the_loser_is_stopped)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    swarm->hosts[2].rows_per_second = 10;
    mock_submit(&swarm->hosts[0], (struct mock_job_options){.chunks = 30, .remote = true});
    assert_true(finish_in_seconds(&swarm->hosts[0]) < 0.5);
    const struct pg_report *report = swarm->hosts[0].job.report;
    assert_int_equal(report->executions, report->tasks + 1);
    assert_int_equal(report->failovers, 0);
    assert_int_equal(swarm->hosts[2].aborts, 1);
    assert_int_equal(mock_peer(&swarm->hosts[0], &swarm->hosts[2]).standing.labelled, 0);
    mock_swarm_free(swarm);
}

TEST(work_that_is_cheaper_than_its_journey_stays_at_home)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    for (size_t i = 0; i < 3; i++)
        swarm->hosts[i].rows_per_second = 1e9;
    mock_submit(&swarm->hosts[0], (struct mock_job_options){.chunks = 2000000});
    const struct pg_report *report = mock_finish(&swarm->hosts[0]);
    assert_int_equal(mock_rows_by(report, &swarm->hosts[0]), report->rows);
    assert_int_equal(report->starved[PG_STARVED_POLICY], 2);
    mock_swarm_free(swarm);
}

TEST(only_the_peers_and_devices_that_are_asked_for_are_used)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    struct mock_host *ada = &swarm->hosts[0];
    const struct mock_job_options anywhere = {.chunks = 500};
    swarm->hosts[3].config.devices[0].has_double = true;
    mock_join(&swarm->hosts[3], 0);

    mock_submit(ada, with_terms(anywhere, "", "n2", ""));
    assert_int_equal(mock_rows_by(mock_finish(ada), &swarm->hosts[2]), 50000);
    mock_submit(ada, with_terms(anywhere, "", "", "double=yes"));
    assert_int_equal(mock_rows_by(mock_finish(ada), &swarm->hosts[3]), 50000);
    assert_int_equal(ada->job.report->starved[PG_STARVED_UNFIT], 3);

    mock_submit(ada, with_terms(anywhere, "", "n0,n1", "double=yes"));
    mock_run_for(swarm, MINUTE);
    assert_contains(pg_node_job(ada->core, 0)->reason, "no peer of --peers");
    mock_swarm_free(swarm);
}

TEST(tasks_are_cut_to_the_memory_that_a_donor_gives)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    swarm->hosts[1].config.max_memory = 5000;
    mock_join(&swarm->hosts[1], 0);
    mock_submit(&swarm->hosts[0], REMOTE_JOB);
    assert_int_equal(mock_finish(&swarm->hosts[0])->state, PG_JOB_DONE);
    PG_EACH (seen, swarm->hosts[0].job.observations)
        assert_true(seen->bytes_in + seen->bytes_out <= 5000);
    mock_swarm_free(swarm);
}

TEST(a_stuck_task_that_no_other_donor_can_hold_is_cut_up)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    swarm->hosts[2].config.max_memory = 5000;
    mock_join(&swarm->hosts[2], 0);
    mock_submit(&swarm->hosts[0], REMOTE_JOB);
    mock_run_for(swarm, 5 * PG_SECOND);
    swarm->hosts[1].rows_per_second = 0.001;
    assert_true(finish_in_seconds(&swarm->hosts[0]) < 20);
    mock_swarm_free(swarm);
}

static void belittle_time(void *context, struct pg_buf *bytes)
{
    PgMsg *message = pg_message_decode(pg_buf_bytes(bytes));
    if (message->body_case == PG_MSG__BODY_RESULT)
        message->result->microseconds = 0;
    if (message->body_case == PG_MSG__BODY_STATUS)
        message->status->sharers = *(uint32_t *)context;
    bytes->size = 0;
    pg_message_encode(message, bytes);
    pg_message_free(message);
}

TEST(false_times_and_loads_hardly_move_the_end)
{
    uint32_t loads[] = {0, UINT32_MAX};
    for (size_t i = 0; i < PG_COUNT(loads); i++) {
        struct mock_swarm *swarm = mock_swarm_of(3);
        swarm->tamper = belittle_time;
        swarm->tamper_context = &loads[i];
        swarm->hosts[2].rows_per_second = 2500;
        mock_submit(&swarm->hosts[0], REMOTE_JOB);
        assert_true(finish_in_seconds(&swarm->hosts[0]) < 16 * 1.1);
        mock_swarm_free(swarm);
    }
}

TEST(a_donor_that_another_submitter_keeps_busy_is_given_less)
{
    struct mock_swarm *swarm = mock_swarm_of(4);
    struct mock_host *ada = &swarm->hosts[0], *rival = &swarm->hosts[1];
    mock_submit(rival, with_terms((struct mock_job_options){.chunks = 9000}, "", "n3", ""));
    mock_run_for(swarm, PG_SECOND);
    mock_submit(ada, with_terms((struct mock_job_options){.chunks = 3000}, "", "n2,n3", ""));
    assert_true(finish_in_seconds(ada) < 20 * 1.04);
    assert_in_range(mock_rows_by(ada->job.report, &swarm->hosts[3]), 95000, 105000);
    assert_int_equal(count_fates(ada, PG_FATE_LATE), 0);
    mock_swarm_free(swarm);
}

TEST(no_task_is_started_that_cannot_end_within_the_hours_offered)
{
    const char *const schedulers[] = {"hybrid", PG_EAGER};
    for (size_t eager = 0; eager < 2; eager++) {
        struct mock_swarm *swarm = mock_swarm_of(2);
        struct mock_host *ada = &swarm->hosts[0], *donor = &swarm->hosts[1];
        donor->rows_per_second = 1; /* 100 s for a chunk */
        mock_step(donor, (struct pg_event){.kind = PG_EVENT_OFFER, .duration = 250 * PG_SECOND});
        const struct mock_job_options whole = {
            .chunks = 5, .remote = true, .local = MOCK_CHUNK_ROWS};
        mock_submit(ada, with_terms(whole, schedulers[eager], "", ""));
        mock_run_for(swarm, 4 * MINUTE);
        assert_int_equal(pg_node_job(ada->core, 0)->state, eager ? PG_JOB_RUNNING : PG_JOB_WAITING);
        mock_run_for(swarm, 6 * MINUTE);
        assert_int_equal(pg_node_job(ada->core, 0)->rows_done, 200);
        assert_int_equal(pg_node_job(ada->core, 0)->state, PG_JOB_WAITING);
        assert_int_equal(donor->aborts, eager);
        assert_int_equal(mock_peer(ada, donor).device_count, 0);

        mock_step(donor, (struct pg_event){.kind = PG_EVENT_OFFER, .duration = PG_NEVER});
        assert_int_equal(mock_finish(ada)->state, PG_JOB_DONE);
        mock_swarm_free(swarm);
    }
}

static void fail_often(struct mock_host *host)
{
    for (int i = 0; i < 6; i++) {
        mock_kill(host);
        mock_run_for(host->swarm, 5 * MINUTE);
        mock_join(host, 0);
        mock_run_for(host->swarm, MINUTE);
    }
}

TEST(failures_lower_a_peers_group_and_goodbyes_do_not)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    struct mock_host *ada = &swarm->hosts[0];
    fail_often(&swarm->hosts[1]);
    const struct pg_peer_view flaky = mock_peer(ada, &swarm->hosts[1]);
    assert_int_equal(flaky.standing.failures, 6);
    assert_int_equal(flaky.standing.returns, 6);
    assert_near(flaky.prospect.availability, 36.0 / (36 + 35), 0.01);
    assert_int_equal(pg_group_of(&flaky.prospect), PG_GROUP_C);

    mock_step(&swarm->hosts[2], (struct pg_event){.kind = PG_EVENT_LEAVE});
    mock_run_for(swarm, 60 * MINUTE);
    const struct pg_peer_view polite = mock_peer(ada, &swarm->hosts[2]);
    assert_int_equal(polite.standing.failures, 0);
    assert_int_equal(pg_group_of(&polite.prospect), PG_GROUP_A);
    mock_swarm_free(swarm);
}

TEST(scarce_work_goes_to_the_better_group)
{
    for (size_t flaky = 1; flaky <= 2; flaky++) {
        struct mock_swarm *swarm = mock_swarm_of(3);
        fail_often(&swarm->hosts[flaky]);
        mock_submit(&swarm->hosts[0], (struct mock_job_options){.chunks = 1, .remote = true});
        assert_int_equal(mock_rows_by(mock_finish(&swarm->hosts[0]), &swarm->hosts[3 - flaky]),
                         100);
        mock_swarm_free(swarm);
    }
}

TEST(a_long_task_on_a_peer_that_is_often_away_gets_extra_copies)
{
    for (size_t flaky = 0; flaky < 2; flaky++) {
        struct mock_swarm *swarm = mock_swarm_of(4);
        for (size_t i = 1; i < 4; i++) {
            swarm->hosts[i].rows_per_second = 0.4; /* 4 minutes; they are up for 5 to 15 */
            if (flaky)
                fail_often(&swarm->hosts[i]);
        }
        const double rating = pg_device_rating(&swarm->hosts[1].config.devices[0]);
        mock_submit(&swarm->hosts[0], (struct mock_job_options){.chunks = 1,
                                                                .remote = true,
                                                                .row_work = rating / 0.4,
                                                                .local = MOCK_CHUNK_ROWS});
        assert_int_equal(mock_finish(&swarm->hosts[0])->executions, flaky ? 2 : 1);
        mock_swarm_free(swarm);
    }
}

TEST(deliveries_and_losses_train_the_model_which_is_stored)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    struct mock_host *ada = &swarm->hosts[0];
    mock_submit(ada, REMOTE_JOB);
    mock_run_for(swarm, 3 * PG_SECOND);
    mock_kill(&swarm->hosts[1]);
    const uint64_t tasks = mock_finish(ada)->tasks;
    assert_near(ada->model.samples[0], 1, 0);
    assert_near(ada->model.samples[1], (double)tasks, 0);

    const struct pg_peer_view lost = mock_peer(ada, &swarm->hosts[1]);
    assert_int_equal(lost.standing.labelled, lost.standing.delivered + 1);
    assert_near(lost.prospect.record, 0.65, 0); /* since nothing was checked */
    assert_true(lost.reliability < mock_peer(ada, &swarm->hosts[2]).reliability);
    assert_near(lost.round_trip, 0.002, 1e-4);
    mock_swarm_free(swarm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_donor_that_boasts_costs_the_job_nothing),
        cmocka_unit_test(the_plan_follows_a_change_of_speed_and_tasks_go_on_while_it_is_made),
        cmocka_unit_test(the_scheduler_that_is_named_divides_the_rows),
        cmocka_unit_test(tasks_start_small_grow_and_end_small),
        cmocka_unit_test(an_idle_peer_duplicates_the_slowest_last_task_and_the_loser_is_stopped),
        cmocka_unit_test(work_that_is_cheaper_than_its_journey_stays_at_home),
        cmocka_unit_test(only_the_peers_and_devices_that_are_asked_for_are_used),
        cmocka_unit_test(tasks_are_cut_to_the_memory_that_a_donor_gives),
        cmocka_unit_test(a_stuck_task_that_no_other_donor_can_hold_is_cut_up),
        cmocka_unit_test(false_times_and_loads_hardly_move_the_end),
        cmocka_unit_test(a_donor_that_another_submitter_keeps_busy_is_given_less),
        cmocka_unit_test(no_task_is_started_that_cannot_end_within_the_hours_offered),
        cmocka_unit_test(failures_lower_a_peers_group_and_goodbyes_do_not),
        cmocka_unit_test(scarce_work_goes_to_the_better_group),
        cmocka_unit_test(a_long_task_on_a_peer_that_is_often_away_gets_extra_copies),
        cmocka_unit_test(deliveries_and_losses_train_the_model_which_is_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
