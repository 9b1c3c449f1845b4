#include "mock_swarm.h"

#include "base/rng.h"

static const struct mock_job_options LONG_JOB = {.chunks = 2000}; /* 20 s on one mock device */
static const struct mock_job_options REMOTE_JOB = {.chunks = 2000, .remote = true};

static double seconds_taken(const struct mock_host *host)
{
    return pg_seconds(host->job.ended_at - host->job.report->started_at);
}

TEST(a_lone_job_is_merged_in_order)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    mock_submit(&swarm->hosts[0], LONG_JOB);
    const struct pg_report *report = mock_finish(&swarm->hosts[0]);
    assert_int_equal(report->state, PG_JOB_DONE);
    assert_int_equal(report->bytes_sent, 0);
    assert_int_equal(report->executions, report->tasks);
    assert_false(swarm->hosts[0].job.out_of_order);
    mock_swarm_free(swarm);
}

TEST(a_job_with_no_rows_is_done)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    mock_submit(&swarm->hosts[0], (struct mock_job_options){0});
    assert_int_equal(mock_finish(&swarm->hosts[0])->state, PG_JOB_DONE);
    mock_swarm_free(swarm);
}

TEST(unequal_peers_finish_near_the_ideal_despite_latency)
{
    struct mock_swarm *swarm = mock_swarm_of(4);
    swarm->latency = 20 * PG_MS;
    swarm->hosts[1].rows_per_second = 40000;
    swarm->hosts[2].rows_per_second = 9000;
    swarm->hosts[3].rows_per_second = 1000;
    mock_submit(&swarm->hosts[0], (struct mock_job_options){.chunks = 10000, .remote = true});
    const struct pg_report *report = mock_finish(&swarm->hosts[0]);

    /* 1,000,000 rows at 50,000 a second. */
    assert_true(seconds_taken(&swarm->hosts[0]) < 20 * 1.05);
    assert_int_equal(mock_rows_by(report, &swarm->hosts[0]), 0);
    assert_in_range(mock_rows_by(report, &swarm->hosts[3]), 15000, 22000);
    mock_swarm_free(swarm);
}

TEST(a_slow_merger_holds_the_job_back_and_fills_no_memory)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    swarm->hosts[0].merge_time = 5 * PG_SECOND;
    mock_submit(&swarm->hosts[0], LONG_JOB);
    assert_int_equal(mock_finish(&swarm->hosts[0])->state, PG_JOB_DONE);
    assert_in_range(swarm->most_handles, 3, 8);
    mock_swarm_free(swarm);
}

TEST(nothing_is_merged_before_the_split_check_passes)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    swarm->hosts[0].check_time = swarm->hosts[1].check_time = 5 * PG_SECOND;
    mock_submit(&swarm->hosts[0], LONG_JOB);
    mock_run_for(swarm, 4 * PG_SECOND);
    assert_true(pg_node_job(swarm->hosts[0].core, 0)->rows_done > 0);
    assert_int_equal(swarm->hosts[0].job.first_merge_at, 0);
    assert_int_equal(mock_finish(&swarm->hosts[0])->state, PG_JOB_DONE);
    mock_swarm_free(swarm);
}

TEST(a_killed_peers_tasks_are_queued_again)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    mock_submit(&swarm->hosts[0], REMOTE_JOB);
    mock_run_for(swarm, 3 * PG_SECOND);
    mock_kill(&swarm->hosts[1]);
    const struct pg_report *report = mock_finish(&swarm->hosts[0]);
    assert_int_equal(report->state, PG_JOB_DONE);
    assert_in_range(report->failovers, 1, 3);
    assert_int_equal(report->executions, report->tasks + report->failovers);
    assert_true(mock_rows_by(report, &swarm->hosts[1]) > 0);
    mock_swarm_free(swarm);
}

TEST(a_remote_job_waits_says_why_and_takes_a_newcomer)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    mock_submit(&swarm->hosts[0], REMOTE_JOB);
    mock_run_for(swarm, 60 * PG_SECOND);
    assert_int_equal(pg_node_job(swarm->hosts[0].core, 0)->state, PG_JOB_WAITING);
    assert_contains(pg_node_job(swarm->hosts[0].core, 0)->reason, "no other peer is online");

    swarm->hosts[1].config.donated = 0;
    mock_join(&swarm->hosts[1], 0);
    mock_run_for(swarm, PG_SECOND);
    assert_contains(pg_node_job(swarm->hosts[0].core, 0)->reason, "donates");

    mock_join(&swarm->hosts[2], 0);
    assert_int_equal(mock_finish(&swarm->hosts[0])->state, PG_JOB_DONE);
    mock_swarm_free(swarm);
}

