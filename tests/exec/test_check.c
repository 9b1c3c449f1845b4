/* The split check, and the guards round real tasks. One kernel holds every mistake, since each
 * compilation takes a second. */
#include "exec/rig.h"

enum { ROWS = 200000, BINS = 4 };
enum { X, KEY, TABLE, Y, COUNT, TOTAL, MOST };

#define MISTAKES(CASE)                                                                             \
    CASE(SOUND, "y[i] = x[i] + table[key[i]]; atomic_add(&total[key[i]], 2); atomic_max(most, i)") \
    CASE(PREVIOUS, "y[i] = i ? x[i - 1] : 0")                                                      \
    CASE(UNGUARDED, "y[i] = x[i - 1]")                                                             \
    CASE(THIRD_NEXT, "y[i] = i + 3 < n ? x[i + 3] : 0")                                            \
    CASE(FIRST, "y[i] = x[i] - x[0]")                                                              \
    CASE(HIGHER, "y[i] = i + 1 < n ? fmax(x[i + 1], 1e6f) : 0")                                    \
    CASE(LOWER, "y[i] = i && x[i - 1] < -5")                                                       \
    CASE(SAME_KEY, "count[i] = i && key[i - 1] * 2 == key[i] * 2")                                 \
    CASE(FOURTH, "y[i] = i % 4 == 3 ? x[i - 1] : 0")                                               \
    CASE(INDEX, "y[i] = i ? table[key[i - 1] / 1000] : 0")                                         \
    CASE(HISTOGRAM, "atomic_inc(&count[key[i]])")                                                  \
    CASE(WRITE_FIRST, "y[0] = x[i]")                                                               \
    CASE(WRITE_NEXT, "if (i + 1 < n) y[i + 1] = 0")                                                \
    CASE(RUNNING_SUM, "count[i] = key[i] + (i ? count[i - 1] : 0)")                                \
    CASE(PAST_BINS, "atomic_inc(&total[key[i] + 1])")                                              \
    CASE(PAST_TABLE, "y[i] = table[key[i] + 1000000]")                                             \
    CASE(WRONG_OPERATION, "atomic_max(total, 1 + key[i])")                                         \
    CASE(TICKET, "count[i] = atomic_inc(total)")                                                   \
    CASE(WRITE_CONST, "*(global volatile float *)&x[i] = 1")

#define AS_NAME(name, code) name,
#define AS_CODE(name, code) "if (mistake-- == 0) { " code "; }\n"
enum mistake { MISTAKES(AS_NAME) };

static const char KERNEL[] =
    "kernel void k(global const float *x, global const int *key, global const float *table,\n"
    "    global float *y, global int *count, global int *total, global int *most, long mistake) {\n"
    "long i = get_global_id(0), n = get_global_size(0);\n" MISTAKES(AS_CODE) "}";

static struct rig_job job_with(enum mistake mistake, uint64_t halo)
{
    struct rig_job job = {.launch.rows = ROWS};
    float *x = rig_add(&job, PG_ROLE_IN, PG_FLOAT, 1, 1);
    int *key = rig_add(&job, PG_ROLE_IN, PG_INT, 1, 1);
    rig_add(&job, PG_ROLE_WHOLE, PG_FLOAT, 1, BINS);
    rig_add(&job, PG_ROLE_OUT, PG_FLOAT, 1, 1);
    rig_add(&job, PG_ROLE_OUT, PG_INT, 1, 1);
    rig_add(&job, PG_ROLE_REDUCE, PG_INT, 1, BINS);
    rig_add(&job, PG_ROLE_REDUCE, PG_INT, 1, 1);
    rig_add_long(&job, mistake);
    job.launch.args[X].halo = halo;
    job.launch.args[MOST].reduce = PG_MAXIMUM;
    for (int i = 0; i < ROWS; i++) {
        x[i] = (float)(i % 100);
        key[i] = mistake == SAME_KEY ? 2 * i : i % BINS;
    }
    return job;
}

static void expect(enum mistake mistake, uint64_t halo, uint64_t first, uint64_t end, bool check,
                   enum pg_fault fault, const char *part)
{
    struct pg_worker *worker = rig_build(KERNEL, "", NULL);
    struct rig_job job = job_with(mistake, halo);
    assert_fault(check ? rig_check(worker, &job, first, end, 1) : rig_run(worker, &job, first, end),
                 fault, part);
    rig_free(&job);
    pg_worker_stop(worker);
}

/* By a check of the table's first rows. */
static void expect_caught(enum mistake mistake, uint64_t halo, const char *part)
{
    expect(mistake, halo, 0, 32, true, PG_FAULT_SPLIT, part);
}

static void expect_passed(enum mistake mistake, uint64_t halo)
{
    expect(mistake, halo, 0, 32, true, PG_FAULT_NONE, "");
    expect(mistake, halo, ROWS - 32, ROWS, true, PG_FAULT_NONE, "");
    expect(mistake, halo, 5000, 5001, true, PG_FAULT_NONE, "");
}

