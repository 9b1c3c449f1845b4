/* Chunks, and the windows of the split check. */
#include <inttypes.h>

#include "base/ranges.h"
#include "base/rng.h"
#include "job/rig.h"

#define TOTAL "long *total"

static struct pg_grid grid_of(const char *signature, const char *const line[])
{
    struct rig *rig = rig_open(signature, line, false);
    const struct pg_grid grid = rig->plan->grid;
    assert_null(grid.starts);
    assert_true((grid.chunks - 1) * grid.chunk_rows < grid.rows);
    assert_true(grid.chunks * grid.chunk_rows >= grid.rows);
    rig_close(rig);
    return grid;
}

static void write_wide_job(void)
{
    rig_write("job.xml", "<job><kernel src='k.cl'/><out arg='y' columns='13200'/></job>");
}

TEST(a_job_has_a_few_thousand_chunks_of_bounded_size)
{
    assert_int_equal(grid_of("float *y", LINE("", "rows 344")).chunks, 344);
    assert_in_range(grid_of("float *y", LINE("", "rows 2e6")).chunks, 2048, 4096);
    assert_int_equal(grid_of("char *y", LINE("", "rows 1e12")).chunk_rows, 1 << 20);
    assert_int_equal(grid_of("double4 *y", LINE("", "rows 1e12")).chunk_rows * 32, 4 << 20);
    write_wide_job();
    assert_int_equal(grid_of("float *y", LINE("job.xml", "rows 33")).chunks, 33);
    assert_in_range(grid_of("float *y", LINE("job.xml", "rows 1e6")).chunk_rows * 52800, 2 << 20,
                    4 << 20);
}

TEST(chunks_that_reduce_are_fewer)
{
    assert_int_equal(grid_of(TOTAL, LINE("", "rows 344", "reduce total=sum:1")).chunks, 6);
    assert_in_range(grid_of(TOTAL, LINE("", "rows 1e6", "reduce total=sum:1")).chunks, 32, 64);
    assert_int_equal(grid_of(TOTAL, LINE("", "rows 1e12", "reduce total=sum:1")).chunk_rows,
                     1 << 20);
    assert_in_range(grid_of(TOTAL, LINE("", "rows 1e9", "reduce total=sum:1e6")).chunks, 4, 8);
    assert_refused(TOTAL, "limit of 16777216 numbers", "", "rows 1", "reduce total=sum:1e9");
}

TEST(chunks_hold_whole_groups)
{
    assert_int_equal(grid_of("int *y, groups", LINE("", "rows 1e6", "local-size 100")).chunk_rows,
                     400);
    struct pg_grid grid = grid_of("int *y", LINE("", "rows 1009", "task-rows 97"));
    assert_true(grid.fixed && grid.chunk_rows == 97 && grid.chunks == 11);
    grid = grid_of("int *y, groups", LINE("", "rows 1024", "task-rows 97"));
    assert_true(grid.fixed && grid.chunk_rows == 128);
    assert_refused("int *y", "--task-rows: 'rows' is 0", "", "rows 1", "task-rows 0");
}

/* Each window as FIRST+PIECES=END. Every one is a task that a peer would accept. */
static void assert_windows(const char *signature, const char *const line[], const char *expected)
{
    struct rig *rig = rig_open(signature, line, false);
    struct pg_buf text = {0}, bytes = {0};
    for (size_t i = 0; i < rig->plan->checks.count; i++) {
        const struct pg_task *check = &rig->plan->checks.items[i];
        pg_buf_printf(&text, "%s%" PRIu64 "+%zu=%" PRIu64, i ? " " : "", check->first,
                      check->pieces, check->ends[check->pieces - 1]);
        struct pg_task copy;
        bytes.size = 0;
        pg_task_encode(check, &bytes);
        assert_true(pg_task_decode(pg_buf_bytes(&bytes), &rig->plan->launch, &copy, &rig->error));
        assert_true(copy.check);
        pg_task_free(&copy);
    }
    assert_string_equal(pg_buf_text(&text), expected);
    pg_buf_free(&text);
    pg_buf_free(&bytes);
    rig_close(rig);
}

