/* A trace of made-up observations, whose speeds and costs are known. */
#include <stdio.h>

#include "sim/study.h"
#include "sim/trace.h"
#include "support/test.h"

enum { TASKS = 60, TASK_ROWS = 100 };

/* Peer 1 takes 5 s over a task, and peer 2 takes 20 s. Each gets its next when it is done. */
static void observe(struct pg_observation *seen)
{
    pg_time free_at[2] = {0};
    for (size_t i = 0; i < TASKS; i++) {
        const size_t peer = i % 5 == 0;
        const pg_time on_device = (peer ? 20 : 5) * PG_SECOND, sent_at = free_at[peer];
        free_at[peer] += on_device + 10 * PG_MS;
        seen[i] = (struct pg_observation){.peer = {{(uint8_t)(peer + 1)}},
                                          .rows = TASK_ROWS,
                                          .bytes_in = 800,
                                          .bytes_out = 400,
                                          .chunk_rows = TASK_ROWS,
                                          .fixed = true,
                                          .sent_at = sent_at,
                                          .received_at = free_at[peer],
                                          .accepted_at = free_at[peer],
                                          .on_device = on_device,
                                          .round_trip = 0.01};
    }
}

static void export_to(const char *dir)
{
    struct pg_observation seen[TASKS];
    struct pg_buf texts[PG_TRACE_FILES] = {0};
    observe(seen);
    pg_trace_export(seen, TASKS, texts);
    for (size_t i = 0; i < PG_TRACE_FILES; i++) {
        char *path = pg_format("%s/%s", dir, PG_TRACE_NAMES[i]);
        FILE *file = fopen(path, "we");
        assert_non_null(file);
        fputs(pg_buf_text(&texts[i]), file);
        fclose(file);
        free(path);
        pg_buf_free(&texts[i]);
    }
}

TEST(a_replay_has_the_speeds_and_latencies_that_were_seen)
{
    char *dir = pg_test_make_dir(), *path = pg_format("%s/%s", dir, PG_TRACE_NAMES[0]);
    struct pg_scenario scenario = pg_scenario_defaults();
    struct pg_error error;
    export_to(dir);
    assert_ok(pg_scenario_read(&scenario, path, &error) && pg_scenario_complete(&scenario, &error),
              &error);
    struct pg_findings findings = pg_study(&scenario);
    const struct pg_figures *figures = &findings.tallies.all.figures;
    assert_int_equal(figures->accepted, TASKS);
    assert_near(figures->throughput, 0.25, 0.01);
    assert_near(figures->latencies[PG_LATENCY_IN_PROGRESS].median, 5.01, 0.002);
    assert_near(figures->latencies[PG_LATENCY_EXECUTION].p95, 20, 0.001);
    pg_findings_free(&findings);
    pg_scenario_free(&scenario);
    free(path);
    pg_test_remove_dir(dir);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_has_the_speeds_and_latencies_that_were_seen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
