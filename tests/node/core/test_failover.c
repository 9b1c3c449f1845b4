/* Checkpoints, backups and the retry cap. Each task here is 100 rows, and takes 20 s. */
#include "mock_swarm.h"

static struct mock_swarm *begin(size_t donors, uint64_t tasks)
{
    struct mock_swarm *swarm = mock_swarm_of(1 + donors);
    for (size_t i = 1; i <= donors; i++)
        swarm->hosts[i].rows_per_second = 5;
    mock_submit(&swarm->hosts[0],
                (struct mock_job_options){.chunks = tasks, .remote = true, .fixed = true});
    return swarm;
}

static const struct pg_report *so_far(const struct mock_swarm *swarm)
{
    return pg_node_job(swarm->hosts[0].core, 0);
}

static double finish_in_seconds(struct mock_swarm *swarm)
{
    const struct pg_report *report = mock_finish(&swarm->hosts[0]);
    assert_int_equal(report->state, PG_JOB_DONE);
    return pg_seconds(swarm->hosts[0].job.ended_at - report->started_at);
}

/* Run until `host` begins rows of the task that starts at `first`. Returns how long that took. */
static pg_time wait_for_rows(struct mock_host *host, uint64_t first)
{
    const pg_time since = host->swarm->now;
    while (host->run_at < since ||
           host->run_rows.first / MOCK_CHUNK_ROWS != first / MOCK_CHUNK_ROWS) {
        assert_true(host->swarm->now < since + 60 * PG_SECOND);
        mock_run_for(host->swarm, PG_MS);
    }
    return host->run_at - since;
}

TEST(rows_come_back_during_a_long_task_and_only_the_rest_moves)
{
    struct mock_swarm *swarm = begin(1, 1);
    mock_run_for(swarm, 15 * PG_SECOND);
    assert_in_range(so_far(swarm)->rows_done, 68, 75);
    assert_int_equal(so_far(swarm)->tasks, 0);

    mock_kill(&swarm->hosts[1]);
    swarm->hosts[2].rows_per_second = 5;
    mock_join(&swarm->hosts[2], 0);
    assert_true(finish_in_seconds(swarm) < 22);
    const struct pg_report *report = swarm->hosts[0].job.report;
    assert_in_range(mock_rows_by(report, &swarm->hosts[2]), 25, 32);
    assert_int_equal(report->tasks, 1);
    assert_int_equal(report->failovers, 1);
    mock_swarm_free(swarm);
}

TEST(a_backup_starts_on_one_message_when_a_link_closes)
{
    struct mock_swarm *swarm = begin(2, 2);
    mock_run_for(swarm, 10 * PG_SECOND);
    const uint64_t sent = so_far(swarm)->bytes_sent, lost = swarm->hosts[1].run_rows.first;
    assert_int_equal(so_far(swarm)->backups, 2);

    mock_kill(&swarm->hosts[1]);
    assert_true(wait_for_rows(&swarm->hosts[2], lost) < 10 * PG_MS);
    assert_int_equal(swarm->hosts[2].run_rows.first, lost);
    assert_true(finish_in_seconds(swarm) < 33);
    assert_int_equal(swarm->hosts[0].job.report->bytes_sent, sent);
    assert_int_equal(swarm->hosts[0].job.report->backups_started, 1);
    mock_swarm_free(swarm);
}

TEST(a_silent_peer_is_replaced_in_seconds_and_not_blamed_if_it_returns)
{
    struct mock_swarm *swarm = begin(2, 2);
    mock_run_for(swarm, 10 * PG_SECOND);
    swarm->hosts[1].silent = true;
    const pg_time took = wait_for_rows(&swarm->hosts[2], swarm->hosts[1].run_rows.first);
    assert_in_range(took, 2 * PG_SECOND, 4 * PG_SECOND);
    swarm->hosts[1].silent = false;
    finish_in_seconds(swarm);
    assert_int_equal(mock_peer(&swarm->hosts[0], &swarm->hosts[1]).repute->track.wrong, 0);
    mock_swarm_free(swarm);
}

TEST(a_peer_that_is_alive_but_makes_no_progress_is_replaced_too)
{
    struct mock_swarm *swarm = begin(2, 2);
    mock_run_for(swarm, 5 * PG_SECOND);
    swarm->hosts[1].rows_per_second = 1e-4;
    assert_true(wait_for_rows(&swarm->hosts[2], swarm->hosts[1].run_rows.first) < 7 * PG_SECOND);
    assert_true(finish_in_seconds(swarm) < 45);
    assert_int_equal(swarm->hosts[0].job.report->backups_started, 1);
    mock_swarm_free(swarm);
}

TEST(short_tasks_have_neither_backups_nor_checkpoints)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    mock_submit(&swarm->hosts[0], (struct mock_job_options){.chunks = 2000, .remote = true});
    const struct pg_report *report = mock_finish(&swarm->hosts[0]);
    assert_int_equal(report->backups + report->checkpoints, 0);
    mock_swarm_free(swarm);
}

TEST(stints_do_not_starve_a_wide_device)
{
    struct mock_swarm *swarm = begin(1, 1);
    swarm->hosts[1].width = 25; /* 5 s, however few the rows */
    assert_true(finish_in_seconds(swarm) < 2.5 * 20);
    mock_swarm_free(swarm);
}

TEST(a_backup_that_does_not_fit_costs_no_real_task)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    for (size_t i = 1; i <= 2; i++) {
        swarm->hosts[i].config.max_memory = 1000; /* a task has 800 bytes */
        swarm->hosts[i].rows_per_second = 5;
        mock_join(&swarm->hosts[i], 0);
    }
    mock_submit(&swarm->hosts[0],
                (struct mock_job_options){.chunks = 2, .remote = true, .fixed = true});
    assert_true(finish_in_seconds(swarm) < 21);
    const struct pg_report *report = swarm->hosts[0].job.report;
    assert_int_equal(report->backups + report->failovers, 0);
    assert_in_range(report->bytes_sent - 2 * 500, 3 * 400, 5 * 400 - 1); /* less the programs */
    mock_swarm_free(swarm);
}

