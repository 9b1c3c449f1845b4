#include "tables.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "base/rng.h"
#include "table/file.h"

/* The file, followed by any warnings. The caller frees it. */
static char *written(const struct pg_csv_output *output, uint64_t rows,
                     const struct pg_column_write *columns, size_t count)
{
    const int fd = memory_file("", 0);
    struct pg_sink *sink = pg_csv_sink(fd, "out.csv", output);
    struct pg_error error;
    assert_int_equal(lseek(fd, 0, SEEK_END), 0);
    assert_ok(sink->ops->write(sink, rows, columns, count, &error), &error);
    assert_ok(sink->ops->finish(sink, &error), &error);
    struct pg_buf text = {0};
    assert_true(lseek(fd, 0, SEEK_SET) == 0 && pg_file_slurp(fd, SIZE_MAX, &text));
    sink->ops->take_warnings(sink, &text);
    sink->ops->close(sink);
    close(fd);
    return pg_buf_take(&text);
}

/* `cells` are each followed by '|'. */
static void assert_text_written(const char *header, const char *cells, bool keep_formulas,
                                const char *expected)
{
    struct pg_texts texts = {0};
    for (; *cells; cells++) {
        if (*cells == '|')
            PG_PUSH(texts.ends, texts.bytes.size);
        else
            pg_buf_add(&texts.bytes, cells, 1);
    }
    char *text = written(&(struct pg_csv_output){&header, 1, keep_formulas}, texts.ends.count,
                         &(struct pg_column_write){.texts = &texts}, 1);
    assert_string_equal(text, expected);
    free(text);
    pg_buf_free(&texts.bytes);
    free(texts.ends.items);
}

TEST(text_is_quoted_where_it_must_be)
{
    assert_text_written("a,b", "x y|5\"|l\nm|| p|", false,
                        "\"a,b\"\nx y\n\"5\"\"\"\n\"l\nm\"\n\"\"\n\" p\"\n");
    assert_text_written("no rows", "", false, "no rows\n");
}

TEST(formulas_are_guarded_with_one_warning)
{
    assert_text_written("=h", "@a|+a|-1+2|=a,b|\tc|-1.5|+2e3|-1,5|-|a=b|", false,
                        "'=h\n'@a\n'+a\n'-1+2\n\"'=a,b\"\n\"'\tc\"\n-1.5\n+2e3\n\"-1,5\"\n-\na=b\n"
                        "out.csv: text that a spreadsheet would run as a formula, such as \"=h\", "
                        "is written after an apostrophe; --keep-formulas leaves it as it is\n");
    assert_text_written("=h", "@a|", true, "=h\n@a\n");
}

/* A NaN is read back as some NaN. */
static void assert_same(enum pg_type type, const void *a, const void *b)
{
    if (type == PG_FLOAT && isnan(*(const float *)a))
        assert_true(isnan(*(const float *)b));
    else if (type == PG_DOUBLE && isnan(*(const double *)a))
        assert_true(isnan(*(const double *)b));
    else
        assert_memory_equal(a, b, pg_type_size(type));
}

TEST(random_bits_of_every_type_are_read_back)
{
    enum { ROWS = 30000 };
    uint64_t(*values)[PG_TYPE_COUNT] = pg_alloc(ROWS, sizeof *values);
    struct pg_rng rng = pg_rng_seeded(7);
    struct pg_column_write columns[PG_TYPE_COUNT];
    for (enum pg_type type = PG_CHAR; type <= PG_DOUBLE; type++) {
        columns[type] = (struct pg_column_write){NULL, 1, type, &values[0][type], sizeof *values};
        for (size_t row = 0; row < ROWS; row++)
            values[row][type] = pg_rng_next(&rng);
    }
    char *text = written(&(struct pg_csv_output){0}, ROWS, columns, PG_TYPE_COUNT);
    struct table table = open_text(text);
    assert_int_equal(table.source->rows, ROWS);
    char *back = pg_alloc(ROWS, sizeof(uint64_t));
    for (enum pg_type type = PG_CHAR; type <= PG_DOUBLE; type++) {
        assert_ok(read_column(&table, type, type, back), &table.error);
        for (size_t row = 0; row < ROWS; row++)
            assert_same(type, &values[row][type], back + row * pg_type_size(type));
    }
    close_table(&table);
    free(back);
    free(text);
    free(values);
}

TEST(adjacent_columns_are_written_side_by_side)
{
    const float matrix[2][3] = {{1.5F, NAN, 9}, {100000, -INFINITY, 9}};
    const int16_t ids[] = {-1, 2};
    const struct pg_column_write columns[] = {{NULL, 2, PG_FLOAT, matrix, sizeof matrix[0]},
                                              {NULL, 1, PG_SHORT, ids, sizeof ids[0]}};
    char *text = written(&(struct pg_csv_output){0}, 2, columns, 2);
    assert_string_equal(text, "1.5,NaN,-1\n100000,-Inf,2\n");
    free(text);
}

TEST(a_full_disk_is_reported)
{
    const int fd = open("/dev/full", O_WRONLY | O_CLOEXEC);
    const char *header = "y";
    struct pg_sink *sink = pg_csv_sink(fd, "out.csv", &(struct pg_csv_output){&header, 1, false});
    struct pg_error error;
    assert_false(sink->ops->finish(sink, &error));
    assert_int_equal(error.status, PG_FAILED);
    assert_contains(error.text, "cannot write out.csv: No space left");
    sink->ops->close(sink);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_quoted_where_it_must_be),
        cmocka_unit_test(formulas_are_guarded_with_one_warning),
        cmocka_unit_test(random_bits_of_every_type_are_read_back),
        cmocka_unit_test(adjacent_columns_are_written_side_by_side),
        cmocka_unit_test(a_full_disk_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
