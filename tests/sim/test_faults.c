/* Seeded faults among a job's donors, on the model network, where small messages overtake large
 * ones. The emulator sees a row that is merged twice or from the wrong input. */
#include "swarm.h"

enum { DONORS = 6, FAULTS = 40, SEEDS = 200 };

static void cause_fault(struct swarm *swarm)
{
    struct pg_sim_host *host = swarm->hosts[1 + pg_rng_below(&swarm->rng, DONORS)];
    const uint64_t kind = pg_rng_below(&swarm->rng, 6);
    const pg_time now = pg_sim_now(swarm->sim);
    if (!pg_sim_node(host))
        pg_sim_start(host, 0);
    else if (kind < 2)
        pg_sim_set_side(host, (unsigned)kind);
    else if (kind == 2)
        pg_sim_offer(host, now, now + 1 + (pg_time)pg_rng_below(&swarm->rng, 10 * PG_SECOND));
    else
        pg_sim_stop(host, (enum pg_sim_stop)(kind - 3));
}

static void heal(struct swarm *swarm)
{
    for (size_t i = 1; i <= DONORS; i++) {
        pg_sim_set_side(swarm->hosts[i], 0);
        pg_sim_offer(swarm->hosts[i], 0, 1000 * HOUR);
        if (!pg_sim_node(swarm->hosts[i]))
            pg_sim_start(swarm->hosts[i], 0);
    }
}

static void run_seed(uint64_t seed, struct pg_report *sum)
{
    struct swarm *swarm = swarm_new(1, 0.01 * (double)(seed % 3));
    swarm->rng = pg_rng_seeded(seed);
    for (size_t i = 0; i < DONORS; i++)
        swarm_add(swarm, (struct pg_sim_host_config){
                             .speed = 0.5 + (double)pg_rng_below(&swarm->rng, 4),
                             .latency = (pg_time)(1 + pg_rng_below(&swarm->rng, 100)) * PG_MS});
    const struct pg_sim_job_config config = {.rows = 4000,
                                             .row_bytes = seed % 2 ? 8 : 2000,
                                             .row_cost = 0.15,
                                             .task_rows = seed % 5 * 100};
    const struct pg_sim_outcome *job = pg_sim_submit(swarm->hosts[0], &config);
    for (int fault = 0; fault < FAULTS; fault++) {
        const pg_time wait = (pg_time)pg_rng_below(&swarm->rng, 8 * PG_SECOND);
        swarm_run(swarm, wait >> pg_rng_below(&swarm->rng, 6));
        cause_fault(swarm);
    }
    heal(swarm);
    swarm_run(swarm, 5 * MINUTE);
    if (job->state != PG_JOB_DONE || job->wrong || job->accepted != job->tasks)
        fail_msg("with the seed %d, the job did not end rightly", (int)seed);
    sum->checkpoints += job->report->checkpoints;
    sum->backups_started += job->report->backups_started;
    swarm_free(swarm);
}

TEST(every_row_is_merged_once_and_the_job_ends_when_the_faults_do)
{
    struct pg_report sum = {0};
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        run_seed(seed, &sum);
    assert_true(sum.checkpoints > 100 * SEEDS && sum.backups_started > SEEDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_merged_once_and_the_job_ends_when_the_faults_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
