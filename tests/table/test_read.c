/* Ranges, threads, types and limits, on files large enough to have many blocks. */
#include "tables.h"

#include <unistd.h>

#include "base/rng.h"
#include "table/csv_index.h"
#include "table/number.h"
#include "table/scan.h"

enum { ROWS = 60000 };

/* Row i is: i, awkward text, i / 4. */
static char *awkward_table(void)
{
    static const char *const texts[] = {"plain", "5\" pipe", "\"a,\n1,\"\"b\"\",2\r\n\"",
                                        "",      " \"\n\" ", "\"x\" y\""};
    static const char *const ends[] = {"\n", "\r\n", "\r", "\n\n", "\n \r\n"};
    struct pg_rng rng = pg_rng_seeded(3);
    struct pg_buf text = {0};
    pg_buf_add_text(&text, "i,s,x\n");
    for (int i = 0; i < ROWS; i++)
        pg_buf_printf(&text, "%d,%s,%.2f%s", i, texts[pg_rng_below(&rng, PG_COUNT(texts))], i / 4.0,
                      ends[pg_rng_below(&rng, PG_COUNT(ends))]);
    return pg_buf_take(&text);
}

static void check_range(struct table *table, uint64_t first, uint64_t rows)
{
    struct row {
        int32_t i;
        float x;
    } *got = pg_alloc(rows, sizeof *got);
    const struct pg_column_read reads[] = {{2, 1, PG_FLOAT, &got->x, sizeof *got},
                                           {0, 1, PG_INT, &got->i, sizeof *got}};
    assert_ok(table->source->ops->read(table->source, first, rows, reads, 2, &table->error),
              &table->error);
    for (uint64_t i = 0; i < rows; i++)
        assert_true(got[i].i == (int32_t)(first + i) && got[i].x == (float)(first + i) / 4);
    free(got);
}

TEST(any_ranges_read_as_the_whole_does)
{
    char *text = awkward_table();
    struct table table = open_text(text);
    assert_int_equal(table.source->rows, ROWS);
    check_range(&table, 0, ROWS);

    struct pg_buf whole = {0}, pieces = {0};
    assert_ok(read_cells(&table, 1, 0, ROWS, &whole), &table.error);
    struct pg_rng rng = pg_rng_seeded(4);
    for (uint64_t first = 0, rows; first < ROWS; first += rows) {
        rows = 1 + pg_rng_below(&rng, PG_MIN(ROWS - first, 1U << first % 13));
        check_range(&table, first, rows);
        assert_ok(read_cells(&table, 1, first, rows, &pieces), &table.error);
    }
    assert_string_equal(pg_buf_text(&whole), pg_buf_text(&pieces));
    pg_buf_free(&whole);
    pg_buf_free(&pieces);
    close_table(&table);
    free(text);
}

TEST(the_count_is_right_however_many_threads_share_it)
{
    char *text = awkward_table();
    const struct pg_csv_file file = {memory_file(text, strlen(text)), "t.csv", 0, strlen(text)};
    const struct pg_csv_dialect dialect = {.delimiter = ',', .line = 1};
    for (size_t parts = 1; parts <= 16; parts++) {
        struct pg_csv_index index = {0};
        struct pg_error error;
        assert_ok(pg_csv_index_build(&index, &file, &dialect, parts, &error), &error);
        assert_int_equal(index.rows, ROWS + 1);
        assert_int_equal(strtol(text + index.last.offset, NULL, 10), ROWS - 1);
        assert_int_equal(index.last.line, 1 + pg_csv_count_line_ends((struct pg_span){
                                                  text, text + index.last.offset}));
        free(index.places.items);
    }
    close(file.fd);
    free(text);
}

TEST(every_scan_level_finds_the_same_bytes)
{
    struct pg_rng rng = pg_rng_seeded(5);
    char text[300 + PG_SCAN_SLACK];
    uint32_t positions[sizeof text];
    for (uint32_t size = 0; size <= 300; size++) {
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = ",\"\r\n\xac\x8a"
                      "1a"[pg_rng_below(&rng, 1 + size % 8)];
        for (int level = PG_SCAN_PORTABLE; level <= (int)pg_scan_best(); level++) {
            const size_t count =
                pg_scan((enum pg_scan_level)level, text, size, ",\"\r\n", positions);
            size_t found = 0;
            for (uint32_t i = 0; i < size; i++)
                if (strchr(",\"\r\n", text[i]))
                    assert_true(found < count && positions[found++] == i);
            assert_int_equal(count, found);
        }
    }
}

