/* Which column, value and file each parameter gets. */
#include "job/rig.h"

#define COPY "const float *x, float *y"
#define XML(rules) rig_write("job.xml", "<job><kernel src='k.cl'/>\n" rules "</job>")

static void copy(const struct view *view, uint64_t i)
{
    *AT(float, 1, i) = *AT(float, 0, i);
}

static void saxpy(const struct view *view, uint64_t i)
{
    *AT(float, 1, i) += *AT(float, 2, 0) * *AT(float, 0, i) + (float)*AT(int, 3, 0);
}

TEST(an_output_starts_as_its_column_or_as_zeros)
{
    const char *signature = COPY ", float a, int n";
    rig_write("t.csv", "note,Y,x\nhi,10,1\nho,20,2\n");
    assert_writes(signature, saxpy, "y\n12.5\n23\n", "t.csv", "set a=0.5");
    assert_writes(signature, saxpy, "y\n2\n4\n", "t.csv", "set a=1", "set n=0", "column y=x");

    struct rig *rig = rig_open(signature, LINE("t.csv", "set a=1/4", "halo 1"), false);
    assert_contains(rig_notes(rig),
                    "\nk: 2 rows; x <- 'x' with halo 1; y <- 'Y' -> output; a = 0.25; n = 2\n");
    rig_close(rig);

    rig_write("t.csv", "x\n1\n2\n");
    assert_writes(signature, saxpy, "y\n4\n6\n", "t.csv", "set a=2");
}

TEST(headers_match_exactly_and_then_loosely)
{
    rig_write("t.csv", "X,x,Body Mass (g),Temp (\xc2\xb0"
                       "C),\xce\x94t,\"a,b\",a,b\n1,2,3,4,5,6,7,8\n");
    assert_writes(COPY, copy, "y\n2\n", "t.csv");
    assert_writes("const float *body_mass_g, float *y", copy, "y\n3\n", "t.csv");
    assert_writes("const float *temp_c, float *y", copy, "y\n4\n", "t.csv");
    assert_writes(COPY, copy, "y\n5\n", "t.csv", "column x=#5");
    assert_writes(COPY, copy, "y\n6\n", "t.csv", "column x=a,b");
    assert_refused("const float *t, float *y",
                   "no column for the argument 't' (its headers are 'X', 'x',", "t.csv");
    assert_refused("const float *x_, float *y", "matches both column #1 and column #2", "t.csv");
    assert_refused(COPY, "--column: t.csv has no column '#9'", "t.csv", "column x=#9");
    assert_refused(COPY, "no column '#0'", "t.csv", "column x=#0");

    rig_write("t.csv", "Size\u3000\uff08cm\uff09,x\uff11\n1,2\n");
    assert_writes("const float *size_cm, float *y", copy, "y\n1\n", "t.csv");
    assert_refused(COPY, "no column for the argument 'x'", "t.csv");
}

TEST(a_duplicate_header_matters_only_if_it_is_bound)
{
    rig_write("t.csv", "a,x,a\n1,2,3\n");
    assert_writes(COPY, copy, "y\n2\n", "t.csv");
    assert_refused("const float *a, float *y", "both column #1 and column #3", "t.csv");
    assert_refused("const float *x, float *a", "both column #1 and column #3", "t.csv");
    rig_write("t.csv", "# notes\n\nx,x\n1,2\n");
    assert_refused(COPY, "t.csv line 3: 'x' matches both", "t.csv");
}

static void expect_warning(const char *signature, const char *const line[], const char *warning)
{
    struct rig *rig = rig_open(signature, line, false);
    if (warning)
        assert_contains(rig_notes(rig), warning);
    else
        assert_null(strstr(rig_notes(rig), "warning"));
    rig_close(rig);
}

TEST(a_binding_that_may_not_be_meant_gets_a_warning)
{
    rig_write("t.csv", "a,x\n1,2\n");
    expect_warning("float *in, float *out", LINE("t.csv"), "t.csv, and 'in' starts as zeros");
    expect_warning("float *in, float *out", LINE("t.csv", "column in=x"), NULL);
    expect_warning(COPY, LINE("", "rows 1", "whole x=t.csv"), "give --column x=#2");
    expect_warning(COPY, LINE("", "rows 1", "whole x=t.csv", "column x=a,x"), NULL);
    expect_warning("const float *m, float *y", LINE("", "rows 1", "whole m=t.csv"), NULL);
}

TEST(a_table_with_no_header_binds_by_position)
{
    rig_write("t.csv", "1,2\n3,4\n");
    assert_refused(COPY, "2 columns and no header); choose with --column x=#1", "t.csv");
    assert_writes(COPY, copy, "column_1,y\n1,2\n3,4\n", "t.csv", "column x=#2", "keep #1");
}