TEST(the_check_samples_the_start_middle_and_end)
{
    assert_windows("int *y", LINE("", "rows 0"), "");
    assert_windows("int *y", LINE("", "rows 1"), "0+1=1");
    assert_windows("int *y", LINE("", "rows 256"), "0+256=256");
    assert_windows("int *y", LINE("", "rows 1009"), "0+32=32 504+32=536 977+32=1009");
    assert_windows("int *y", LINE("", "rows 1009", "task-rows 5000"),
                   "0+32=32 504+32=536 977+32=1009");
    assert_windows("int *y", LINE("", "rows 1e6"),
                   "0+256=256 500000+256=500256 999744+256=1000000");
    assert_windows("int *y, groups", LINE("", "rows 640"), "0+10=640");
    write_wide_job();
    assert_windows("float *y", LINE("job.xml", "rows 100"), "0+19=19 50+19=69 81+19=100");
    assert_windows("float *y", LINE("job.xml", "rows 640", "local-size 64"),
                   "0+3=192 320+3=512 448+3=640");
}

/* Groups of `size` rows whose values repeat, so that only adjacent rows belong together. */
static void write_groups(unsigned rows, unsigned size)
{
    static const char *const values[] = {"", "ab", "a", "\"a,b\""};
    struct pg_buf text = {0};
    pg_buf_add_text(&text, "x,id\n");
    for (unsigned i = 0; i < rows; i++)
        pg_buf_printf(&text, "%u,%s\n", i, values[i / size % PG_COUNT(values)]);
    rig_write("t.csv", pg_buf_text(&text));
    pg_buf_free(&text);
}

static void assert_chunks_of(const char *const line[], uint64_t rows, uint64_t chunks)
{
    struct rig *rig = rig_open("int *y", line, false);
    const struct pg_grid *grid = &rig->plan->grid;
    assert_int_equal(grid->chunks, chunks);
    for (uint64_t chunk = 0; chunk < chunks; chunk++)
        assert_int_equal(pg_grid_start(grid, chunk), chunk * rows);
    for (uint64_t row = 0; row < grid->rows; row++)
        assert_int_equal(pg_grid_chunk_of(grid, row), row / rows);
    assert_true(rig->plan->launch.ties_rows);
    rig_close(rig);
}

TEST(rows_that_belong_together_are_never_parted)
{
    write_groups(7003, 7);
    assert_chunks_of(LINE("t.csv", "together id"), 7, 1001);
    assert_chunks_of(LINE("t.csv", "together id", "task-rows 97"), 98, 72);
    assert_chunks_of(LINE("t.csv", "together id", "local-size 4"), 28, 251);
    assert_windows("int *y", LINE("t.csv", "together id"), "0+32=224 3507+32=3731 6783+32=7003");
    assert_refused("int *y", "takes one column", "t.csv", "together x,id");
    assert_refused("int *y", "--together: t.csv has no column 'di'", "t.csv", "together di");

    write_groups(50, 50);
    assert_chunks_of(LINE("t.csv", "together id"), 50, 1);
    assert_windows("int *y", LINE("t.csv", "together id"), "0+1=50");
}

TEST(ranges_agree_with_a_plain_array)
{
    enum { SIZE = 200 };
    struct pg_rng rng = pg_rng_seeded(1);
    for (int round = 0; round < 50; round++) {
        struct pg_ranges set = {0};
        bool held[SIZE] = {0};
        for (int step = 0; step < round; step++) {
            const uint64_t first = pg_rng_below(&rng, SIZE - 20),
                           count = 1 + pg_rng_below(&rng, 20);
            pg_ranges_add(&set, (struct pg_range){first, first + count});
            memset(held + first, true, count);
        }
        for (uint64_t first = 0; first < SIZE; first++) {
            struct pg_range run = {first, SIZE};
            uint64_t end = first;
            while (end < SIZE && held[end] == held[first])
                end++;
            assert_int_equal(pg_ranges_hold(&set, &run), held[first]);
            assert_int_equal(run.end, end);
        }
        free(set.items);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_has_a_few_thousand_chunks_of_bounded_size),
        cmocka_unit_test(chunks_that_reduce_are_fewer),
        cmocka_unit_test(chunks_hold_whole_groups),
        cmocka_unit_test(the_check_samples_the_start_middle_and_end),
        cmocka_unit_test(rows_that_belong_together_are_never_parted),
        cmocka_unit_test(ranges_agree_with_a_plain_array),
    };
    return cmocka_run_group_tests(tests, rig_enter, rig_leave);
}
