#include "mock_swarm.h"

#include "ft/seal.h"
#include "node/core/donor/donor.h"

#define MIB (UINT64_C(1) << 20)

static const struct pg_report *run_with_whole(struct mock_swarm *swarm, uint64_t size)
{
    mock_submit(&swarm->hosts[0],
                (struct mock_job_options){.chunks = 20, .remote = true, .whole_size = size});
    return mock_finish(&swarm->hosts[0]);
}

TEST(a_blob_is_sent_once_for_each_peer)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    assert_true(run_with_whole(swarm, MIB)->bytes_sent > MIB);
    assert_true(run_with_whole(swarm, MIB)->bytes_sent < MIB / 10);
    assert_int_equal(swarm->hosts[1].blobs_stored, 2); /* with the program */
    mock_swarm_free(swarm);
}

TEST(the_blob_longest_unused_makes_room)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    run_with_whole(swarm, 25 * MIB);
    run_with_whole(swarm, 26 * MIB);
    run_with_whole(swarm, 25 * MIB);
    assert_int_equal(swarm->hosts[1].blobs_removed, 0);

    assert_int_equal(run_with_whole(swarm, 27 * MIB)->state, PG_JOB_DONE);
    assert_int_equal(swarm->hosts[1].blobs_removed, 1);
    assert_true(run_with_whole(swarm, 25 * MIB)->bytes_sent < MIB);
    mock_swarm_free(swarm);
}

TEST(a_table_that_fits_no_peer_fails_the_job_by_name_and_evicts_nothing)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    for (size_t i = 1; i <= 2; i++) {
        swarm->hosts[i].config.max_memory = 1024 * MIB;
        mock_join(&swarm->hosts[i], 0);
    }
    run_with_whole(swarm, MIB);
    const struct pg_report *report = run_with_whole(swarm, 100 * MIB);
    assert_int_equal(report->status, PG_FAILED);
    assert_contains(report->reason, "do not fit in its 64 MiB of disk");
    assert_int_equal(swarm->hosts[1].blobs_removed, 0);
    mock_swarm_free(swarm);
}

TEST(a_task_that_needs_more_memory_than_is_given_is_refused)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    swarm->hosts[1].config.max_memory = 2 * MIB;
    mock_join(&swarm->hosts[1], 0);
    assert_contains(run_with_whole(swarm, 3 * MIB)->reason, "needs 3 MiB");
    assert_int_equal(swarm->hosts[1].blobs_stored, 1); /* the program, and not the table */
    mock_swarm_free(swarm);
}

TEST(a_full_disk_gives_up_the_job_and_not_the_next)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    swarm->hosts[1].disk_full = true;
    assert_contains(run_with_whole(swarm, MIB)->reason, "the disk is full");
    swarm->hosts[1].disk_full = false;
    assert_int_equal(run_with_whole(swarm, MIB)->state, PG_JOB_DONE);
    mock_swarm_free(swarm);
}

TEST(a_stored_blob_that_has_gone_is_fetched_again)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    run_with_whole(swarm, MIB);
    swarm->hosts[1].lose_blob = true;
    assert_int_equal(run_with_whole(swarm, MIB)->state, PG_JOB_DONE);
    assert_int_equal(swarm->hosts[1].blobs_stored, 3);
    mock_swarm_free(swarm);
}

TEST(a_donor_drops_the_work_of_a_submitter_that_has_gone)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    mock_submit(&swarm->hosts[0], (struct mock_job_options){.chunks = 2000});
    mock_run_for(swarm, PG_SECOND);
    mock_kill(&swarm->hosts[0]);
    mock_run_for(swarm, 10 * PG_MS);
    assert_int_equal(swarm->hosts[1].aborts, 1);
    assert_false(pg_node_donor_status(swarm->hosts[1].core).busy);
    mock_swarm_free(swarm);
}

TEST(a_build_outlives_a_job_that_finished_without_it)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    swarm->latency = 20 * PG_MS;
    mock_submit(&swarm->hosts[0], (struct mock_job_options){.chunks = 1});
    assert_int_equal(mock_rows_by(mock_finish(&swarm->hosts[0]), &swarm->hosts[1]), 0);
    assert_int_equal(swarm->hosts[1].work, 1);
    assert_int_equal(swarm->hosts[1].aborts, 0);
    mock_swarm_free(swarm);
}