TEST(a_timeout_ends_the_job_on_time)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    mock_submit(&swarm->hosts[0],
                (struct mock_job_options){.chunks = 9, .remote = true, .timeout = 3 * PG_SECOND});
    const struct pg_report *report = mock_finish(&swarm->hosts[0]);
    assert_int_equal(report->status, PG_FAILED);
    assert_contains(report->reason, "--timeout of 3 s: no other peer");
    assert_true(seconds_taken(&swarm->hosts[0]) == 3);
    mock_swarm_free(swarm);
}

TEST(cancelling_stops_every_device)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    struct mock_host *ada = &swarm->hosts[0];
    mock_submit(ada, LONG_JOB);
    mock_run_for(swarm, PG_SECOND);
    assert_true(mock_peer(ada, &swarm->hosts[1]).busy);

    mock_step(ada, (struct pg_event){.kind = PG_EVENT_CANCEL, .id = ada->job.id});
    assert_int_equal(ada->job.report->state, PG_JOB_CANCELLED);
    mock_run_for(swarm, 5 * PG_MS);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(swarm->hosts[i].aborts, 1);
        assert_false(pg_node_donor_status(swarm->hosts[i].core).busy);
    }
    assert_false(mock_peer(ada, &swarm->hosts[1]).busy);
    mock_swarm_free(swarm);
}

TEST(one_peer_that_fails_is_left_out)
{
    const enum pg_fault faults[] = {PG_FAULT_MACHINE, PG_FAULT_UNFIT, PG_FAULT_CRASH,
                                    PG_FAULT_STUCK};
    for (size_t i = 0; i < PG_COUNT(faults); i++) {
        struct mock_swarm *swarm = mock_swarm_of(4);
        swarm->hosts[1].task_fault = faults[i];
        swarm->hosts[2].build_fault = PG_FAULT_BUILD;
        mock_submit(&swarm->hosts[0], REMOTE_JOB);
        assert_int_equal(mock_rows_by(mock_finish(&swarm->hosts[0]), &swarm->hosts[3]), 200000);
        mock_swarm_free(swarm);
    }
}

TEST(a_stuck_devices_tasks_are_copied_to_an_idle_one)
{
    for (pg_time stuck_at = 0; stuck_at <= 9 * PG_SECOND; stuck_at += PG_SECOND) {
        struct mock_swarm *swarm = mock_swarm_of(2);
        swarm->hosts[1].rows_per_second = 50000;
        mock_submit(&swarm->hosts[0], (struct mock_job_options){.chunks = 6000});
        mock_run_for(swarm, stuck_at);
        swarm->hosts[1].rows_per_second = 0.001;
        const struct pg_report *report = mock_finish(&swarm->hosts[0]);
        assert_true(seconds_taken(&swarm->hosts[0]) < 65);
        assert_in_range(report->failovers, 1, 8); /* it is tried again, ever more rarely */
        mock_swarm_free(swarm);
    }
}

TEST(a_stuck_check_is_copied_too)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    swarm->hosts[1].check_time = 3000 * PG_SECOND;
    mock_submit(&swarm->hosts[0], REMOTE_JOB);
    assert_int_equal(mock_finish(&swarm->hosts[0])->state, PG_JOB_DONE);
    assert_true(seconds_taken(&swarm->hosts[0]) < 25);
    mock_swarm_free(swarm);
}

TEST(a_donor_is_asked_again_after_a_passing_fault)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    mock_submit(&swarm->hosts[0], REMOTE_JOB);
    swarm->hosts[1].task_fault = PG_FAULT_MACHINE;
    mock_run_for(swarm, 500 * PG_MS);
    assert_string_equal(pg_node_job(swarm->hosts[0].core, 0)->reason, "on n1: mock fault");
    swarm->hosts[1].task_fault = PG_FAULT_NONE;
    assert_int_equal(mock_finish(&swarm->hosts[0])->state, PG_JOB_DONE);
    mock_swarm_free(swarm);
}

TEST(a_lost_peer_does_not_hide_a_crash_on_the_last_one)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    mock_submit(&swarm->hosts[0], REMOTE_JOB);
    mock_run_for(swarm, PG_SECOND);
    mock_kill(&swarm->hosts[2]);
    mock_run_for(swarm, PG_SECOND);
    swarm->hosts[1].task_fault = PG_FAULT_CRASH;
    assert_string_equal(mock_finish(&swarm->hosts[0])->reason, "on n1: mock fault");
    mock_swarm_free(swarm);
}

TEST(a_kernel_that_crashes_on_two_peers_is_at_fault)
{
    struct mock_swarm *swarm = mock_swarm_of(4);
    swarm->hosts[1].task_fault = swarm->hosts[2].task_fault = PG_FAULT_CRASH;
    mock_submit(&swarm->hosts[0], REMOTE_JOB);
    const struct pg_report *report = mock_finish(&swarm->hosts[0]);
    assert_int_equal(report->status, PG_BAD_INPUT);
    assert_contains(report->reason, ": mock fault");
    mock_swarm_free(swarm);
}

