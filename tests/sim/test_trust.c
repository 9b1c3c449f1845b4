/* Timelines of jobs whose peers are checked. The submitter is host 0. */
#include "swarm.h"

static const struct pg_sim_malice HONEST, LIAR = {.lying = 1, .colludes = true};

struct trial {
    struct swarm *swarm;
    struct pg_terms terms;
    struct pg_sim_job_config config;
    const struct pg_sim_outcome *job;
};

/* 200 s of work in 200 tasks, all for the donors. */
static struct trial *prepare(const char *policy, double own_speed)
{
    static struct trial trial;
    trial = (struct trial){.swarm = swarm_new(0, 0),
                           .terms.policy.epsilon = PG_DEFAULT_EPSILON,
                           .config = {.rows = 200000,
                                      .row_bytes = 4,
                                      .row_cost = 0.001,
                                      .task_rows = 1000,
                                      .terms = &trial.terms,
                                      .remote = true}};
    assert_true(pg_policy_parse(policy, &trial.terms.policy));
    swarm_add(trial.swarm, (struct pg_sim_host_config){.speed = own_speed});
    return &trial;
}

static struct pg_sim_host *add(struct trial *trial, struct pg_sim_malice malice, uint64_t model)
{
    return swarm_add(trial->swarm, (struct pg_sim_host_config){
                                       .speed = 1, .conduct = {.malice = malice, .model = model}});
}

static void add_honest(struct trial *trial, size_t count)
{
    while (count--)
        add(trial, HONEST, 0);
}

static void submit(struct trial *trial)
{
    swarm_run(trial->swarm, MINUTE);
    trial->job = pg_sim_submit(trial->swarm->hosts[0], &trial->config);
}

static const struct pg_verdict *finish(struct trial *trial)
{
    const struct pg_report *report = swarm_finish(trial->swarm, trial->job)->report;
    uint64_t rows = 0;
    PG_EACH (share, report->shares)
        rows += share->rows;
    assert_int_equal(report->state, PG_JOB_DONE);
    assert_int_equal(rows, trial->config.rows);
    return &report->verdict;
}

static const struct pg_verdict *run(struct trial *trial)
{
    submit(trial);
    return finish(trial);
}

static const struct pg_repute *repute_of(const struct trial *trial, const struct pg_sim_host *peer)
{
    return pg_node_repute_of(pg_sim_node(trial->swarm->hosts[0]), pg_sim_id(peer));
}

static void assert_caught(const struct trial *trial, const struct pg_sim_host *peer,
                          enum pg_charge charge)
{
    int found = -1;
    PG_EACH (convict, pg_sim_report(trial->job)->verdict.convicts)
        found = pg_id_equal(&convict->id, pg_sim_id(peer)) ? (int)convict->charge : found;
    assert_int_equal(found, charge);
}

TEST(small_honest_swarms_finish_under_every_policy_and_claim_what_they_earned)
{
    static const char *const policies[] = {"auto", "strict", "credibility", "groups", "m=1"};
    for (size_t each = 0; each < 6 * PG_COUNT(policies); each++) {
        const size_t peers = each % 3 + 1;
        const bool has_referee = each / 3 % 2, audits = each / 6 < 2;
        struct trial *trial = prepare(policies[each / 6], has_referee);
        add_honest(trial, peers);
        const struct pg_verdict *verdict = run(trial);
        assert_job_is_right(trial->job);
        assert_int_equal(verdict->convicts.count, 0);
        assert_int_equal(verdict->has_row_bound, audits && has_referee);
        assert_int_equal(verdict->has_task_bound,
                         audits && has_referee && (peers > 1 || each / 6 == 1));
        if (each / 6 == 0 && verdict->has_task_bound)
            assert_true(verdict->task_bound > 0.009 && verdict->task_bound <= 0.01);
        if (each / 6 == 2)
            assert_int_equal(verdict->unverified, has_referee ? 0 : verdict->results);
        swarm_free(trial->swarm);
    }
}

