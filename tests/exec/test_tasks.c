/* Running tasks on the machine's own device. */
#include "exec/rig.h"
#include "exec/samples.h"

enum mode { IDS, PRINT, FLOOD, SLOW, ENDLESS, NULL_WRITE, DIVIDE };

static const char KERNEL[] =
    "kernel void k(global long *y, long mode, long zero) {\n"
    "    size_t i = get_global_id(0);\n"
    "    volatile long spin = 0;\n"
    "    y[i] = i + get_global_size(0);\n"
    "    if (mode == 1) printf(\"row %d\\n\", (int)i);\n"
    "    if (mode == 2) for (int j = 0; j < 2000; j++) printf(\"flood flood flood %d\\n\", j);\n"
    "    if (mode == 3) while (spin < 1000000) spin++;\n"
    "    if (mode == 4) while (spin == 0) {}\n"
    "    if (mode == 5) *(global volatile long *)(zero + 8) = 1;\n"
    "    if (mode == 6) y[i] /= zero;\n"
    "}\n";

static struct rig_job job_of(enum mode mode, uint64_t rows)
{
    struct rig_job job = {.launch.rows = rows};
    rig_add(&job, PG_ROLE_OUT, PG_LONG, 1, 1);
    rig_add_long(&job, mode);
    rig_add_long(&job, 0);
    return job;
}

static struct pg_worker *worker_with_limit(pg_time launch_limit)
{
    struct pg_worker_config config = rig_config();
    config.launch_limit = launch_limit;
    struct pg_worker *worker = rig_start(&config, KERNEL, "", "");
    assert_done(rig_wait(worker));
    return worker;
}

TEST(any_split_gives_the_same_bytes)
{
    sample_rows(1009, 12);
    sample_rows(100003, 4); /* large enough to be mapped rather than copied */
    sample_rows(1, 1);
    sample_groups(127, 12);
    sample_grid(211, 33, 8);
    sample_grid(13, 9973, 2);
}

TEST(ids_pass_32_bits)
{
    const uint64_t rows = UINT64_C(1000000000000), first = rows - 1000;
    const struct pg_worker_config config = rig_config();
    struct pg_worker *worker =
        rig_start(&config,
                  "kernel void k(global long *last) {\n"
                  "    if (get_global_linear_id() == get_global_size(0) - 1)\n"
                  "        *last = get_global_id(0);\n}",
                  "", "-cl-std=CL3.0");
    assert_done(rig_wait(worker));
    struct rig_job job = {.launch.rows = rows};
    rig_add(&job, PG_ROLE_REDUCE, PG_LONG, 1, 1);
    assert_done(rig_run(worker, &job, first, rows));
    assert_int_equal(*(int64_t *)job.out[0], rows - 1);
    rig_free(&job);
    pg_worker_stop(worker);
}

/* PoCL gives each work-item of a group its own copy, and large tasks get large groups. */
TEST(a_large_private_array_fits_whatever_the_group)
{
    struct pg_worker *worker =
        rig_build("kernel void k(global int *y) {\n"
                  "    int a[100000], i = get_global_id(0);\n"
                  "    for (int j = 0; j < 100; j++) a[j * 1000] = i + j;\n"
                  "    for (int j = 0; j < 100; j++) y[i] += a[(i + j) % 100 * 1000];\n}",
                  "", NULL);
    struct rig_job job = {.launch.rows = 50000};
    rig_add(&job, PG_ROLE_OUT, PG_INT, 1, 1);
    assert_done(rig_run(worker, &job, 0, 50000));
    assert_int_equal(((int *)job.out[0])[49999], 100 * 49999 + 4950);
    rig_free(&job);
    pg_worker_stop(worker);
}

TEST(printf_is_kept_for_its_task_and_capped)
{
    struct pg_worker *worker = rig_build(KERNEL, "", NULL);
    struct rig_job flood = job_of(FLOOD, 500), print = job_of(PRINT, 9);
    struct pg_worker_news news = rig_run(worker, &flood, 0, 500);
    assert_done(news);
    assert_in_range(strlen(news.printed), PG_PRINTED_MAX / 2, PG_PRINTED_MAX);
    assert_contains(news.printed, "is cut");

    assert_string_equal(rig_check(worker, &print, 0, 9, 1).printed, "");
    assert_string_equal(rig_run(worker, &print, 7, 8).printed, "row 7\n");
    rig_free(&flood);
    rig_free(&print);
    pg_worker_stop(worker);
}

