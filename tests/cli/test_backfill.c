/* What back-fill decides, from what Slurm's commands print. */
#include "support/test.h"

#include "base/buf.h"
#include "cli/backfill/decide.h"
#include "cli/backfill/slurm_text.h"

enum { ANY = 1000, NOW = 5000 };

/* Two partitions share a and b; c has a partition to itself. */
#define HELD_NODES                                                                                 \
    "a|main*|up|allocated|gpu:1\na|long|up|allocated|gpu:1\n"                                      \
    "b|main*|up|allocated|gpu:1\nb|long|up|allocated|gpu:1\nc|other|up|allocated|gpu:1\n"
#define HELD_JOBS "1|RUNNING|a\n2|RUNNING|b\n3|RUNNING|c\n"

static void read_pending(char *text, struct pg_cluster *cluster)
{
    pg_slurm_read_pending(text, NOW, cluster);
}

static void read_with(void (*reader)(char *, struct pg_cluster *), const char *text,
                      struct pg_cluster *cluster)
{
    char *copy = pg_strdup(text);
    reader(copy, cluster);
    free(copy);
}

/* `wanted` has "-ID" for a withdrawal, "+NODE" for a start, and "?" if it would look again. */
static void check(const char *nodes, const char *own, const char *pending, size_t max_nodes,
                  const char *wanted)
{
    struct pg_cluster cluster = {0};
    read_with(pg_slurm_read_nodes, nodes, &cluster);
    read_with(pg_slurm_read_own, own, &cluster);
    read_with(read_pending, pending, &cluster);
    struct pg_decision decision = pg_backfill_decide(&cluster, max_nodes);
    struct pg_buf text = {0};
    PG_EACH (each, decision.withdraw)
        pg_buf_printf(&text, "-%s", each->job->id);
    PG_EACH (node, decision.start)
        pg_buf_printf(&text, "+%s", (*node)->name);
    pg_buf_add_text(&text, decision.unsure ? "?" : "");
    assert_string_equal(pg_buf_text(&text), wanted);
    pg_buf_free(&text);
    pg_decision_free(&decision);
    pg_cluster_free(&cluster);
}

TEST(only_plainly_idle_nodes_of_the_default_partition_are_taken)
{
    check("a|main*|up|idle|(null)\nb|main*|up|idle~|(null)\nc|main*|up|idle*|(null)\n"
          "d|main*|up|mixed|(null)\ne|main*|up|planned|(null)\nf|main*|down|idle|(null)\n"
          "g|other|up|idle|(null)\nWelcome to the cluster\n../h|main*|up|idle|(null)\n",
          "", "", ANY, "+a");
}

TEST(nodes_with_most_gpus_come_first)
{
    const char *nodes = "none|p*|up|idle|mps:100\n"
                        "one|p*|up|idle|gpu\n"
                        "five|p*|up|idle|gpu:a100:3(S:0,1),gpu:v100:2(S:0),mps:400\n"
                        "four|p*|up|idle|gpu:4\n";
    check(nodes, "", "", ANY, "+five+four+one+none");
    check(nodes, "", "", 2, "+five+four");
    check(nodes, "7|PENDING|five\n", "", 2, "+four");
}

TEST(a_waiting_job_gets_the_nodes_of_its_partitions_and_no_others)
{
    check(HELD_NODES, HELD_JOBS, "9|main|Resources|||x\n", ANY, "-1-2");
    check(HELD_NODES, HELD_JOBS, "9_[1-5%2]|long|Priority|||x\n", ANY, "-1-2");
    check(HELD_NODES, HELD_JOBS, "9|gone,other|Resources|||x\n", ANY, "-3");
    check(HELD_NODES, HELD_JOBS, "9|other|Nodes required for job are DOWN, DRAINED|||x\n", ANY,
          "-3");
    check(HELD_NODES, HELD_JOBS, "9|gone|Resources|||x\n", ANY, "");
}

TEST(a_job_that_free_nodes_would_not_help_changes_nothing)
{
    const char *pending =
        "4|main|JobHeldUser|||x\n5|main|Dependency|||x\n6|main|BeginTime|||x\n"
        "7|main|PartitionNodeLimit|||x\n8|main|QOSMaxJobsPerUserLimit|||Resources\n";
    check(HELD_NODES "d|main*|up|idle|\n", HELD_JOBS, pending, ANY, "+d");
}