TEST(a_kernel_that_keeps_its_rules_passes)
{
    expect_passed(SOUND, 0);
    expect_passed(PREVIOUS, 1);
    expect_passed(THIRD_NEXT, 3);
    expect_passed(THIRD_NEXT, 5000);
}

TEST(a_missing_halo_is_named_with_its_size)
{
    expect_caught(PREVIOUS, 0, "reads x outside its own rows");
    expect_caught(PREVIOUS, 0, "--halo 1 (in XML, <in arg=\"x\" halo=\"1\"/>)");
    expect_caught(THIRD_NEXT, 2, "halo of 2");
    expect_caught(THIRD_NEXT, 2, "--halo 3");
    expect_caught(UNGUARDED, 1, "reads x before the first row");
    expect(PREVIOUS, 0, 5000, 5001, true, PG_FAULT_SPLIT, "--halo 1");
}

TEST(a_read_is_caught_however_it_is_hidden)
{
    expect_caught(HIGHER, 0, "reads x ");
    expect_caught(LOWER, 0, "reads x ");
    expect_caught(SAME_KEY, 0, "reads key ");
    expect_caught(FOURTH, 0, "reads x ");
    expect_caught(INDEX, 0, "key");
}

TEST(a_far_read_asks_for_the_whole_table)
{
    expect_caught(FIRST, 1, "--whole x=FILE --column x=HEADER (split=\"whole\")");
    expect(FIRST, 1, 150000, 150032, true, PG_FAULT_SPLIT, "--whole x=FILE");
}

TEST(a_write_outside_the_rows_asks_for_a_reduction)
{
    expect_caught(HISTOGRAM, 0, "--reduce count=sum:SIZE (in XML, <out arg=\"count\"");
    expect_caught(WRITE_FIRST, 0, "writes y outside");
    expect_caught(WRITE_NEXT, 0, "writes y outside");
    expect_caught(RUNNING_SUM, 0, "reads other rows of its output count");
}

TEST(a_reduction_must_be_what_its_rule_says)
{
    expect_caught(PAST_BINS, 0, "total outside its 4 elements");
    expect_caught(WRONG_OPERATION, 0, "does not use total as a sum");
    expect_caught(TICKET, 0, "no other output depend on it");
}

static void expect_of_plain_updates(struct pg_worker *worker, long form, enum pg_reduce reduce,
                                    enum pg_fault fault, const char *part)
{
    struct rig_job job = {.launch.rows = 32};
    rig_add(&job, PG_ROLE_REDUCE, PG_INT, 1, 32);
    rig_add_long(&job, form);
    job.launch.args[0].reduce = reduce;
    assert_fault(rig_check(worker, &job, 0, 32, 1), fault, part);
    rig_free(&job);
}

TEST(rows_that_share_an_element_need_atomics)
{
    enum { OWN_ELEMENT, FLAG, COUNTER, LARGEST };
    const char *source = "kernel void k(global int *r, long form) { int i = get_global_id(0);\n"
                         "if (form == 0) r[31 - i] += i; if (form == 1) r[0] = 1;\n"
                         "if (form == 2) r[i % 2] += 1;  if (form == 3) r[0] = max(r[0], i); }";
    struct pg_worker *worker = rig_build(source, "", NULL);
    expect_of_plain_updates(worker, OWN_ELEMENT, PG_SUM, PG_FAULT_NONE, "");
    expect_of_plain_updates(worker, FLAG, PG_MAXIMUM, PG_FAULT_NONE, "");
    expect_of_plain_updates(worker, COUNTER, PG_SUM, PG_FAULT_SPLIT, "of r without atomics");
    pg_worker_stop(worker);
    worker = rig_build(source, "", NULL);
    expect_of_plain_updates(worker, LARGEST, PG_MAXIMUM, PG_FAULT_SPLIT, "use atomic_max");
    pg_worker_stop(worker);
}

static void expect_advice(struct pg_launch range, const char *part)
{
    struct pg_worker *worker =
        rig_build("kernel void k(global int *y) { y[get_group_id(0)] = 1; }", "", NULL);
    struct rig_job job = {.launch = range};
    rig_add(&job, PG_ROLE_OUT, PG_INT, 1, 1);
    assert_fault(rig_check(worker, &job, 0, 32, 4), PG_FAULT_SPLIT, part);
    rig_free(&job);
    pg_worker_stop(worker);
}

TEST(advice_on_a_stray_write_suits_the_range)
{
    expect_advice((struct pg_launch){.rows = 32, .local = {4, 1}},
                  "one element, add --reduce y=sum:8");
    expect_advice((struct pg_launch){.rows = 32, .columns = 4, .local = {4, 1}}, "dimension=\"1\"");
}