TEST(rules_must_name_a_parameter_of_their_kind)
{
    rig_write("t.csv", "x\n1\n");
    assert_refused(COPY, "--set: 'k' has no argument 'b'; it takes (x, y)", "t.csv", "set b=1");
    assert_refused(COPY, "--set: 'x' is a const pointer", "t.csv", "set x=1");
    assert_refused(COPY, "--reduce: 'x' is a const pointer", "t.csv", "reduce x=sum:1");
    assert_refused(COPY, "declare it const", "t.csv", "whole y=t.csv");
    assert_refused(COPY, "cannot be an input", "t.csv", "column y=x", "reduce y=sum:1");
    assert_refused(COPY ", float a", "give --set a=VALUE", "t.csv");
    assert_refused(COPY ", float n", "give --set n=VALUE", "t.csv");
    assert_refused(COPY ", float a", "takes 1 value, but '2,5' has 2", "t.csv", "set a=2,5");
    assert_refused(COPY ", int a", "for 'a', '2.5' has a fraction", "t.csv", "set a=2.5");
    assert_refused(COPY ", local float *t", "--scratch t=COUNT", "t.csv", "local-size 1");
    assert_refused("const float *x", "has no output", "t.csv");
}

TEST(rows_come_from_a_table_or_a_flag)
{
    rig_write("t.csv", "x\n1\n");
    assert_refused("float *y", "the job has no rows", "");
    assert_refused(COPY, "no input table", "", "rows 4");
    assert_refused(COPY, "--rows: the job has 4 rows, but 'x' takes one each from t.csv", "t.csv",
                   "rows 4");
    assert_refused("float *y", "must be from 0", "", "rows -1");
    assert_refused("float *y, int n", "2147483648 does not fit its type, int", "",
                   "rows 2147483648");
    assert_refused("double *y", "limit of 2^55 bytes", "", "rows 1e18");
}

TEST(an_empty_table_gives_a_header_or_the_identity)
{
    rig_write("t.csv", "x,name\n");
    assert_writes(COPY, copy, "name,y\n", "t.csv", "keep name", "together name", "header yes");
    assert_writes(COPY, copy, "y\n0\n0\n", "t.csv", "reduce y=sum:2", "header yes");
    assert_refused(COPY, "t.csv is empty", "", "rows 1", "whole x=t.csv", "header x=yes");
}

TEST(a_halo_needs_a_column_that_is_only_read)
{
    rig_write("t.csv", "x\n1\n");
    assert_refused("float *x", "--halo: 'x' is written, so it cannot have a halo", "t.csv",
                   "halo 1");
    assert_refused("float *y", "a halo means nothing", "t.csv", "halo 1");
    XML("<table src='t.csv'/><in arg='y' column='x' halo='1'/>");
    assert_refused(COPY, "job.xml:2: 'y' is written", "job.xml");
}

static void shift3(const struct view *view, uint64_t i)
{
    assert_int_equal(AT(int, 0, i)[3], 0);
    for (int lane = 0; lane < 3; lane++)
        AT(int, 1, i)[lane] = AT(int, 0, i)[lane] + AT(int, 2, 0)[lane];
}

TEST(a_vector_binds_to_a_column_for_each_lane)
{
    const char *signature = "const int3 *pos, int3 *to, int3 by";
    static const char *const tables[] = {
        "pos_z,pos_x,pos_y\n3,1,2\n6,4,5\n", "pos_1,pos_2,pos_3\n1,2,3\n4,5,6\n",
        "Pos.X,Pos.Y,Pos.Z\n1,2,3\n4,5,6\n", "pos0,pos1,pos2\n1,2,3\n4,5,6\n"};
    const char *expected = "to_x,to_y,to_z\n11,22,33\n14,25,36\n";
    for (size_t i = 0; i < PG_COUNT(tables); i++) {
        rig_write("t.csv", tables[i]);
        assert_writes(signature, shift3, expected, "t.csv", "set by=10,20,30");
    }
    assert_refused("int2 *pos", "goes on to a column 'pos2'", "t.csv");
    rig_write("t.csv", "c,a,b,pos_x\n3,1,2,0\n6,4,5,0\n");
    assert_writes(signature, shift3, expected, "t.csv", "set by=10, 20, 30", "column pos=a, b, c");
    assert_refused(signature, "has no column 'pos_y'", "t.csv", "set by=1,2,3");
    assert_refused("int2 *pos", "has no column 'pos_y'", "t.csv");
    assert_refused(signature, "bound to 2 columns", "t.csv", "set by=1,2,3", "column pos=a,b");
    assert_refused(signature, "takes 3 values", "t.csv", "set by=1", "column pos=a,b,c");
}