TEST(m_first_with_too_few_peers_says_so_early_unless_the_submitter_can_vote)
{
    struct trial *trial = prepare("m=3", 1);
    add_honest(trial, 2);
    submit(trial);
    assert_contains(swarm_finish(trial->swarm, trial->job)->report->reason, "m=3 cannot be met");
    assert_true(trial->job->duration < 10 * PG_SECOND);
    trial->config.remote = false;
    run(trial);
    assert_job_is_right(trial->job);
    swarm_free(trial->swarm);
}

TEST(colluders_in_the_majority_lose_all_that_they_wrote_and_stay_banned_until_forgiven)
{
    struct trial *trial = prepare("auto", 1);
    const struct pg_sim_malice sleeper = {.lying = 1, .colludes = true, .sleeps = 3};
    struct pg_sim_host *submitter = trial->swarm->hosts[0];
    struct pg_sim_host *liars[] = {add(trial, sleeper, 0), add(trial, sleeper, 0)};
    const struct pg_sim_host *honest = add(trial, HONEST, 0);
    trial->config.task_rows = 0;
    const struct pg_verdict *verdict = run(trial);
    assert_job_is_right(trial->job);
    assert_true(verdict->has_row_bound && !verdict->has_task_bound);
    assert_int_equal(rows_by(trial->job, honest), trial->config.rows);
    assert_caught(trial, liars[0], PG_CHARGE_LIE);
    assert_caught(trial, liars[1], PG_CHARGE_LIE);

    pg_sim_stop(submitter, PG_STOP_KILL);
    pg_sim_start(submitter, 0);
    assert_int_equal(run(trial)->convicts.count, 0);
    assert_int_equal(trial->job->report->shares.count, 1);
    pg_sim_regard(submitter, liars[0], PG_REGARD_NONE);
    assert_int_equal(run(trial)->convicts.count, 1);
    swarm_free(trial->swarm);
}

TEST(a_kernel_with_floats_bans_nobody_for_good)
{
    struct trial *trial = prepare("auto", 1);
    const struct pg_sim_host *liar = add(trial, LIAR, 0);
    add_honest(trial, 1);
    trial->config.kernel = PG_SIM_FLOATS;
    for (int job = 0; job < 2; job++) {
        run(trial);
        assert_job_is_right(trial->job);
        assert_caught(trial, liar, PG_CHARGE_MISMATCH);
        assert_false(pg_repute_is_banned(repute_of(trial, liar)));
    }
    swarm_free(trial->swarm);
}

TEST(a_reduction_has_every_chunk_repeated_and_no_row_statement)
{
    struct trial *trial = prepare("auto", 1);
    const struct pg_sim_host *liar = add(trial, (struct pg_sim_malice){.lying = 0.02}, 0);
    add_honest(trial, 1);
    trial->config.reduces = true;
    const struct pg_verdict *verdict = run(trial);
    assert_job_is_right(trial->job);
    assert_caught(trial, liar, PG_CHARGE_LIE);
    assert_true(verdict->policy.kind == PG_POLICY_STRICT && !verdict->has_row_bound);
    assert_true(verdict->repeated >= 200);
    swarm_free(trial->swarm);
}

TEST(a_chaotic_kernel_is_judged_within_a_kind_of_device_and_earns_no_bound)
{
    struct trial *trial = prepare("auto", 1);
    add(trial, HONEST, 1);
    add(trial, HONEST, 1);
    add_honest(trial, 1);
    const struct pg_sim_host *lonely = add(trial, HONEST, 2);
    trial->config.kernel = PG_SIM_CHAOTIC;
    const struct pg_verdict *verdict = run(trial);
    assert_true(verdict->by_class > 0 && !verdict->has_row_bound && !verdict->has_task_bound);
    assert_int_equal(verdict->convicts.count, 1);
    assert_caught(trial, lonely, PG_CHARGE_MISMATCH);
    assert_true(rows_by(trial->job, trial->swarm->hosts[1]) > 0);
    swarm_free(trial->swarm);
}