/* Random strings of a number's characters, amid good cells so that they are batched. */
TEST(a_cell_means_what_pg_number_parse_says)
{
    static const char letters[] = "01234567890123456789..-e+:/";
    static const enum pg_type types[] = {PG_FLOAT, PG_DOUBLE, PG_INT};
    struct pg_rng rng = pg_rng_seeded(6);
    for (int trial = 0; trial < 5000; trial++) {
        char cell[16] = {0};
        const size_t size = 1 + pg_rng_below(&rng, 11);
        for (size_t i = 0; i < size; i++)
            cell[i] = letters[pg_rng_below(&rng, sizeof letters - 1)];
        char *text = pg_format("x\n%s\n%s\n1\n2\n", trial % 2 ? "5.0" : "5", cell);
        struct table table = open_text(text);
        for (size_t i = 0; i < PG_COUNT(types); i++) {
            const enum pg_type type = types[i];
            double expected, got[4];
            const bool ok = pg_number_parse(cell, size, type, &expected) == PG_NUMBER_OK;
            assert_int_equal(read_column(&table, 0, type, got), ok);
            if (ok)
                assert_memory_equal((char *)got + pg_type_size(type), &expected,
                                    pg_type_size(type));
        }
        close_table(&table);
        free(text);
    }
}

/* Every seventh cell is too long for a batch, and one column has decimal commas. */
TEST(a_wide_table_is_read_across_its_rows)
{
    enum { LINES = 3, COLUMNS = 150, COMMAS = 70 };
    struct pg_buf text = {0};
    for (int i = 0; i < LINES * COLUMNS; i++)
        pg_buf_printf(&text, "%s%d%c5%s%c", i % 2 ? "-" : "", i, i % COLUMNS == COMMAS ? ',' : '.',
                      i % 7 ? "" : "0000000", (i + 1) % COLUMNS ? '\t' : '\n');
    struct table table = open_text(pg_buf_text(&text));
    float values[LINES * COLUMNS];
    struct pg_column_read read = {0, COLUMNS, PG_FLOAT, values, sizeof values / LINES};
    assert_ok(table.source->ops->read(table.source, 0, LINES, &read, 1, &table.error),
              &table.error);
    for (int i = 0; i < LINES * COLUMNS; i++)
        assert_true(values[i] == (i % 2 ? -i - 0.5 : i + 0.5));
    read.type = PG_INT;
    assert_false(table.source->ops->read(table.source, 0, LINES, &read, 1, &table.error));
    assert_contains(table.error.text, "line 1, column 1:");
    close_table(&table);
    pg_buf_free(&text);
}

TEST(integer_columns_refuse_what_they_cannot_hold)
{
    static const char *const problems[] = {"\"NA\" is a missing value", "the empty cell",
                                           "not a whole number", "out of range for uchar"};
    struct table table = open_text("a,b,c,d,e\n3.0,1,1,255,18014398509481985\nNA,,1.5,256,1\n");
    int64_t values[2];
    for (size_t i = 0; i < PG_COUNT(problems); i++) {
        assert_false(read_column(&table, i, PG_UCHAR, values));
        assert_contains(table.error.text, "t.csv line 3");
        assert_contains(table.error.text, problems[i]);
    }
    assert_ok(read_column(&table, 4, PG_LONG, values), &table.error);
    assert_int_equal(values[0], 18014398509481985);
    close_table(&table);
}

TEST(the_earliest_bad_cell_is_the_one_reported)
{
    struct table table = open_text("a,b\n1,2\n3,first\nsecond,4\n5\n");
    float values[4][2];
    const struct pg_column_read read = {0, 2, PG_FLOAT, values, sizeof values[0]};
    assert_false(table.source->ops->read(table.source, 0, 4, &read, 1, &table.error));
    assert_contains(table.error.text, "line 3, column 2 (b): \"first\"");
    close_table(&table);
}