static void swap_pair(const struct view *view, uint64_t i)
{
    int *pair = AT(int, 0, i);
    for (int lane = 0; lane < 3; lane++) {
        const int first = pair[lane];
        pair[lane] = pair[4 + lane];
        pair[4 + lane] = first;
    }
}

TEST(a_range_of_columns_is_a_matrix)
{
    rig_write("t.csv", "id,x1,x2,x3,x4,x5,x6\na,1,2,3,4,5,6\nb,7,8,9,10,11,12\n");
    assert_writes("int3 *m", swap_pair, "m_1,m_2,m_3,m_4,m_5,m_6\n4,5,6,1,2,3\n10,11,12,7,8,9\n",
                  "t.csv", "column m=x1..x6");
    assert_refused("int *m", "'x6' comes after 'x1'", "t.csv", "column m=x6..x1");
    XML("<table src='t.csv'/><in arg='m' columns='x1..x2'/><out arg='m' columns='3'/>");
    assert_refused("int *m", "starts as 2 input columns", "job.xml");

    rig_write("t.csv", "x1,y1,x2,z1,z3,z2\n1,2,3,4,5,6\n");
    assert_refused("int *m", "write #1..#3", "t.csv", "column m=x1..x2");
    assert_refused("int *m", "not side by side", "t.csv", "column m=z1..z3");
}

static void product(const struct view *view, uint64_t i)
{
    const int k = *AT(int, 3, 0), n = *AT(int, 4, 0);
    for (int column = 0; column < n; column++)
        for (int j = 0; j < k; j++)
            AT(float, 2, i)[column] += AT(float, 0, i)[j] * AT(float, 1, 0)[j * n + column];
}

#define PRODUCT(range)                                                                             \
    XML("<table name='a' src='a.csv' header='no'/><table name='b' src='b.csv' header='no'/>"       \
        "<in arg='a' table='a'/><in arg='b' table='b' split='whole'/><output header='no'/>"        \
        "<set arg='k' value='a.columns'/><set arg='n' value='b.columns'/>"                         \
        "<out arg='c' columns='b.columns'/>" range)

TEST(a_range_of_two_dimensions_splits_on_either)
{
    const char *signature = "const float *a, const float *b, float *c, int k, int n, 2d";
    rig_write("a.csv", "1,2\n3,4\n5,6\n7,8\n");
    rig_write("b.csv", "1,0,2\n0,1,3\n");
    PRODUCT("<range rows='a.rows' columns='b.columns'/>");
    assert_writes(signature, product, "1,2,8\n3,4,18\n5,6,28\n7,8,38\n", "job.xml");

    PRODUCT("<range columns='b.columns' dimension='1' local='3,2'/>");
    struct rig *rig = rig_open(signature, LINE("job.xml"), false);
    const struct pg_launch *launch = &rig->plan->launch;
    assert_true(launch->rows == 4 && launch->columns == 3 && launch->row_dimension == 1);
    assert_true(launch->local[0] == 3 && launch->local[1] == 2 && rig->plan->grid.chunk_rows == 2);
    rig_close(rig);

    PRODUCT("");
    assert_refused(signature, "uses dimension 1, but the job's range has only rows", "job.xml");
    PRODUCT("<range dimension='1'/>");
    assert_refused(signature, "needs 'columns'", "job.xml");
    PRODUCT("<range columns='3' local='2,2'/>");
    assert_refused("const float *a, const float *b, float *c, int k, int n, groups",
                   "does not divide its 3 columns", "job.xml");
}

static void add_two(const struct view *view, uint64_t i)
{
    *AT(float, 2, i) = *AT(float, 0, i) + AT(float, 1, i)[0];
}

TEST(tables_that_are_split_have_the_same_rows)
{
    const char *signature = "const float *x, const float *w, float *y";
    rig_write("a.csv", "x\n1\n2\n");
    rig_write("b.csv", "v,w\n0,10\n0,20\n");
    XML("<table src='a.csv'/><table name='b' src='b.csv'/><in arg='w' table='b' column='w'/>");
    assert_writes(signature, add_two, "y\n11\n22\n", "job.xml");
    rig_write("b.csv", "v,w\n0,10\n0,20\n0,30\n");
    assert_refused(signature, "the job has 2 rows, but 'w' takes one each from b.csv, which has 3",
                   "job.xml");

    XML("<table src='a.csv'/><in arg='w' column='x' split='whole'/>");
    assert_writes(signature, add_two, "y\n2\n3\n", "job.xml");
}

