/* The shipped scenarios, with fewer hosts. */
#include "sim/study.h"
#include "support/test.h"

/* The settings are keys and values in turn. */
#define STUDY(name, ...) study(name, (const char *const[]){__VA_ARGS__, NULL})

/* Its arrays are gone. The tally of all has the first job's state and time. */
static struct pg_findings study(const char *name, const char *const *settings)
{
    struct pg_scenario scenario = pg_scenario_defaults();
    struct pg_error error;
    char *path = pg_format("%s/%s.xml", PG_SCENARIO_DIR, name);
    assert_ok(pg_scenario_read(&scenario, path, &error), &error);
    free(path);
    for (; *settings; settings += 2)
        assert_ok(pg_scenario_set(&scenario, settings[0], settings[1], &error), &error);
    assert_ok(pg_scenario_complete(&scenario, &error), &error);
    struct pg_findings findings = pg_study(&scenario);
    const struct pg_tally first =
        findings.tallies.jobs.count ? findings.tallies.jobs.items[0] : findings.tallies.all;
    pg_findings_free(&findings);
    pg_scenario_free(&scenario);
    findings.tallies.all.state = first.state;
    findings.tallies.all.seconds = first.seconds;
    return findings;
}

static void assert_lookups_are_correct(const struct pg_findings *findings)
{
    assert_true(findings->lookups >= 1000);
    assert_in_range(findings->lookups_correct, (findings->lookups * 995 + 999) / 1000,
                    findings->lookups);
    assert_true(findings->lookup_rounds_mean >= 1 && findings->lookup_rounds_mean <= 5);
}

TEST(lookups_are_correct_while_hosts_are_replaced)
{
    const struct pg_findings findings = STUDY("overlay", "hosts", "200", "join", "1m", "settle",
                                              "0", "idle", "0", "lookups.count", "1000");
    assert_in_range(findings.census.replaced, 10, 30);
    assert_lookups_are_correct(&findings);
}

TEST(lookups_are_wrong_during_a_partition)
{
    const struct pg_findings findings = STUDY("partition", "hosts", "50", "duration", "20m",
                                              "lookups.start", "10m", "lookups.count", "200");
    assert_in_range(findings.lookups_correct, 60, 140);
}

TEST(a_partition_of_hours_merges_by_itself)
{
    const struct pg_findings findings = STUDY("partition", "hosts", "50");
    assert_lookups_are_correct(&findings);
}

/* log 125 is 3/2 of log 25. */
TEST(idle_traffic_grows_no_faster_than_the_logarithm)
{
    const char *const hosts[] = {"25", "125"};
    double rates[2];
    for (size_t i = 0; i < 2; i++)
        rates[i] = STUDY("overlay", "hosts", hosts[i], "settle", "20m", "idle", "30m", "duration",
                         "0", "lookups.count", "0")
                       .idle_rate;
    assert_true(rates[0] > 0);
    assert_true(rates[1] <= rates[0] * 3 / 2);
}

static struct pg_findings homes_with(const char *key, const char *value)
{
    return STUDY("homes", "hosts", "20", "duration", "15m", "job.row_cost", "0.002", key, value);
}

TEST(the_seed_decides_the_run_and_clocks_do_not)
{
    const struct pg_findings first = homes_with("seed", "1");
    const size_t size = sizeof first.totals.digest;
    assert_int_equal(first.tallies.all.state, PG_JOB_DONE);
    assert_int_equal(first.tallies.all.accepted, first.tallies.all.tasks);
    assert_int_equal(first.tallies.all.wrong, 0);

    const struct pg_findings again = homes_with("seed", "1"), other = homes_with("seed", "2");
    assert_memory_equal(first.totals.digest, again.totals.digest, size);
    assert_memory_not_equal(first.totals.digest, other.totals.digest, size);

    /* The others had clocks up to a day apart. */
    const struct pg_findings in_step = homes_with("clock_skew", "0");
    assert_memory_equal(first.totals.digest, in_step.totals.digest, size);
}

