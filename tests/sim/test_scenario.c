#include <stdio.h>

#include "sim/scenario.h"
#include "support/test.h"

static bool read_text(const char *text, struct pg_scenario *scenario, struct pg_error *error)
{
    char *dir = pg_test_make_dir(), *path = pg_format("%s/s.xml", dir);
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    *scenario = pg_scenario_defaults();
    const bool read = pg_scenario_read(scenario, path, error);
    free(path);
    pg_test_remove_dir(dir);
    return read && pg_scenario_complete(scenario, error);
}

TEST(attributes_are_keys_with_units_and_the_rest_have_defaults)
{
    struct pg_scenario scenario;
    struct pg_error error;
    assert_ok(read_text("<?xml version='1.0'?><!-- why -->\n"
                        "<scenario version='1' hosts='7' duration='1.5h' settle='30'>\n"
                        "  <network latency_max='250ms' upload='1.5K' loss='1e-3'/> <!-- why -->\n"
                        "  <job rows='1000000000000' task_rows='1000000' whole='2G'/>\n"
                        "</scenario>\n",
                        &scenario, &error),
              &error);
    assert_int_equal(scenario.hosts, 7);
    assert_int_equal(scenario.duration, 5400 * PG_SECOND);
    assert_int_equal(scenario.settle, 30 * PG_SECOND);
    assert_int_equal(scenario.network.latency_max, 250 * PG_MS);
    assert_int_equal(scenario.network.upload, 1536);
    assert_true(scenario.network.loss == 0.001);
    assert_int_equal(scenario.job.config.rows, 1000000000000);
    assert_int_equal(scenario.job.config.whole, UINT64_C(2) << 30);
    assert_int_equal(scenario.max_connections, PG_DEFAULT_CONNECTIONS);

    assert_ok(pg_scenario_set(&scenario, "network.upload", "3M", &error), &error);
    assert_int_equal(scenario.network.upload, 3 << 20);
    pg_scenario_free(&scenario);
}

TEST(a_fault_is_named_with_its_line)
{
    static const char *const CASES[][2] = {
        {"", "s.xml:1: there is no <scenario>"},
        {"<job/>", "s.xml:1: the outermost element must be <scenario>"},
        {"<scenario>\n<netwrok/></scenario>", "s.xml:2: unknown element <netwrok>; a scenario may"},
        {"<scenario>\n\n<churn rate='1'/></scenario>", "s.xml:3: unknown key 'churn.rate'; use"},
        {"<scenario host='1'/>", "s.xml:1: unknown key 'host'; use one of seed, hosts"},
        {"<scenario job.rows='1'/>", "unknown attribute 'job.rows'"},
        {"<scenario xml:lang='en'/>", "unknown attribute 'xml:lang'"},
        {"<scenario xmlns='urn:a'/>", "<scenario> is in a namespace"},
        {"<scenario version='2'/>", "scenarios of version 1, not '2'"},
        {"<scenario><job/>\n<job/></scenario>", "s.xml:2: there are two <job> elements"},
        {"<scenario><job><churn/></job></scenario>", "<churn> must be directly inside"},
        {"<scenario>hosts=5</scenario>", "s.xml:1: stray text"},
        {"<scenario><![CDATA[5]]></scenario>", "s.xml:1: stray text"},
        {"<scenario>\n<job></scenario>", "s.xml:2: malformed XML"},
        {"<scenario>", "malformed XML"},
        {"<scenario hosts='&many;'/>", "malformed XML"},
        {"<!DOCTYPE scenario [<!ENTITY n '5'>]><scenario hosts='&n;'/>", "may not have a DOCTYPE"},
        {"<scenario hosts='0'/>", "hosts cannot be '0': give a whole number from 1"},
        {"<scenario hosts='1.5'/>", "hosts cannot be '1.5'"},
        {"<scenario seed='9007199254740993'/>", "seed cannot be"},
        {"<scenario duration=''/>", "duration cannot be ''"},
        {"<scenario duration='-1h'/>", "duration cannot be '-1h'"},
        {"<scenario duration='1M'/>", "like 250ms"},
        {"<scenario><network loss='NaN'/></scenario>", "network.loss cannot be 'NaN'"},
        {"<scenario><routers cone='.6' symmetric='.6'/></scenario>", "add up to more than 1"},
        {"<scenario><network latency_min='1s'/></scenario>", "is above network.latency_max"},
        {"<scenario><lookups count='1' start='1h'/></scenario>", "not within the duration"},
        {"<scenario policy='fair'/>", "policy cannot be 'fair'"},
        {"<scenario days='-1'/>", "days cannot be '-1'"},
        {"<scenario><application name='a' start='2h'/></scenario>", "a: its start is not within"},
        {"<scenario><devices weight='uniform(1,2)'/></scenario>", "weight must be one number"},
        {"<scenario><group/></scenario>", "<group> needs a name"},
        {"<scenario><group name='a.b'/></scenario>", "<group> needs a name"},
        {"<scenario><group name='a'/>\n<group name='a'/></scenario>", "s.xml:2: two <group>"},
        {"<scenario><group rows='1' name='a'/></scenario>", "unknown key 'group.a.rows'"},
        {"<scenario><devices speed='uniform(2,1)'/></scenario>", "devices.speed cannot be"},
        {"<scenario><application name='a' require='x'/></scenario>", "write vendor=TEXT"},
        {"<scenario><group name='a' trace='no.csv'/></scenario>", "cannot open the trace"},
    };
    for (size_t i = 0; i < PG_COUNT(CASES); i++) {
        struct pg_scenario scenario;
        struct pg_error error;
        assert_false(read_text(CASES[i][0], &scenario, &error));
        assert_int_equal(error.status, PG_BAD_INPUT);
        assert_contains(error.text, CASES[i][1]);
        pg_scenario_free(&scenario);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributes_are_keys_with_units_and_the_rest_have_defaults),
        cmocka_unit_test(a_fault_is_named_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