TEST(real_tasks_have_guards_too)
{
    expect(FIRST, 0, 150000, 150100, false, PG_FAULT_SPLIT, "reads x ");
    expect(FIRST, 0, 100000, ROWS, false, PG_FAULT_SPLIT, "reads x ");
    expect(PREVIOUS, 0, 200, 300, false, PG_FAULT_SPLIT, "reads x ");
    expect(THIRD_NEXT, 0, 300, 400, false, PG_FAULT_SPLIT, "reads x ");
    expect(WRITE_NEXT, 0, 200, 300, false, PG_FAULT_SPLIT, "writes y outside");
    expect(WRITE_NEXT, 0, 7, 100000, false, PG_FAULT_SPLIT, " y outside");
    expect(HISTOGRAM, 0, 150000, 150100, false, PG_FAULT_SPLIT, "--reduce count=");
    expect(PAST_TABLE, 0, 0, 9, false, PG_FAULT_SPLIT, "table outside its 4 elements");
    expect(WRITE_CONST, 0, 0, ROWS, false, PG_FAULT_CRASH, "x, which is const");
}

/* Small tasks are copied and large ones mapped, and odd and even ones lie differently. */
TEST(a_read_past_either_edge_of_any_task_is_caught)
{
    static const uint64_t tasks[][2] = {{3000, 4000}, {4000, 5000}, {5001, 90000}};
    for (size_t i = 0; i < PG_COUNT(tasks); i++) {
        expect(PREVIOUS, 0, tasks[i][0], tasks[i][1], false, PG_FAULT_SPLIT, "reads x ");
        expect(THIRD_NEXT, 2, tasks[i][0], tasks[i][1], false, PG_FAULT_SPLIT, "reads x ");
        expect(THIRD_NEXT, 3, tasks[i][0], tasks[i][1], false, PG_FAULT_NONE, "");
    }
    expect(THIRD_NEXT, 0, 0, 70002, false, PG_FAULT_SPLIT, "reads x ");
    expect(PREVIOUS, 0, 70002, ROWS, false, PG_FAULT_SPLIT, "reads x ");
}

TEST(tied_rows_may_read_all_of_their_task)
{
    struct pg_worker *worker = rig_build(KERNEL, "", NULL);
    struct rig_job job = job_with(FIRST, 0);
    job.launch.ties_rows = true;
    assert_done(rig_run(worker, &job, 0, 70002));
    assert_true(((float *)job.out[Y])[70001] == 1);
    rig_free(&job);
    pg_worker_stop(worker);
}

TEST(groups_pass_as_pieces_and_fail_as_rows)
{
    struct pg_worker *worker = rig_build(KERNEL, "", NULL);
    struct rig_job job = job_with(FOURTH, 0);
    assert_done(rig_check(worker, &job, 0, 32, 4));
    assert_fault(rig_check(worker, &job, 0, 32, 1), PG_FAULT_SPLIT, "together=");
    rig_free(&job);
    pg_worker_stop(worker);
}

/* Each row's work-items race to add floats. The clock stands in for a race that always shows. */
TEST(a_kernel_that_differs_from_itself_is_no_alarm)
{
    struct pg_signature signature;
    struct pg_worker *worker =
        rig_build("kernel void k(global const float *x, global float *sum, global uint *noise) {\n"
                  "    size_t row = get_global_id(0);\n"
                  "    volatile global int *bits = (volatile global int *)&sum[row];\n"
                  "    float term = x[row] / (1 + get_global_id(1));\n"
                  "    int old;\n"
                  "    do old = *bits; while (atomic_cmpxchg(bits, old, as_int(as_float(old) + "
                  "term)) != old);\n"
                  "    atomic_xchg(&noise[row], __builtin_readcyclecounter());\n"
                  "}",
                  "", &signature);
    assert_true(signature.sees_second_dimension && !signature.lacks_atomics);
    struct rig_job job = {.launch = {.rows = 16, .columns = 4096}};
    float *x = rig_add(&job, PG_ROLE_IN, PG_FLOAT, 1, 1);
    rig_add(&job, PG_ROLE_OUT, PG_FLOAT, 1, 1);
    rig_add(&job, PG_ROLE_OUT, PG_UINT, 1, 1);
    for (int i = 0; i < 16; i++)
        x[i] = 0.1F * (float)(i + 1);
    assert_done(rig_check(worker, &job, 0, 16, 1));
    rig_free(&job);
    pg_worker_stop(worker);
}

int main(int argc, char **argv)
{
    rig_become_worker_if_asked(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_that_keeps_its_rules_passes),
        cmocka_unit_test(a_missing_halo_is_named_with_its_size),
        cmocka_unit_test(a_read_is_caught_however_it_is_hidden),
        cmocka_unit_test(a_far_read_asks_for_the_whole_table),
        cmocka_unit_test(a_write_outside_the_rows_asks_for_a_reduction),
        cmocka_unit_test(a_reduction_must_be_what_its_rule_says),
        cmocka_unit_test(rows_that_share_an_element_need_atomics),
        cmocka_unit_test(advice_on_a_stray_write_suits_the_range),
        cmocka_unit_test(real_tasks_have_guards_too),
        cmocka_unit_test(a_read_past_either_edge_of_any_task_is_caught),
        cmocka_unit_test(tied_rows_may_read_all_of_their_task),
        cmocka_unit_test(groups_pass_as_pieces_and_fail_as_rows),
        cmocka_unit_test(a_kernel_that_differs_from_itself_is_no_alarm),
    };
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