TEST(peers_a_hundredfold_apart_finish_within_a_tenth_of_the_ideal)
{
    const struct pg_findings findings =
        STUDY("spread", "hosts", "60", "application.long.rows", "200000000",
              "application.long.row_cost", "0.002", "join", "1m", "settle", "1m");
    const struct pg_tally *job = &findings.tallies.all;
    assert_int_equal(job->state, PG_JOB_DONE);
    assert_int_equal(findings.ending, PG_ENDED_WITH_JOBS);
    assert_near(job->seconds / (job->work / findings.census.speed), 1.05, 0.05);
}

/* The reference is the mean of 200 runs with 200 hosts. These have few tasks, so they stray. */
TEST(grouping_wastes_less_than_eager_scheduling_in_all_four_cases)
{
    static const double REFERENCE[][2] = {{0.12, 0.30}, {0.27, 0.43}, {0.12, 0.53}, {0.34, 0.68}};
    static const char *const POLICIES[] = {"grouped", "eager"};
    for (size_t i = 0; i < PG_COUNT(REFERENCE); i++) {
        char *name = pg_format("groups-%zu", i + 1);
        double wasted[2];
        for (size_t j = 0; j < 2; j++) {
            wasted[j] = STUDY(name, "policy", POLICIES[j], "hosts", "40", "pace", "10")
                            .tallies.all.figures.wasted;
            assert_near(wasted[j], REFERENCE[i][j], 0.15);
        }
        assert_true(wasted[0] < wasted[1]);
        free(name);
    }
}

TEST(checkpoints_at_least_double_what_the_fourth_case_completes)
{
    const uint64_t without = STUDY("groups-4", "hosts", "40").tallies.all.accepted;
    const uint64_t with = STUDY("groups-4", "hosts", "40", "checkpoints", "1").tallies.all.accepted;
    assert_true(without > 0 && with >= 2 * without);
}

TEST(naive_bayes_ranks_deliveries_better_than_the_rating)
{
    const struct pg_figures figures =
        STUDY("reliability", "hosts", "20", "devices.speed", "loguniform(1,2)").tallies.all.figures;
    assert_true(figures.auc_bayes > figures.auc_rating + 0.03);
}

TEST(the_volunteer_project_has_the_rates_of_its_host_model)
{
    const struct pg_findings findings = STUDY("emboinc", "hosts", "100");
    const struct pg_tally *all = &findings.tallies.all;
    assert_near((double)all->accepted / (100 * 32), 1, 0.15);
    assert_near((double)all->wrong / (double)all->accepted, 0.01, 0.005);
    assert_near((double)all->figures.errors / (double)all->accepted, 0.02, 0.008);
    assert_in_range(findings.census.owners, 20, 60);
}

TEST(a_run_stops_once_its_throughput_has_converged)
{
    const struct pg_findings findings =
        STUDY("emboinc", "hosts", "20", "days", "200", "converge", "0.02");
    assert_int_equal(findings.ending, PG_ENDED_CONVERGED);
    assert_in_range(findings.simulated / PG_SECOND / 86400, 12, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lookups_are_correct_while_hosts_are_replaced),
        cmocka_unit_test(lookups_are_wrong_during_a_partition),
        cmocka_unit_test(a_partition_of_hours_merges_by_itself),
        cmocka_unit_test(idle_traffic_grows_no_faster_than_the_logarithm),
        cmocka_unit_test(the_seed_decides_the_run_and_clocks_do_not),
        cmocka_unit_test(peers_a_hundredfold_apart_finish_within_a_tenth_of_the_ideal),
        cmocka_unit_test(grouping_wastes_less_than_eager_scheduling_in_all_four_cases),
        cmocka_unit_test(checkpoints_at_least_double_what_the_fourth_case_completes),
        cmocka_unit_test(naive_bayes_ranks_deliveries_better_than_the_rating),
        cmocka_unit_test(the_volunteer_project_has_the_rates_of_its_host_model),
        cmocka_unit_test(a_run_stops_once_its_throughput_has_converged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