TEST(such_a_build_ends_with_the_offer_of_its_device)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    struct mock_host *donor = &swarm->hosts[1];
    swarm->latency = 20 * PG_MS;
    mock_submit(&swarm->hosts[0], (struct mock_job_options){.chunks = 1});
    while (!swarm->hosts[0].job.report)
        mock_run_for(swarm, PG_MS);
    mock_run_for(swarm, swarm->latency + PG_MS);
    assert_true(donor->working);
    mock_step(donor, (struct pg_event){.kind = PG_EVENT_OFFER});
    assert_int_equal(donor->aborts, 1);
    mock_swarm_free(swarm);
}

TEST(two_submitters_share_a_donor)
{
    struct mock_swarm *swarm = mock_swarm_new();
    swarm->hosts[0].config.donated = swarm->hosts[1].config.donated = 0;
    mock_start(&swarm->hosts[2]);
    for (size_t i = 0; i < 2; i++) {
        mock_join(&swarm->hosts[i], 2);
        mock_submit(&swarm->hosts[i], (struct mock_job_options){.chunks = 2000, .remote = true});
    }
    mock_run_for(swarm, 10 * PG_SECOND);
    for (size_t i = 0; i < 2; i++)
        assert_in_range(pg_node_job(swarm->hosts[i].core, 0)->rows_done, 30000, 70000);
    mock_swarm_free(swarm);
}

static void allow(struct mock_host *host, const struct pg_allowance *allowed, size_t count)
{
    host->config.allowed = allowed;
    host->config.allowed_count = count;
    mock_step(host, (struct pg_event){.kind = PG_EVENT_CONFIGURE, .config = &host->config});
}

TEST(weights_divide_a_donors_time_and_a_stranger_gets_none)
{
    static const struct pg_allowance allowed[] = {{"n0", 3}, {"*", 1}};
    struct mock_swarm *swarm = mock_swarm_new();
    swarm->hosts[0].config.donated = swarm->hosts[1].config.donated = 0;
    mock_start(&swarm->hosts[2]);
    allow(&swarm->hosts[2], allowed, 2);
    for (size_t i = 0; i < 2; i++) {
        mock_join(&swarm->hosts[i], 2);
        mock_submit(&swarm->hosts[i], (struct mock_job_options){.chunks = 20000, .remote = true});
    }
    mock_run_for(swarm, 60 * PG_SECOND);
    const uint64_t rows[] = {pg_node_job(swarm->hosts[0].core, 0)->rows_done,
                             pg_node_job(swarm->hosts[1].core, 0)->rows_done};
    assert_in_range(100 * rows[0] / (rows[0] + rows[1]), 72, 78);

    allow(&swarm->hosts[2], allowed, 1);
    assert_contains(mock_finish(&swarm->hosts[1])->reason, "--allow");
    assert_int_equal(mock_finish(&swarm->hosts[0])->state, PG_JOB_DONE);
    mock_swarm_free(swarm);
}

TEST(a_peers_long_task_gives_way_to_the_owner_and_is_run_afterwards)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    struct mock_host *guest = &swarm->hosts[0], *owner = &swarm->hosts[1];
    owner->rows_per_second = 0.001;
    mock_submit(guest, (struct mock_job_options){.chunks = 5, .remote = true});
    mock_run_for(swarm, 60 * PG_SECOND);
    assert_int_equal(owner->aborts, 0);

    owner->rows_per_second = 10000;
    guest->build_fault = PG_FAULT_UNFIT;
    mock_submit(owner, (struct mock_job_options){.chunks = 5});
    assert_int_equal(mock_rows_by(mock_finish(owner), owner), 500);
    assert_int_equal(owner->aborts, 1);
    assert_int_equal(mock_finish(guest)->state, PG_JOB_DONE);
    mock_swarm_free(swarm);
}

struct sealing {
    size_t results, depths;
};

/* The mock host keeps no evidence, so seals are asked for on the way. */
static void count_seals(void *context, struct pg_buf *bytes)
{
    struct sealing *seen = context;
    PgMsg *message = pg_message_decode(pg_buf_bytes(bytes));
    if (message->body_case == PG_MSG__BODY_OFFER)
        message->offer->has_seal = message->offer->seal = true;
    if (message->body_case == PG_MSG__BODY_RESULT && message->result->has_seal) {
        const struct pg_seal seal = pg_seal_load(pg_field_bytes(message->result->seal));
        assert_true(pg_seal_is_present(&seal));
        seen->results++;
        seen->depths += seal.depth;
    }
    bytes->size = 0;
    pg_message_encode(message, bytes);
    pg_message_free(message);
}