TEST(a_kernel_that_disagrees_with_itself_convicts_nobody)
{
    static const char *const policies[] = {"auto", "credibility", "m=2", "groups"};
    for (size_t i = 0; i < PG_COUNT(policies); i++) {
        struct trial *trial = prepare(policies[i], 1);
        add_honest(trial, 3);
        trial->config.kernel = PG_SIM_UNSTEADY;
        const struct pg_verdict *verdict = run(trial);
        assert_true(verdict->unsteady && !verdict->has_row_bound && !verdict->has_task_bound);
        assert_int_equal(verdict->convicts.count, 0);
        swarm_free(trial->swarm);
    }
}

TEST(nor_does_it_with_no_referee_however_credible_one_peer_is)
{
    struct trial *trial = prepare("strict", 0);
    add_honest(trial, 2);
    run(trial);
    add_honest(trial, 1);
    trial->config.kernel = PG_SIM_UNSTEADY;
    assert_int_equal(run(trial)->convicts.count, 0);
    swarm_free(trial->swarm);
}

TEST(a_trusted_peer_is_not_checked_and_referees_for_a_submitter_with_no_device)
{
    struct trial *trial = prepare("auto", 0);
    const struct pg_sim_host *trusted = add(trial, HONEST, 0);
    pg_sim_regard(trial->swarm->hosts[0], trusted, PG_REGARD_TRUSTED);
    const struct pg_verdict *verdict = run(trial);
    assert_int_equal(verdict->recomputed + verdict->repeated, 0);

    const struct pg_sim_host *liar = add(trial, LIAR, 0);
    run(trial);
    assert_job_is_right(trial->job);
    assert_caught(trial, liar, PG_CHARGE_LIE);
    swarm_free(trial->swarm);
}

static void assert_says(const struct pg_verdict *verdict, const char *part)
{
    struct pg_buf line = {0};
    pg_verdict_describe(verdict, &line);
    assert_contains(pg_buf_text(&line), part);
    pg_buf_free(&line);
}

TEST(a_bound_names_the_trust_that_it_rests_on_and_a_ban_of_that_peer_fails_the_job)
{
    struct trial *trial = prepare("strict", 1);
    const struct pg_sim_host *trusted = add(trial, LIAR, 0);
    add_honest(trial, 2);
    pg_sim_regard(trial->swarm->hosts[0], trusted, PG_REGARD_TRUSTED);
    const struct pg_verdict *verdict = run(trial);
    assert_says(verdict, "if the referee and trusted peers are right; on average at most 0% of");

    submit(trial);
    swarm_run(trial->swarm, 20 * PG_SECOND);
    pg_sim_regard(trial->swarm->hosts[0], trusted, PG_REGARD_BANNED);
    const struct pg_report *report = swarm_finish(trial->swarm, trial->job)->report;
    assert_int_equal(report->state, PG_JOB_FAILED);
    assert_contains(report->reason, "taken on trust");
    swarm_free(trial->swarm);
}

TEST(a_referee_that_its_owner_is_using_does_not_hold_the_job_up)
{
    struct trial *trial = prepare("auto", 0);
    struct pg_sim_host *trusted = add(trial, HONEST, 0);
    add_honest(trial, 2);
    pg_sim_regard(trial->swarm->hosts[0], trusted, PG_REGARD_TRUSTED);
    submit(trial);
    swarm_run(trial->swarm, 10 * PG_SECOND);
    const struct pg_sim_job_config own = {.rows = 10000000, .row_bytes = 4, .row_cost = 0.001};
    pg_sim_submit(trusted, &own);
    assert_says(finish(trial), "no bound, as there was no referee");
    assert_true(trial->job->duration < 10 * MINUTE); /* the other job takes an hour */
    assert_job_is_right(trial->job);
    swarm_free(trial->swarm);
}

