/* Arrays that are put together by hand. e2e/test_npy.py has those that NumPy writes and reads. */
#include "tables.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "table/file.h"
#include "table/npy.h"

#define PLAIN(type, shape) "{'descr': '" type "', 'fortran_order': False, 'shape': " shape "}"
#define RECORDS(fields, shape) "{'descr': [" fields "], 'fortran_order': False, 'shape': " shape "}"

static struct table open_file(int fd)
{
    struct table table = {.fd = fd};
    table.source = pg_npy_source(fd, "t.npy", &table.error);
    return table;
}

static struct table open_version(uint8_t version, const char *header, const void *data, size_t size)
{
    struct pg_buf file = {0};
    pg_buf_printf(&file, "\x93NUMPY%c%c", version, 0);
    pg_buf_add(&file, &(uint32_t){(uint32_t)strlen(header)}, version == 1 ? 2 : 4);
    pg_buf_add_text(&file, header);
    pg_buf_add(&file, data, size);
    const int fd = memory_file(file.data, file.size);
    pg_buf_free(&file);
    return open_file(fd);
}

static struct table open_array(const char *header, const void *data, size_t size)
{
    struct table table = open_version(1, header, data, size);
    assert_ok(table.source, &table.error);
    return table;
}

static void assert_cells(struct table *table, size_t column, const char *expected)
{
    struct pg_buf text = {0};
    assert_ok(read_cells(table, column, 0, table->source->rows, &text), &table->error);
    assert_string_equal(pg_buf_text(&text), expected);
    pg_buf_free(&text);
}

TEST(a_header_may_be_spelt_in_any_way_that_python_has)
{
    static const char *const headers[] = {
        PLAIN("<i2", "(2,)"),
        "{\"shape\":(2,1),\"fortran_order\":True,\"descr\":\"=i2\",}  \n",
        "{u'descr': u'<i2', u'fortran_order': False, u'shape': (2L,), }",
        RECORDS("(('a title', 'x'), '<i2',),", "(2,)"),
    };
    for (size_t i = 0; i < 3 * PG_COUNT(headers); i++) {
        struct table table = open_version((uint8_t)(1 + i % 3), headers[i / 3], "\7\0\377\377", 4);
        assert_ok(table.source, &table.error);
        assert_cells(&table, 0, "7|-1|");
        close_table(&table);
    }
}

TEST(what_is_no_table_is_refused_by_name)
{
    static const char *const cases[][2] = {
        {PLAIN("|O", "(1,)"), "pickled"},
        {RECORDS("('a', '<f4'), ('b', '|O')", "(1,)"), "pickled"},
        {PLAIN("<f4", "()"), "one value"},
        {PLAIN("<f4", "(1, 1, 1)"), "3 dimensions"},
        {RECORDS("('a', '<f4')", "(1, 1)"), "2 dimensions"},
        {RECORDS("('a', [('b', '<f4')])", "(1,)"), "fields inside a field"},
        {PLAIN("<f4", "(1, 0)"), "no columns"},
        {RECORDS("", "(1,)"), "no columns"},
        {PLAIN("<f4", "(1, 1000001)"), "1,000,000 columns"},
        {PLAIN("<U99999999", "(1,)"), "64 MiB"},
        {PLAIN("<f4", "(4611686018427387904,)"), "more rows than"},
        {PLAIN("<f4", "(3,)"), "3 rows need 12 bytes, but it has 8"},
        {PLAIN("<q4", "(1,)"), "unknown type '<q4'"},
        {PLAIN("<f4", "(-1,)"), "damaged header at byte 62"},
        {PLAIN("<f4", "(1,)") "x", "damaged header"},
        {"{'descr': '<f4', 'descr': '<f4', 'shape': (1,)}", "damaged header"},
        {"{'descr': '<f4', 'shape': (1,)}", "damaged header"},
        {RECORDS("('a\\x00', '<f4')", "(1,)"), "damaged header"},
    };
    for (size_t i = 0; i < PG_COUNT(cases); i++) {
        struct table table = open_version(1, cases[i][0], "12345678", 8);
        assert_null(table.source);
        assert_int_equal(table.error.status, PG_BAD_INPUT);
        assert_contains(table.error.text, cases[i][1]);
        close_table(&table);
    }
    struct table table = open_version(4, PLAIN("<f4", "(0,)"), "", 0);
    assert_contains(table.error.text, "t.npy is in version 4.0");
    close_table(&table);
}

TEST(a_file_cut_anywhere_is_refused_and_one_that_goes_on_gets_a_warning)
{
    struct table table = open_array(PLAIN("|u1", "(2,)"), "abc", 3);
    char *warnings = take_warnings(&table);
    assert_contains(warnings, "after its array");
    free(warnings);
    for (off_t size = lseek(table.fd, 0, SEEK_END) - 2; size >= 0; size--) {
        struct pg_error error;
        assert_int_equal(ftruncate(table.fd, size), 0);
        assert_null(pg_npy_source(table.fd, "t.npy", &error));
        assert_int_equal(error.status, PG_BAD_INPUT);
    }
    assert_false(read_column(&table, 0, PG_UCHAR, (uint8_t[2]){0}));
    assert_contains(table.error.text, "changed while it was being read");
    close_table(&table);
}