TEST(a_new_job_that_is_not_due_is_known_whatever_its_reason)
{
    check(HELD_NODES, HELD_JOBS, "9|main|Resources|afterok:5(unfulfilled)|N/A|x\n", ANY, "");
    check(HELD_NODES, HELD_JOBS, "9|main|Resources|(null)|5001|x\n", ANY, "");
    check(HELD_NODES, HELD_JOBS, "9|main|Resources|(null)|5000|x\n", ANY, "-1-2");
}

TEST(back_fills_do_not_make_way_for_each_other)
{
    check(HELD_NODES, HELD_JOBS, "9|main|Resources|||peergrid-backfill\n", ANY, "");
}

TEST(a_job_that_is_not_yet_judged_stops_starts_and_calls_for_another_look)
{
    check(HELD_NODES "d|main*|up|idle|\n", HELD_JOBS, "9|main|None|||x\n", ANY, "?");
    check(HELD_NODES, HELD_JOBS, "8|main|None|||x\n9|long|Resources|||x\n", ANY, "-1-2");
}

TEST(nodes_that_were_given_back_are_not_taken_again_while_the_job_waits)
{
    check("a|main*|up|idle|\na|long|up|idle|\n", "", "9|long|Resources|||x\n", ANY, "");
}

TEST(pending_jobs_go_first_and_leaving_ones_are_left_alone)
{
    const char *nodes = "a|p*|up|allocated|\nb|p*|up|idle|\nc|p*|up|completing|\n";
    const char *own = "1|RUNNING|a\n2|PENDING|b\n3|COMPLETING|c\n";
    check(nodes, own, "", ANY, "");
    check(nodes, own, "9|p|Resources|||x\n", ANY, "-2-1");
    check(nodes, own, "", 1, "-2");
    check(nodes, own, "", 0, "-2-1");
}

TEST(a_pending_job_whose_node_another_has_taken_is_withdrawn)
{
    check("a|p*|up|mixed|\n", "1|PENDING|a\n", "", ANY, "-1");
    check("a|p*|up|allocated|\n", "1|CONFIGURING|a\n", "", ANY, "");
}

TEST(a_large_cluster_is_taken_a_few_nodes_at_a_look_and_resting_ones_are_passed_over)
{
    struct pg_cluster cluster = {0};
    for (int i = 0; i < PG_BACKFILL_STARTS_MAX + 1; i++)
        PG_PUSH(cluster.nodes,
                (struct pg_cluster_node){.name = {(char)('a' + i)}, .idle = true, .usable = true});
    struct pg_decision decision = pg_backfill_decide(&cluster, ANY);
    assert_int_equal(decision.start.count, PG_BACKFILL_STARTS_MAX);
    assert_true(decision.more);
    pg_decision_free(&decision);

    cluster.nodes.items[0].resting = true;
    decision = pg_backfill_decide(&cluster, ANY);
    assert_string_equal(decision.start.items[0]->name, "b");
    assert_false(decision.more);
    pg_decision_free(&decision);
    pg_cluster_free(&cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_plainly_idle_nodes_of_the_default_partition_are_taken),
        cmocka_unit_test(nodes_with_most_gpus_come_first),
        cmocka_unit_test(a_waiting_job_gets_the_nodes_of_its_partitions_and_no_others),
        cmocka_unit_test(a_job_that_free_nodes_would_not_help_changes_nothing),
        cmocka_unit_test(a_new_job_that_is_not_due_is_known_whatever_its_reason),
        cmocka_unit_test(back_fills_do_not_make_way_for_each_other),
        cmocka_unit_test(a_job_that_is_not_yet_judged_stops_starts_and_calls_for_another_look),
        cmocka_unit_test(nodes_that_were_given_back_are_not_taken_again_while_the_job_waits),
        cmocka_unit_test(pending_jobs_go_first_and_leaving_ones_are_left_alone),
        cmocka_unit_test(a_pending_job_whose_node_another_has_taken_is_withdrawn),
        cmocka_unit_test(
            a_large_cluster_is_taken_a_few_nodes_at_a_look_and_resting_ones_are_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