TEST(with_no_referee_credible_peers_outvote_a_liar_and_nobody_is_banned)
{
    struct trial *trial = prepare("strict", 0);
    const struct pg_sim_host *liar = add(trial, (struct pg_sim_malice){.lying = 0.2}, 0);
    add_honest(trial, 5);
    const struct pg_verdict *verdict = run(trial);
    assert_job_is_right(trial->job);
    assert_caught(trial, liar, PG_CHARGE_MISMATCH);
    assert_false(verdict->has_row_bound || verdict->has_task_bound);
    assert_false(pg_repute_is_banned(repute_of(trial, liar)));
    swarm_free(trial->swarm);
}

TEST(after_a_conviction_no_stranger_is_admitted_and_a_ban_takes_rows_back)
{
    struct trial *trial = prepare("auto", 1);
    add(trial, LIAR, 0);
    add_honest(trial, 2);
    submit(trial);
    swarm_run(trial->swarm, 20 * PG_SECOND);
    const struct pg_sim_host *stranger = add(trial, HONEST, 0), *banned = trial->swarm->hosts[2];
    pg_sim_regard(trial->swarm->hosts[0], banned, PG_REGARD_BANNED);
    finish(trial);
    assert_job_is_right(trial->job);
    assert_caught(trial, banned, PG_CHARGE_BAN);
    assert_int_equal(rows_by(trial->job, stranger) + rows_by(trial->job, banned), 0);
    swarm_free(trial->swarm);
}

TEST(a_second_vote_goes_to_another_vendor)
{
    struct trial *trial = prepare("strict", 1);
    const struct pg_sim_host *alike = add(trial, HONEST, 1), *other = add(trial, HONEST, 2);
    add(trial, HONEST, 1);
    run(trial);
    /* Each audit passes both its peers, and one of the two is always of the rarer vendor. */
    assert_int_equal(repute_of(trial, other)->passes,
                     trial->job->report->tasks + trial->job->report->checkpoints);
    assert_true(repute_of(trial, alike)->passes < 150);
    swarm_free(trial->swarm);
}

TEST(a_slow_referee_samples_fewer_rows_and_says_what_that_earns)
{
    struct trial *trial = prepare("auto", 0.01);
    add_honest(trial, 2);
    const struct pg_verdict *verdict = run(trial);
    assert_true(verdict->has_row_bound && verdict->row_bound > 0.03 && verdict->row_bound < 0.06);
    assert_true(trial->job->duration < 150 * PG_SECOND);
    swarm_free(trial->swarm);
}

/* The job is done while its submitter is away. */
static const struct pg_verdict *run_detached(struct trial *trial)
{
    trial->config.detached = true;
    submit(trial);
    while (!pg_sim_report(trial->job)->held)
        swarm_run(trial->swarm, 10 * PG_MS);
    pg_sim_stop(trial->swarm->hosts[0], PG_STOP_LEAVE);
    swarm_run(trial->swarm, 10 * MINUTE);
    pg_sim_start(trial->swarm->hosts[0], 0);
    const struct pg_verdict *verdict = finish(trial);
    assert_job_is_right(trial->job);
    assert_true(verdict->has_row_bound || verdict->results == 0);
    return verdict;
}

TEST(a_deputy_that_lies_in_any_way_is_caught_when_the_submitter_returns)
{
    static const struct pg_sim_malice ways[] = {{.lying = 1, .colludes = true},
                                                {.as_deputy = PG_SIM_ALTERS_RESULTS},
                                                {.as_deputy = PG_SIM_ALTERS_INPUTS}};
    for (size_t i = 0; i < PG_COUNT(ways); i++) {
        struct trial *trial = prepare("auto", 1);
        const struct pg_sim_host *deputy = add(trial, ways[i], 0);
        trial->config.remote = false;
        trial->config.build = 5 * PG_SECOND;
        run_detached(trial);
        assert_caught(trial, deputy, i ? PG_CHARGE_TAMPERING : PG_CHARGE_LIE);
        swarm_free(trial->swarm);
    }
}