/* The task would take hours. The deadline moving on shows that it is being run in slices. */
TEST(a_long_task_reports_progress_and_can_be_aborted)
{
    struct pg_worker *worker = worker_with_limit(60 * PG_SECOND);
    struct rig_job slow = job_of(SLOW, 4000000), quick = job_of(IDS, 10);
    struct rig_task given = rig_give(worker, &slow, 0, 4000000, 4000000, false);
    struct pg_worker_news news;
    const pg_time deadline = pg_worker_deadline(worker);
    while (pg_worker_deadline(worker) == deadline) {
        rig_await(worker);
        assert_false(pg_worker_poll(worker, rig_now(), &news));
    }
    pg_worker_abort(worker, rig_now() + 30 * PG_SECOND); /* a busy machine gets longer */
    assert_done(rig_wait(worker));
    rig_release(&given);

    pg_worker_abort(worker, rig_now());
    assert_done(rig_run(worker, &quick, 3, 10));
    assert_int_equal(((int64_t *)quick.out[0])[9], 19);
    rig_free(&quick);
    pg_worker_stop(worker);
}

static void expect_endless_loop_to_fail(bool abort, pg_time after, const char *part)
{
    struct pg_worker *worker = worker_with_limit(60 * PG_SECOND);
    struct rig_job job = job_of(ENDLESS, 1);
    struct rig_task given = rig_give(worker, &job, 0, 1, 1, false);
    struct pg_worker_news news;
    if (abort)
        pg_worker_abort(worker, rig_now());
    assert_true(pg_worker_deadline(worker) <= rig_now() + after);
    assert_false(pg_worker_poll(worker, pg_worker_deadline(worker) - 1, &news));
    while (!pg_worker_poll(worker, pg_worker_deadline(worker), &news))
        continue;
    if (news.kind != PG_WORKER_DONE || !abort) /* the abort may come before the first launch */
        assert_fault(news, PG_FAULT_STUCK, part);
    assert_false(pg_worker_poll(worker, PG_NEVER - 1, &news));
    rig_release(&given);
    pg_worker_stop(worker);
}

TEST(an_endless_loop_is_stuck)
{
    expect_endless_loop_to_fail(false, 60 * PG_SECOND, "finished no rows in 60 s");
    expect_endless_loop_to_fail(true, PG_SECOND, "did not stop");
}

static void expect_failure(struct rig_job job, enum pg_fault fault, const char *part)
{
    struct pg_worker *worker = rig_build(KERNEL, "", NULL);
    assert_fault(rig_run(worker, &job, 0, job.launch.rows), fault, part);
    rig_free(&job);
    pg_worker_stop(worker);
}

TEST(a_crash_is_the_kernels_fault)
{
    struct pg_worker *worker = rig_build("kernel void k(global int *y) {\n"
                                         "    volatile int hog[1 << 28];\n"
                                         "    for (int j = 0; j < 1 << 28; j++) hog[j] = j;\n"
                                         "    y[get_global_id(0)] = hog[y[get_global_id(0)]];\n}",
                                         "", NULL);
    struct rig_job job = {.launch.rows = 1};
    rig_add(&job, PG_ROLE_OUT, PG_INT, 1, 1);
    assert_fault(rig_run(worker, &job, 0, 1), PG_FAULT_CRASH, "large private array");
    pg_worker_stop(worker);
    expect_failure(job_of(NULL_WRITE, 4), PG_FAULT_CRASH, "the kernel crashed (Segmentation");
}

/* OpenCL gives it an unspecified value, and no fault. */
TEST(dividing_by_zero_is_no_crash)
{
    expect_failure(job_of(DIVIDE, 4), PG_FAULT_NONE, "");
}

TEST(what_does_not_fit_is_unfit)
{
    struct rig_job job = job_of(IDS, 1 << 15);
    job.launch.local[0] = 1 << 15;
    expect_failure(job, PG_FAULT_UNFIT, "work-groups of 32768");

    job = job_of(IDS, 4);
    job.launch.args[0].element.type = PG_INT;
    expect_failure(job, PG_FAULT_UNFIT, "'y'");

    struct pg_worker_config config = rig_config();
    config.max_memory = 1 << 20;
    struct pg_worker *worker = rig_start(&config, KERNEL, "", "");
    job = job_of(IDS, 1 << 18);
    assert_done(rig_wait(worker));
    assert_done(rig_run(worker, &job, 0, 1 << 17));
    assert_fault(rig_run(worker, &job, 0, 1 << 18), PG_FAULT_UNFIT, "2097152 bytes");
    rig_free(&job);
    pg_worker_stop(worker);
}

int main(int argc, char **argv)
{
    rig_become_worker_if_asked(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_split_gives_the_same_bytes),
        cmocka_unit_test(ids_pass_32_bits),
        cmocka_unit_test(a_large_private_array_fits_whatever_the_group),
        cmocka_unit_test(printf_is_kept_for_its_task_and_capped),
        cmocka_unit_test(a_long_task_reports_progress_and_can_be_aborted),
        cmocka_unit_test(an_endless_loop_is_stuck),
        cmocka_unit_test(a_crash_is_the_kernels_fault),
        cmocka_unit_test(dividing_by_zero_is_no_crash),
        cmocka_unit_test(what_does_not_fit_is_unfit),
    };
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