/* A seal of depth d shares its signature among up to 2^d results. */
static double mean_seal_depth(double seconds_each)
{
    struct sealing seen = {0};
    struct mock_swarm *swarm = mock_swarm_of(2);
    swarm->hosts[1].rows_per_second = MOCK_CHUNK_ROWS / seconds_each;
    swarm->tamper = count_seals;
    swarm->tamper_context = &seen;
    mock_submit(&swarm->hosts[0],
                (struct mock_job_options){.chunks = 1000, .remote = true, .fixed = true});
    assert_int_equal(mock_finish(&swarm->hosts[0])->state, PG_JOB_DONE);
    assert_true(seen.results >= 1000); /* the first task comes back in parts */
    mock_swarm_free(swarm);
    return (double)seen.depths / (double)seen.results;
}

TEST(tiny_results_share_signatures_and_others_do_not_wait_to)
{
    assert_true(mean_seal_depth(20e-6) > 2);
    assert_true(mean_seal_depth(0.01) == 0);
}

static void forge_offer(struct mock_swarm *swarm, uint64_t seat, uint32_t device)
{
    const struct pg_id any = {{1}};
    PgMsgOffer offer = PG_MSG_OFFER__INIT;
    offer.seat = seat;
    offer.job = offer.program = pg_field_of_id(&any);
    offer.device = device;
    offer.program_size = 100;
    mock_forge(&swarm->hosts[0], &swarm->hosts[1], PG_MESSAGE(OFFER, offer, &offer), 0);
}

TEST(a_member_gets_few_seats_and_only_on_donated_devices)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    swarm->hosts[1].config.device_count = 2;
    mock_join(&swarm->hosts[1], 0);
    mock_run_for(swarm, PG_SECOND);

    forge_offer(swarm, 1, 1);
    forge_offer(swarm, 2, 4000000000);
    mock_run_for(swarm, PG_MS);
    assert_int_equal(pg_node_donor_status(swarm->hosts[1].core).seats, 0);

    for (uint64_t seat = 0; seat < 1000; seat++)
        forge_offer(swarm, seat, 0);
    mock_run_for(swarm, PG_MS);
    assert_int_equal(pg_node_donor_status(swarm->hosts[1].core).seats, PG_SEATS_PER_SUBMITTER);

    /* The program that they name is never supplied, so they do not last. */
    mock_run_for(swarm, 10 * PG_MS);
    assert_int_equal(pg_node_donor_status(swarm->hosts[1].core).seats, 0);
    mock_swarm_free(swarm);
}

TEST(a_payload_that_nobody_asked_for_is_not_taken_in)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    const struct pg_id any = {{1}};
    PgMsgBlob blob = PG_MSG_BLOB__INIT;
    blob.id = pg_field_of_id(&any);
    PgMsgTask task = PG_MSG_TASK__INIT;
    PgMsgResult result = PG_MSG_RESULT__INIT;
    result.printed = (char *)"";
    PgMsgBye bye = PG_MSG_BYE__INIT;
    const PgMsg *messages[] = {PG_MESSAGE(BLOB, blob, &blob), PG_MESSAGE(TASK, task, &task),
                               PG_MESSAGE(RESULT, result, &result), PG_MESSAGE(BYE, bye, &bye)};
    for (size_t i = 0; i < PG_COUNT(messages); i++)
        mock_forge(&swarm->hosts[0], &swarm->hosts[1], messages[i], UINT64_C(1) << 40);
    mock_run_for(swarm, PG_SECOND);
    assert_int_equal(swarm->most_handles, 0);
    assert_true(mock_sees(&swarm->hosts[1], &swarm->hosts[0]));
    mock_swarm_free(swarm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_blob_is_sent_once_for_each_peer),
        cmocka_unit_test(the_blob_longest_unused_makes_room),
        cmocka_unit_test(a_table_that_fits_no_peer_fails_the_job_by_name_and_evicts_nothing),
        cmocka_unit_test(a_task_that_needs_more_memory_than_is_given_is_refused),
        cmocka_unit_test(a_full_disk_gives_up_the_job_and_not_the_next),
        cmocka_unit_test(a_stored_blob_that_has_gone_is_fetched_again),
        cmocka_unit_test(a_donor_drops_the_work_of_a_submitter_that_has_gone),
        cmocka_unit_test(a_build_outlives_a_job_that_finished_without_it),
        cmocka_unit_test(such_a_build_ends_with_the_offer_of_its_device),
        cmocka_unit_test(two_submitters_share_a_donor),
        cmocka_unit_test(weights_divide_a_donors_time_and_a_stranger_gets_none),
        cmocka_unit_test(a_peers_long_task_gives_way_to_the_owner_and_is_run_afterwards),
        cmocka_unit_test(tiny_results_share_signatures_and_others_do_not_wait_to),
        cmocka_unit_test(a_member_gets_few_seats_and_only_on_donated_devices),
        cmocka_unit_test(a_payload_that_nobody_asked_for_is_not_taken_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