static void look_up(const struct view *view, uint64_t i)
{
    *AT(int, 2, i) = AT(uint16_t, 0, 0)[i] + AT(int, 1, 0)[i];
}

TEST(whole_files_lend_neither_rows_nor_columns)
{
    const char *signature = "const ushort *b, const int *w, int *y";
    rig_write("b.bin", "\x01\x01\x02\x01");
    rig_write("w.csv", "y,z\n1000,2000\n3000,4000\n5000,6000\n");
    assert_writes(signature, look_up, "y\n1257\n2258\n", "", "rows b.rows/2", "bytes b=b.bin",
                  "whole w=w.csv");
    rig_write("b.bin", "abc");
    assert_refused(signature, "3 bytes, which is not a whole number of the 2-byte", "", "rows 1",
                   "bytes b=b.bin");
    rig_write("w.csv", "y\n1\nmany\n");
    assert_refused("const int *w, int *y", "many", "", "rows 1", "whole w=w.csv");
}

static uint32_t local_of(const char *signature, const char *const line[], const char *note)
{
    struct rig *rig = rig_open(signature, line, false);
    const uint32_t local = rig->plan->launch.local[0];
    assert_contains(rig_notes(rig), note);
    rig_close(rig);
    return local;
}

TEST(a_kernel_that_sees_groups_gets_one_local_size)
{
    assert_int_equal(local_of("int *y", LINE("", "rows 128"), "128 rows;"), 0);
    assert_int_equal(local_of("int *y", LINE("", "rows 1009", "local-size 64"), "1009 rows;"), 0);
    assert_int_equal(
        local_of("int *y, groups", LINE("", "rows 128"), "warning: 'k' works in groups"), 64);
    assert_int_equal(
        local_of("int *y, groups", LINE("", "rows 30", "local-size 5"), "local size 5"), 5);
    assert_int_equal(local_of("int *y, reqd 32 1", LINE("", "rows 96"), "local size 32"), 32);

    assert_refused("int *y, groups",
                   "64 does not divide its 1000 rows; pad them to a multiple of 64 (1024)", "",
                   "rows 1000");
    assert_refused("int *y, groups", "--local-size 50", "", "rows 1000");
    assert_refused("int *y, local int *t", "does not divide", "", "rows 1009", "scratch t=8");
    assert_refused("int *y, reqd 32 1", "change its reqd_work_group_size", "", "rows 1009");
    assert_refused("int *y, reqd 32 1", "no other local size will do", "", "rows 64",
                   "local-size 64");
    assert_refused("int *y", "has two dimensions", "", "rows 64", "local-size 8,8");
}

TEST(a_malformed_signature_is_not_the_users_fault)
{
    struct pg_error error;
    struct pg_spec *spec = rig_spec(LINE("", "rows 1"), &error);
    struct pg_job *job = pg_job_open(spec, &(struct pg_job_files){.scratch_dir = "."}, &error);
    const struct pg_signature signature = rig_signature("int5 *y");
    assert_null(pg_job_bind(job, &signature, &error));
    assert_int_equal(error.status, PG_FAILED);
    pg_job_close(job);
    pg_spec_free(spec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_output_starts_as_its_column_or_as_zeros),
        cmocka_unit_test(headers_match_exactly_and_then_loosely),
        cmocka_unit_test(a_duplicate_header_matters_only_if_it_is_bound),
        cmocka_unit_test(a_binding_that_may_not_be_meant_gets_a_warning),
        cmocka_unit_test(a_table_with_no_header_binds_by_position),
        cmocka_unit_test(rules_must_name_a_parameter_of_their_kind),
        cmocka_unit_test(rows_come_from_a_table_or_a_flag),
        cmocka_unit_test(an_empty_table_gives_a_header_or_the_identity),
        cmocka_unit_test(a_halo_needs_a_column_that_is_only_read),
        cmocka_unit_test(a_vector_binds_to_a_column_for_each_lane),
        cmocka_unit_test(a_range_of_columns_is_a_matrix),
        cmocka_unit_test(a_range_of_two_dimensions_splits_on_either),
        cmocka_unit_test(tables_that_are_split_have_the_same_rows),
        cmocka_unit_test(whole_files_lend_neither_rows_nor_columns),
        cmocka_unit_test(a_kernel_that_sees_groups_gets_one_local_size),
        cmocka_unit_test(a_malformed_signature_is_not_the_users_fault),
    };
    return cmocka_run_group_tests(tests, rig_enter, rig_leave);
}