TEST(fields_are_columns_and_padding_is_none)
{
    static const char record[] = "\2..\0\1\0\2caf\xe9\0\xe9\0\0\0\0\0\0\0\0\x3c........";
    struct table table =
        open_array(RECORDS("('\xe9\\'\\u0394', '|b1'), ('', '|V2'), ('v', '>u2', (2,)), "
                           "('s', '|S5'), ('u', '<U2'), ('h', '<f2'), ('t', '<M8[ns]')",
                           "(1,)"),
                   record, sizeof record - 1);
    static const char *const columns[][2] = {{"é'Δ", "1|"},  {"v_1", "1|"}, {"v_2", "2|"},
                                             {"s", "café|"}, {"u", "é|"},   {"h", "1|"}};
    assert_int_equal(table.source->columns, 7);
    for (size_t i = 0; i < PG_COUNT(columns); i++) {
        assert_string_equal(table.source->headers[i], columns[i][0]);
        assert_cells(&table, i, columns[i][1]);
    }
    assert_false(read_column(&table, 4, PG_INT, &(int32_t){0}));
    assert_contains(table.error.text, "t.npy column 5 (u) holds str");
    assert_false(read_cells(&table, 6, 0, 1, &(struct pg_buf){0}));
    assert_contains(table.error.text, "holds datetime64");
    close_table(&table);
}

TEST(halves_are_widened_exactly)
{
    const uint16_t halves[] = {0x0001, 0x03ff, 0x0400, 0xc100, 0x7bff, 0x8000, 0xfc00, 0x7e00};
    const float expected[] = {0x1p-24F, 0x3ffp-24F, 0x1p-14F, -2.5F, 65504, -0.0F, -INFINITY};
    float values[PG_COUNT(halves)];
    struct table table = open_array(PLAIN("<f2", "(8,)"), halves, sizeof halves);
    assert_ok(read_column(&table, 0, PG_FLOAT, values), &table.error);
    assert_memory_equal(values, expected, sizeof expected);
    assert_true(isnan(values[7]));
    close_table(&table);
}

/* `problem` is NULL if the one cell of the array fits the type. */
static void assert_fit(const char *header, const void *cell, enum pg_type type, const char *problem)
{
    struct table table = open_array(header, cell, 8);
    assert_int_equal(read_column(&table, 0, type, &(uint64_t){0}), !problem);
    if (problem)
        assert_contains(table.error.text, problem);
    close_table(&table);
}

TEST(a_value_must_fit_the_argument)
{
    const char *reals = PLAIN("<f8", "(1,)"), *longs = PLAIN("<i8", "(1,)");
    assert_fit(reals, &(double){1.5}, PG_INT, "1.5 is not a whole number");
    assert_fit(reals, &(double){NAN}, PG_INT, "NaN is not a whole number");
    assert_fit(reals, &(double){INFINITY}, PG_ULONG, "Inf is out of range");
    assert_fit(reals, &(double){INFINITY}, PG_FLOAT, NULL);
    assert_fit(reals, &(double){1e39}, PG_FLOAT, "1e+39 is out of range for float");
    assert_fit(reals, &(double){-0x1p63}, PG_LONG, NULL);
    assert_fit(reals, &(double){0x1p63}, PG_LONG, "out of range");
    assert_fit(reals, &(double){-0.0}, PG_UCHAR, NULL);
    assert_fit(longs, &(int64_t){-128}, PG_CHAR, NULL);
    assert_fit(longs, &(int64_t){-129}, PG_CHAR, "-129 is out of range for char");
    assert_fit(longs, &(int64_t){INT64_MIN}, PG_ULONG, "out of range");
    assert_fit(PLAIN("<u8", "(1,)"), &(uint64_t){UINT64_MAX}, PG_LONG, "out of range");
}

TEST(an_integer_is_rounded_once_with_one_warning)
{
    const int64_t longs[] = {1 << 24, -(INT64_C(1) << 60) - (INT64_C(1) << 36) - 1, (1 << 24) + 1};
    float values[3];
    struct table table = open_array(PLAIN("<i8", "(3,)"), longs, sizeof longs);
    assert_ok(read_column(&table, 0, PG_FLOAT, values), &table.error);
    assert_true(values[1] == -0x1.000002p60F);
    char *warnings = take_warnings(&table);
    assert_string_equal(warnings,
                        "t.npy row 2, column 1, counting from 1: -1152921573326323713 "
                        "loses digits as a float; to keep them, make the argument long\n");
    free(warnings);
    close_table(&table);
}