TEST(a_deputy_takes_back_a_liars_rows_so_that_the_submitter_need_not)
{
    struct trial *trial = prepare("auto", 1);
    add_honest(trial, 5);
    struct pg_sim_host *liar = add(trial, (struct pg_sim_malice){.lying = 1}, 0);
    const pg_time now = pg_sim_now(trial->swarm->sim);
    pg_sim_offer(liar, now + MINUTE + 10 * PG_SECOND, now + HOUR);
    trial->config.rows *= 5;
    const struct pg_verdict *verdict = run_detached(trial);
    assert_true(trial->job->report->rows_resumed + trial->job->report->rows_from_deputies ==
                trial->config.rows);
    assert_int_equal(rows_by(trial->job, liar), 0);
    assert_true(trial->job->executions > 1100);
    assert_false(verdict->has_task_bound);
    swarm_free(trial->swarm);
}

TEST(foremen_are_told_of_a_conviction_and_its_rows_are_lent_again)
{
    struct trial *trial = prepare("auto", 10);
    swarm_free(trial->swarm);
    trial->swarm = swarm_new(0, 0);
    for (size_t i = 0; i <= 120; i++)
        swarm_add(trial->swarm, (struct pg_sim_host_config){.speed = i ? 1 : 10,
                                                            .max_connections = 24,
                                                            .conduct.malice.lying = i % 20 == 19});
    trial->config.rows *= 20;
    trial->config.row_cost *= 10;
    trial->config.deputies = true;
    const struct pg_verdict *verdict = run(trial);
    assert_job_is_right(trial->job);
    assert_true(trial->job->report->rows_from_deputies > trial->config.rows / 2);
    assert_true(verdict->has_row_bound && !verdict->has_task_bound && verdict->convicts.count >= 3);
    swarm_free(trial->swarm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_honest_swarms_finish_under_every_policy_and_claim_what_they_earned),
        cmocka_unit_test(m_first_with_too_few_peers_says_so_early_unless_the_submitter_can_vote),
        cmocka_unit_test(
            colluders_in_the_majority_lose_all_that_they_wrote_and_stay_banned_until_forgiven),
        cmocka_unit_test(a_kernel_with_floats_bans_nobody_for_good),
        cmocka_unit_test(a_reduction_has_every_chunk_repeated_and_no_row_statement),
        cmocka_unit_test(a_chaotic_kernel_is_judged_within_a_kind_of_device_and_earns_no_bound),
        cmocka_unit_test(a_kernel_that_disagrees_with_itself_convicts_nobody),
        cmocka_unit_test(nor_does_it_with_no_referee_however_credible_one_peer_is),
        cmocka_unit_test(a_trusted_peer_is_not_checked_and_referees_for_a_submitter_with_no_device),
        cmocka_unit_test(
            a_bound_names_the_trust_that_it_rests_on_and_a_ban_of_that_peer_fails_the_job),
        cmocka_unit_test(a_referee_that_its_owner_is_using_does_not_hold_the_job_up),
        cmocka_unit_test(with_no_referee_credible_peers_outvote_a_liar_and_nobody_is_banned),
        cmocka_unit_test(after_a_conviction_no_stranger_is_admitted_and_a_ban_takes_rows_back),
        cmocka_unit_test(a_second_vote_goes_to_another_vendor),
        cmocka_unit_test(a_slow_referee_samples_fewer_rows_and_says_what_that_earns),
        cmocka_unit_test(a_deputy_that_lies_in_any_way_is_caught_when_the_submitter_returns),
        cmocka_unit_test(a_deputy_takes_back_a_liars_rows_so_that_the_submitter_need_not),
        cmocka_unit_test(foremen_are_told_of_a_conviction_and_its_rows_are_lent_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
