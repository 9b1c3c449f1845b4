/* A seeded campaign of faults on every node of a job, its submitter included.
 * PEERGRID_SEEDS=FIRST:LAST runs other seeds than the usual. */
#include <inttypes.h>
#include <stdio.h>

#include "node/core/run/lending.h"
#include "swarm.h"

enum { DONORS = 6, FAULTS = 40, SEEDS = 200, SEEDS_WITH_LIARS = 100 };

/* Two ways to break failover, put in the product's place by the linker. */

static enum { SOUND, LOSES_A_ROW, IGNORES_THE_LOG } sabotage;

void put_back(struct pg_node *node, struct pg_run *run,
              struct pg_range rows) __asm__("__real_pg_run_put_back");
void put_back_badly(struct pg_node *node, struct pg_run *run,
                    struct pg_range rows) __asm__("__wrap_pg_run_put_back");
uint64_t take_result(struct pg_node *node, struct pg_run *run, const struct pg_entry *entry,
                     pg_handle output, uint64_t size) __asm__("__real_pg_run_take_result");
uint64_t take_result_badly(struct pg_node *node, struct pg_run *run, const struct pg_entry *entry,
                           pg_handle output, uint64_t size) __asm__("__wrap_pg_run_take_result");

void put_back_badly(struct pg_node *node, struct pg_run *run, struct pg_range rows)
{
    rows.first += sabotage == LOSES_A_ROW;
    put_back(node, run, rows);
}

uint64_t take_result_badly(struct pg_node *node, struct pg_run *run, const struct pg_entry *entry,
                           pg_handle output, uint64_t size)
{
    if (sabotage != IGNORES_THE_LOG || entry->rows.first != 0)
        return take_result(node, run, entry, output, size);
    pg_release(node, output);
    return 0;
}

/* A node that is down is started half the time, so that some stay away for long. */
static void cause_fault(struct swarm *swarm)
{
    struct pg_sim_host *host = swarm->hosts[pg_rng_below(&swarm->rng, DONORS + 2) % (DONORS + 1)];
    const uint64_t kind = pg_rng_below(&swarm->rng, 8);
    const pg_time now = pg_sim_now(swarm->sim);
    if (!pg_sim_node(host) && kind % 2)
        pg_sim_start(host, 0);
    else if (kind < 2)
        pg_sim_set_side(host, (unsigned)kind);
    else if (kind < 4)
        pg_sim_fill_disk(host, kind == 2);
    else if (kind == 4)
        pg_sim_offer(host, now, now + 1 + (pg_time)pg_rng_below(&swarm->rng, 30 * PG_SECOND));
    else
        pg_sim_stop(host, (enum pg_sim_stop)(kind - 5));
}

static void heal(struct swarm *swarm)
{
    for (size_t i = 0; i <= DONORS; i++) {
        pg_sim_set_side(swarm->hosts[i], 0);
        pg_sim_fill_disk(swarm->hosts[i], false);
        pg_sim_offer(swarm->hosts[i], 0, 1000 * HOUR);
        if (!pg_sim_node(swarm->hosts[i]))
            pg_sim_start(swarm->hosts[i], 0);
    }
}

/* Then the first two donors spoil every task, and the submitter has a device. */
static bool with_liars;

/* m=2 fails when too few peers are up, unless the submitter computes too. */
static struct pg_terms terms_for(uint64_t seed, struct pg_sim_job_config *config)
{
    static const char *const policies[] = {"auto", "strict", "auto", "credibility", "m=2"};
    struct pg_terms terms = {.policy.epsilon = PG_DEFAULT_EPSILON};
    if (!with_liars)
        return terms;
    pg_policy_parse(policies[seed / 5 % PG_COUNT(policies)], &terms.policy);
    config->remote = terms.policy.kind != PG_POLICY_M_FIRST;
    config->reduces = seed % 11 == 0;
    config->kernel = seed % 3 ? PG_SIM_INTEGERS : PG_SIM_FLOATS;
    return terms;
}

static const char *judge(const struct swarm *swarm, const struct pg_sim_outcome *job, uint64_t rows)
{
    if (job->wrong)
        return "a row was merged twice, or from the wrong input";
    if (job->redone && !with_liars)
        return "rows that were durable were computed again";
    if (job->state != PG_JOB_DONE || job->report->rows_done != rows || job->accepted != job->tasks)
        return job->report && job->report->reason ? "the job failed" : "the job did not end";
    PG_EACH (convict, job->report->verdict.convicts)
        if (!pg_id_equal(&convict->id, pg_sim_id(swarm->hosts[1])) &&
            !pg_id_equal(&convict->id, pg_sim_id(swarm->hosts[2])))
            return "an honest peer was convicted";
    for (size_t i = 0; i <= DONORS; i++)
        if (pg_sim_logs_held(swarm->hosts[i]))
            return "a log was left behind";
    return NULL;
}