TEST(a_seat_whose_promised_results_never_come_is_closed)
{
    struct mock_swarm *swarm = begin(1, 1);
    PgMsgFailure failure = PG_MSG_FAILURE__INIT;
    failure.fault = PG_FAULT_UNFIT;
    failure.text = (char *)"forged";
    failure.results = UINT64_MAX;
    mock_run_for(swarm, 2 * PG_SECOND);
    for (failure.seat = 0; failure.seat < 100; failure.seat++)
        mock_forge(&swarm->hosts[1], &swarm->hosts[0], PG_MESSAGE(FAILURE, failure, &failure), 0);
    assert_contains(mock_finish(&swarm->hosts[0])->reason, "forged");
    mock_swarm_free(swarm);
}

TEST(checkpoints_do_not_pile_up_before_a_merger_that_is_stuck)
{
    struct mock_swarm *swarm = begin(1, 1);
    swarm->hosts[0].merge_time = 1000 * PG_SECOND;
    swarm->hosts[1].rows_per_second = 1;
    mock_run_for(swarm, 200 * PG_SECOND);
    assert_in_range(swarm->most_handles, 60, 70);
    mock_swarm_free(swarm);
}

TEST(when_the_hours_end_no_computed_row_is_lost)
{
    struct mock_swarm *swarm = begin(1, 1);
    struct mock_host *donor = &swarm->hosts[1];
    mock_step(donor, (struct pg_event){.kind = PG_EVENT_OFFER, .duration = 10500 * PG_MS});
    mock_run_for(swarm, 13 * PG_SECOND);
    assert_int_equal(donor->aborts, 0);
    assert_int_equal(so_far(swarm)->rows_done, donor->run_rows.end);
    assert_in_range(donor->run_rows.end, 50, 58);
    assert_int_equal(pg_node_donor_status(donor->core).guest_seats, 0);
    mock_swarm_free(swarm);
}

TEST(a_task_that_kills_or_hangs_two_workers_fails_the_job_and_spreads_no_further)
{
    static const struct {
        enum pg_fault fault;
        pg_time after;
        const char *reason;
    } CURSES[] = {{PG_FAULT_MACHINE, 10 * PG_MS, "killed its worker on two peers"},
                  {PG_FAULT_CRASH, 10 * PG_MS, "mock fault"},
                  {PG_FAULT_STUCK, 600 * PG_SECOND, "mock fault"}};
    for (size_t i = 0; i < PG_COUNT(CURSES); i++) {
        struct mock_swarm *swarm = mock_swarm_of(7);
        swarm->cursed.rows = (struct pg_range){150000, 150001};
        swarm->cursed.fault = CURSES[i].fault;
        swarm->cursed.after = CURSES[i].after;
        mock_submit(&swarm->hosts[0], (struct mock_job_options){.chunks = 2000, .remote = true});
        const struct pg_report *report = mock_finish(&swarm->hosts[0]);
        assert_int_equal(report->state, PG_JOB_FAILED);
        assert_contains(report->reason, CURSES[i].reason);
        size_t hit = 0;
        for (size_t j = 1; j < 7; j++)
            hit += swarm->hosts[j].cursed_runs > 0;
        assert_in_range(hit, 2, 3); /* a third may begin it while the second is giving up */
        mock_swarm_free(swarm);
    }
}

static void overreach(void *context, struct pg_buf *bytes)
{
    PgMsg *message = pg_message_decode(pg_buf_bytes(bytes));
    if (message->body_case == PG_MSG__BODY_RESULT)
        message->result->end += *(uint64_t *)context;
    bytes->size = 0;
    pg_message_encode(message, bytes);
    pg_message_free(message);
}

TEST(a_checkpoint_that_claims_other_rows_is_rejected)
{
    uint64_t errors[] = {1, UINT64_MAX, 1000};
    for (size_t i = 0; i < PG_COUNT(errors); i++) {
        struct mock_swarm *swarm = begin(1, 2);
        mock_run_for(swarm, 5 * PG_SECOND);
        swarm->tamper = overreach;
        swarm->tamper_context = &errors[i];
        assert_int_equal(mock_finish(&swarm->hosts[0])->shares.items[0].rejected, 1);
        mock_swarm_free(swarm);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_back_during_a_long_task_and_only_the_rest_moves),
        cmocka_unit_test(a_backup_starts_on_one_message_when_a_link_closes),
        cmocka_unit_test(a_silent_peer_is_replaced_in_seconds_and_not_blamed_if_it_returns),
        cmocka_unit_test(a_peer_that_is_alive_but_makes_no_progress_is_replaced_too),
        cmocka_unit_test(short_tasks_have_neither_backups_nor_checkpoints),
        cmocka_unit_test(stints_do_not_starve_a_wide_device),
        cmocka_unit_test(a_backup_that_does_not_fit_costs_no_real_task),
        cmocka_unit_test(a_seat_whose_promised_results_never_come_is_closed),
        cmocka_unit_test(checkpoints_do_not_pile_up_before_a_merger_that_is_stuck),
        cmocka_unit_test(when_the_hours_end_no_computed_row_is_lost),
        cmocka_unit_test(
            a_task_that_kills_or_hangs_two_workers_fails_the_job_and_spreads_no_further),
        cmocka_unit_test(a_checkpoint_that_claims_other_rows_is_rejected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