/* Each cell is its own number in C order. */
static struct table open_numbered(size_t rows, size_t columns, bool by_column)
{
    int32_t *cells = pg_alloc(rows * columns, sizeof *cells);
    for (size_t i = 0; i < rows * columns; i++)
        cells[by_column ? i % columns * rows + i / columns : i] = (int32_t)i;
    char *header = pg_format("{'descr': '<i4', 'fortran_order': %s, 'shape': (%zu, %zu)}",
                             by_column ? "True" : "False", rows, columns);
    struct table table = open_array(header, cells, rows * columns * sizeof *cells);
    free(header);
    free(cells);
    return table;
}

/* All but the first row, as they are and as doubles. */
static void assert_numbered(struct table *table, size_t column, size_t count)
{
    struct pg_source *source = table->source;
    const size_t rows = source->rows - 1;
    int32_t *same = pg_alloc(rows * count, sizeof *same);
    double *wide = pg_alloc(rows * count, sizeof *wide);
    const struct pg_column_read reads[] = {{column, count, PG_INT, same, count * sizeof *same},
                                           {column, count, PG_DOUBLE, wide, count * sizeof *wide}};
    assert_ok(source->ops->read(source, 1, rows, reads, 2, &table->error), &table->error);
    size_t wrong = 0;
    for (size_t i = 0; i < rows * count; i++) {
        const int32_t expected = (int32_t)((1 + i / count) * source->columns + column + i % count);
        wrong += same[i] != expected || wide[i] != expected;
    }
    assert_int_equal(wrong, 0);
    free(same);
    free(wide);
}

TEST(tall_and_wide_arrays_are_read_in_either_order)
{
    static const size_t shapes[][2] = {{200000, 3}, {5, 70000}, {1500, 200}, {2, 2}};
    for (size_t i = 0; i < 2 * PG_COUNT(shapes); i++) {
        const size_t columns = shapes[i / 2][1];
        struct table table = open_numbered(shapes[i / 2][0], columns, i % 2);
        assert_numbered(&table, 0, columns);
        assert_numbered(&table, 1, columns - 1);
        assert_numbered(&table, columns - 1, 1);
        close_table(&table);
    }
}

TEST(the_earliest_bad_cell_is_the_one_reported)
{
    for (int by_column = 0; by_column < 2; by_column++) {
        struct table table = open_numbered(100, 3, by_column);
        const struct pg_column_read read = {0, 3, PG_CHAR, (int8_t[300]){0}, 3};
        assert_false(table.source->ops->read(table.source, 0, 100, &read, 1, &table.error));
        assert_contains(table.error.text, "t.npy row 43, column 3, counting from 1: 128 is out");
        close_table(&table);
    }
}

static bool write_array(int fd, const struct pg_schema *schema,
                        const struct pg_column_write *columns, struct pg_error *error)
{
    struct pg_sink *sink = pg_npy_sink(fd, "out.npy", schema, error);
    const bool ok = sink->ops->write(sink, schema->rows, columns, schema->fields.count, error) &&
                    sink->ops->finish(sink, error);
    sink->ops->close(sink);
    return ok;
}

TEST(a_long_header_is_written_in_a_later_version)
{
    enum { FIELDS = 6000 };
    const int16_t value = -5;
    struct pg_schema schema = {.rows = 1};
    struct pg_column_write *columns = pg_alloc(FIELDS, sizeof *columns);
    for (size_t i = 0; i < FIELDS; i++) {
        PG_PUSH(
            schema.fields,
            (struct pg_field){
                pg_format("it's\\%zu", i), PG_FIELD_SINGLE, 1, {PG_CELLS_NUMBERS, PG_SHORT}, 0});
        columns[i] = (struct pg_column_write){NULL, 1, PG_SHORT, &value, sizeof value};
    }
    const int fd = memory_file("", 0);
    struct pg_error error;
    assert_ok(write_array(fd, &schema, columns, &error), &error);
    assert_int_equal((lseek(fd, 0, SEEK_END) - FIELDS * sizeof value) % 64, 0);
    struct table table = open_file(fd);
    assert_ok(table.source, &table.error);
    assert_string_equal(table.source->headers[FIELDS - 1], "it's\\5999");
    assert_cells(&table, FIELDS - 1, "-5|");
    close_table(&table);

    const int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    assert_false(write_array(full, &schema, columns, &error));
    assert_contains(error.text, "cannot write out.npy: No space left");
    close(full);
    pg_schema_free(&schema);
    free(columns);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_header_may_be_spelt_in_any_way_that_python_has),
        cmocka_unit_test(what_is_no_table_is_refused_by_name),
        cmocka_unit_test(a_file_cut_anywhere_is_refused_and_one_that_goes_on_gets_a_warning),
        cmocka_unit_test(fields_are_columns_and_padding_is_none),
        cmocka_unit_test(halves_are_widened_exactly),
        cmocka_unit_test(a_value_must_fit_the_argument),
        cmocka_unit_test(an_integer_is_rounded_once_with_one_warning),
        cmocka_unit_test(tall_and_wide_arrays_are_read_in_either_order),
        cmocka_unit_test(the_earliest_bad_cell_is_the_one_reported),
        cmocka_unit_test(a_long_header_is_written_in_a_later_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