TEST(a_kernel_that_crashes_here_is_at_fault)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    swarm->hosts[0].task_fault = PG_FAULT_CRASH;
    mock_submit(&swarm->hosts[0], LONG_JOB);
    assert_string_equal(mock_finish(&swarm->hosts[0])->reason, "mock fault");
    mock_swarm_free(swarm);
}

TEST(one_read_outside_the_rows_ends_the_job)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    swarm->hosts[2].task_fault = PG_FAULT_SPLIT;
    mock_submit(&swarm->hosts[0], LONG_JOB);
    const struct pg_report *report = mock_finish(&swarm->hosts[0]);
    assert_int_equal(report->status, PG_BAD_INPUT);
    assert_string_equal(report->reason, "on n2: mock fault");
    mock_swarm_free(swarm);
}

TEST(a_result_of_the_wrong_size_is_rejected)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    swarm->hosts[1].short_results = true;
    mock_submit(&swarm->hosts[0], LONG_JOB);
    const struct pg_report *report = mock_finish(&swarm->hosts[0]);
    assert_int_equal(mock_rows_by(report, &swarm->hosts[0]), 200000);
    assert_int_equal(report->shares.items[0].rejected + report->shares.items[1].rejected, 1);
    mock_swarm_free(swarm);
}

TEST(a_jobs_printf_output_is_capped)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    char *flood = pg_format("%016000d", 0);
    swarm->hosts[0].prints = flood;
    mock_submit(&swarm->hosts[0], LONG_JOB);
    mock_finish(&swarm->hosts[0]);
    assert_in_range(swarm->hosts[0].job.printed, 64 << 10, 65 << 10);
    mock_swarm_free(swarm);
    free(flood);
}

static void cause_trouble(struct mock_host *host, struct pg_rng *rng)
{
    const uint64_t kind = pg_rng_below(rng, 4);
    if (!host->core)
        mock_join(host, 0);
    else if (kind == 0)
        mock_kill(host);
    else if (kind == 1)
        host->silent = !host->silent;
    else
        host->rows_per_second = (double)(500 + pg_rng_below(rng, 20000)) / (kind == 2 ? 1 : 100);
}

TEST(every_chunk_is_merged_once_whatever_befalls_the_donors)
{
    uint64_t failovers = 0;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        struct pg_rng rng = pg_rng_seeded(seed);
        struct mock_swarm *swarm = mock_swarm_of(5);
        mock_submit(&swarm->hosts[0],
                    (struct mock_job_options){.chunks = 3000, .remote = true, .whole_size = 4096});
        for (int trouble = 0; trouble < 40; trouble++) {
            mock_run_for(swarm, (pg_time)pg_rng_below(&rng, PG_SECOND) >> pg_rng_below(&rng, 8));
            cause_trouble(&swarm->hosts[1 + pg_rng_below(&rng, 4)], &rng);
        }
        mock_join(&swarm->hosts[5], 0);
        assert_int_equal(mock_finish(&swarm->hosts[0])->state, PG_JOB_DONE);
        failovers += swarm->hosts[0].job.report->failovers;
        mock_swarm_free(swarm);
    }
    assert_true(failovers > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_job_is_merged_in_order),
        cmocka_unit_test(a_job_with_no_rows_is_done),
        cmocka_unit_test(unequal_peers_finish_near_the_ideal_despite_latency),
        cmocka_unit_test(a_slow_merger_holds_the_job_back_and_fills_no_memory),
        cmocka_unit_test(nothing_is_merged_before_the_split_check_passes),
        cmocka_unit_test(a_killed_peers_tasks_are_queued_again),
        cmocka_unit_test(a_remote_job_waits_says_why_and_takes_a_newcomer),
        cmocka_unit_test(a_timeout_ends_the_job_on_time),
        cmocka_unit_test(cancelling_stops_every_device),
        cmocka_unit_test(one_peer_that_fails_is_left_out),
        cmocka_unit_test(a_stuck_devices_tasks_are_copied_to_an_idle_one),
        cmocka_unit_test(a_stuck_check_is_copied_too),
        cmocka_unit_test(a_donor_is_asked_again_after_a_passing_fault),
        cmocka_unit_test(a_lost_peer_does_not_hide_a_crash_on_the_last_one),
        cmocka_unit_test(a_kernel_that_crashes_on_two_peers_is_at_fault),
        cmocka_unit_test(a_kernel_that_crashes_here_is_at_fault),
        cmocka_unit_test(one_read_outside_the_rows_ends_the_job),
        cmocka_unit_test(a_result_of_the_wrong_size_is_rejected),
        cmocka_unit_test(a_jobs_printf_output_is_capped),
        cmocka_unit_test(every_chunk_is_merged_once_whatever_befalls_the_donors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