TEST(lost_digits_are_reported_once)
{
    struct table table = open_text("id\n16777218\n16777217.5\n16777217\n123456789\n");
    for (int pass = 0; pass < 2; pass++) {
        float values[4];
        assert_ok(read_column(&table, 0, PG_FLOAT, values), &table.error);
        char *warnings = take_warnings(&table);
        assert_string_equal(warnings,
                            pass ? ""
                                 : "t.csv line 4, column 1 (id): \"16777217\" loses digits "
                                   "as a float; to keep them, make the argument long or double\n");
        free(warnings);
    }
    close_table(&table);
}

TEST(a_file_that_shrinks_fails_the_read)
{
    struct table table = open_text("x\n1\n2\n");
    assert_int_equal(ftruncate(table.fd, 3), 0);
    float values[2];
    assert_false(read_column(&table, 0, PG_FLOAT, values));
    assert_contains(table.error.text, "changed while it was being read");
    close_table(&table);
}

TEST(wide_and_tall_matrices_need_no_header)
{
    enum { CELLS = 33 * 13200 };
    float *values = pg_alloc(CELLS, sizeof *values);
    for (size_t columns = 33; columns <= 13200; columns *= 400) {
        struct pg_buf text = {0};
        for (size_t i = 0; i < CELLS; i++)
            pg_buf_printf(&text, "%zu.5%c", i, (i + 1) % columns ? ',' : '\n');
        struct table table = open_text(pg_buf_text(&text));
        assert_null(table.source->headers);
        assert_int_equal(table.source->columns, columns);
        const struct pg_column_read read = {0, columns, PG_FLOAT, values, columns * sizeof *values};
        assert_ok(table.source->ops->read(table.source, 0, CELLS / columns, &read, 1, &table.error),
                  &table.error);
        for (size_t i = 0; i < CELLS; i++)
            assert_true(values[i] == (float)i + 0.5F);
        close_table(&table);
        pg_buf_free(&text);
    }
    free(values);
}

/* `start`, then `size` bytes of cells that are `width` long. With no `problem` it must open. */
static void check_limit(const char *start, size_t size, size_t width, const char *problem)
{
    struct pg_buf text = {0};
    pg_buf_add_text(&text, start);
    uint8_t *line = memset(pg_buf_reserve(&text, size), 'a', size);
    for (size_t i = width; i < size; i += width + 1)
        line[i] = ',';
    struct table table = open_bytes(text.data, text.size + size, NULL);
    assert_int_equal(table.source == NULL, problem != NULL);
    if (problem)
        assert_contains(table.error.text, problem);
    close_table(&table);
    pg_buf_free(&text);
}

TEST(limits_are_refused_by_name)
{
    check_limit("x\n", PG_CSV_CELL_MAX, PG_CSV_CELL_MAX, NULL);
    check_limit("x\n", PG_CSV_CELL_MAX + 1, PG_CSV_LINE_MAX,
                "line 2 has a cell longer than the limit of 1 MiB");
    check_limit("x\n\"", 2 * PG_CSV_CELL_MAX, 9, "not closed within the limit of 1 MiB");
    check_limit("", 2 * PG_CSV_COLUMNS_MAX - 1, 1, NULL);
    check_limit("", 2 * PG_CSV_COLUMNS_MAX + 1, 1, "limit of 1,000,000 columns");
    check_limit("x\n", PG_CSV_LINE_MAX + 1, 1000, "line 2 is longer than the limit of 64 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_ranges_read_as_the_whole_does),
        cmocka_unit_test(the_count_is_right_however_many_threads_share_it),
        cmocka_unit_test(every_scan_level_finds_the_same_bytes),
        cmocka_unit_test(a_cell_means_what_pg_number_parse_says),
        cmocka_unit_test(a_wide_table_is_read_across_its_rows),
        cmocka_unit_test(integer_columns_refuse_what_they_cannot_hold),
        cmocka_unit_test(the_earliest_bad_cell_is_the_one_reported),
        cmocka_unit_test(lost_digits_are_reported_once),
        cmocka_unit_test(a_file_that_shrinks_fails_the_read),
        cmocka_unit_test(wide_and_tall_matrices_need_no_header),
        cmocka_unit_test(limits_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
