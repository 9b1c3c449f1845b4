/* The shipped scenarios, with fewer hosts. */
#include "sim/study.h"
#include "support/test.h"

/* The settings are keys and values in turn. */
#define STUDY(name, ...) study(name, (const char *const[]){__VA_ARGS__, NULL})

static struct pg_findings study(const char *name, const char *const *settings)
{
    struct pg_scenario scenario = pg_scenario_defaults();
    struct pg_error error;
    char *path = pg_format("%s/%s.xml", PG_SCENARIO_DIR, name);
    assert_ok(pg_scenario_read(&scenario, path, &error), &error);
    free(path);
    for (; *settings; settings += 2)
        assert_ok(pg_scenario_set(&scenario, settings[0], settings[1], &error), &error);
    assert_ok(pg_scenario_check(&scenario, &error), &error);
    return pg_study(&scenario);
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
    assert_in_range(findings.replaced, 10, 30);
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
    assert_int_equal(first.job.state, PG_JOB_DONE);
    assert_int_equal(first.job.accepted, first.job.tasks);
    assert_int_equal(first.job.wrong, 0);

    const struct pg_findings again = homes_with("seed", "1"), other = homes_with("seed", "2");
    assert_memory_equal(first.totals.digest, again.totals.digest, size);
    assert_memory_not_equal(first.totals.digest, other.totals.digest, size);

    /* The others had clocks up to a day apart. */
    const struct pg_findings in_step = homes_with("clock_skew", "0");
    assert_memory_equal(first.totals.digest, in_step.totals.digest, size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lookups_are_correct_while_hosts_are_replaced),
        cmocka_unit_test(lookups_are_wrong_during_a_partition),
        cmocka_unit_test(a_partition_of_hours_merges_by_itself),
        cmocka_unit_test(idle_traffic_grows_no_faster_than_the_logarithm),
        cmocka_unit_test(the_seed_decides_the_run_and_clocks_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
