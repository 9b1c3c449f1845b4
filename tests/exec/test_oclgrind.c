/* The same kernels on a second implementation, which reports every access out of bounds. */
#include <unistd.h>

#include "exec/rig.h"
#include "exec/samples.h"

TEST(any_split_gives_the_same_bytes_within_bounds)
{
    sample_rows(53, 4);
    sample_groups(7, 4);
    sample_grid(11, 6, 4);
}

/* The control for that test's silence. */
TEST(an_access_out_of_bounds_is_reported)
{
    struct pg_worker *worker = rig_build("kernel void k(global const int *x, global int *y) {\n"
                                         "    y[get_global_id(0)] = x[get_global_id(0) + 1];\n}",
                                         "", NULL);
    struct rig_job job = {.launch.rows = 9};
    rig_add(&job, PG_ROLE_IN, PG_INT, 1, 1);
    rig_add(&job, PG_ROLE_OUT, PG_INT, 1, 1);
    const struct pg_worker_news news = rig_run(worker, &job, 2, 5);
    assert_contains(news.device->name, "Oclgrind");
    assert_contains(news.printed, "Invalid read");
    assert_fault(rig_check(worker, &job, 0, 9, 1), PG_FAULT_SPLIT, "--halo 1");
    rig_free(&job);
    pg_worker_stop(worker);
}

TEST(a_build_log_has_the_users_lines)
{
    const struct pg_worker_config config = rig_config();
    struct pg_worker *worker =
        rig_start(&config, "#if 1\n#endif\nkernel void k() { oops; }", "", "");
    assert_fault(rig_wait(worker), PG_FAULT_BUILD, "mine.cl:3:");
    pg_worker_stop(worker);
    worker = rig_start(&config, "\n#line 70 \"included.h\"\n\nint oops(", "", "");
    assert_fault(rig_wait(worker), PG_FAULT_BUILD, "included.h:71:");
    pg_worker_stop(worker);
}

int main(int argc, char **argv)
{
    rig_become_worker_if_asked(argc, argv);
    if (access(RIG_OCLGRIND, R_OK) != 0)
        pg_test_skip_program("Oclgrind is not installed");
    setenv("OCL_ICD_VENDORS", RIG_OCLGRIND, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_split_gives_the_same_bytes_within_bounds),
        cmocka_unit_test(an_access_out_of_bounds_is_reported),
        cmocka_unit_test(a_build_log_has_the_users_lines),
    };
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