/* NULL if all went well. Each donor's line has a delay of its own, and some lose packets. */
static const char *run_seed(uint64_t seed, struct pg_report *sum)
{
    struct swarm *swarm = swarm_new(0, 0.01 * (double)(seed % 3));
    swarm_add(swarm, (struct pg_sim_host_config){.speed = with_liars ? 2 : 0});
    swarm_run(swarm, MINUTE);
    swarm->rng = pg_rng_seeded(seed);
    for (size_t i = 0; i < DONORS; i++)
        swarm_add(swarm, (struct pg_sim_host_config){
                             .speed = 0.5 + (double)pg_rng_below(&swarm->rng, 4),
                             .latency = (pg_time)(1 + pg_rng_below(&swarm->rng, 100)) * PG_MS,
                             .conduct.malice.lying = with_liars && i < 2});
    struct pg_sim_job_config config = {.rows = 4000,
                                       .row_bytes = seed % 2 ? 8 : 2000,
                                       .row_cost = 0.15,
                                       .task_rows = seed % 5 * 100,
                                       .whole = seed % 7 ? 0 : 2 * MIB,
                                       .deputies = true};
    const struct pg_terms terms = terms_for(seed, &config);
    config.terms = &terms;
    const struct pg_sim_outcome *job = pg_sim_submit(swarm->hosts[0], &config);
    swarm_run(swarm, (pg_time)pg_rng_below(&swarm->rng, 10 * PG_SECOND));
    for (int fault = 0; fault < FAULTS; fault++) {
        const pg_time wait = (pg_time)pg_rng_below(&swarm->rng, 12 * PG_SECOND);
        swarm_run(swarm, wait >> pg_rng_below(&swarm->rng, 6));
        cause_fault(swarm);
    }
    heal(swarm);
    const char *verdict;
    for (int minutes = 0;
         (verdict = judge(swarm, job, config.rows)) && minutes < (with_liars ? 40 : 15); minutes++)
        swarm_run(swarm, MINUTE);
    if (!verdict) {
        sum->checkpoints += job->report->checkpoints;
        sum->backups_started += job->report->backups_started;
        sum->rows_resumed += job->report->rows_resumed > 0;
        sum->rows_from_deputies += job->report->rows_from_deputies > 0;
    }
    swarm_free(swarm);
    return verdict;
}

/* Returns whether it ran the usual seeds. */
static bool run_campaign(uint64_t usual, struct pg_report *sum)
{
    const char *range = getenv("PEERGRID_SEEDS");
    char *colon = NULL;
    const uint64_t first = range ? strtoull(range, &colon, 10) : 1;
    const uint64_t last = !range ? usual : *colon ? strtoull(colon + 1, NULL, 10) : first;
    unsigned failures = 0;
    sabotage = SOUND;
    for (uint64_t seed = first; seed <= last; seed++) {
        const char *verdict = run_seed(seed, sum);
        if (verdict)
            printf("seed %" PRIu64 ": %s\n", seed, verdict);
        failures += verdict != NULL;
    }
    printf("%u failed; %" PRIu64 " resumed from a log, and %" PRIu64 " had rows from a deputy\n",
           failures, sum->rows_resumed, sum->rows_from_deputies);
    assert_int_equal(failures, 0);
    return !range;
}

TEST(every_row_is_merged_once_nothing_durable_is_lost_and_the_job_ends_when_the_faults_do)
{
    struct pg_report sum = {0};
    if (!run_campaign(SEEDS, &sum))
        return;
    assert_true(sum.checkpoints > 50 * SEEDS && sum.backups_started > SEEDS / 4);
    assert_true(sum.rows_resumed > SEEDS / 2 && sum.rows_from_deputies > SEEDS / 4);
}

TEST(no_fault_lets_a_lie_through_or_convicts_an_honest_peer)
{
    struct pg_report sum = {0};
    with_liars = true;
    const bool usual = run_campaign(SEEDS_WITH_LIARS, &sum);
    with_liars = false;
    assert_true(!usual || sum.rows_from_deputies > SEEDS_WITH_LIARS / 8);
}

static const char *first_verdict(void)
{
    const char *verdict = NULL;
    for (uint64_t seed = 1; seed <= 20 && !verdict; seed++)
        verdict = run_seed(seed, &(struct pg_report){0});
    return verdict ? verdict : "";
}

TEST(a_failover_that_loses_a_row_is_caught)
{
    sabotage = LOSES_A_ROW;
    assert_string_equal(first_verdict(), "the job did not end");
}

TEST(a_restart_that_ignores_a_logged_result_is_caught)
{
    sabotage = IGNORES_THE_LOG;
    assert_string_equal(first_verdict(), "rows that were durable were computed again");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            every_row_is_merged_once_nothing_durable_is_lost_and_the_job_ends_when_the_faults_do),
        cmocka_unit_test(no_fault_lets_a_lie_through_or_convicts_an_honest_peer),
        cmocka_unit_test(a_failover_that_loses_a_row_is_caught),
        cmocka_unit_test(a_restart_that_ignores_a_logged_result_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
