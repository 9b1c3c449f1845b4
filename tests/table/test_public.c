/* The public files of ../shared/data, against what their READMEs say. */
#include "tables.h"

#include <fcntl.h>
#include <jansson.h>
#include <math.h>

static char *shared_path(const char *folder, const char *name, const char *extension)
{
    char *relative = pg_format("data/%s/%s.%s", folder, name, extension);
    char *path = pg_test_shared(relative);
    free(relative);
    return path;
}

static struct table open_shared(const char *folder, const char *name)
{
    char *path = shared_path(folder, name, "csv");
    struct table table = {.fd = open(path, O_RDONLY | O_CLOEXEC)};
    table.source = pg_csv_source(table.fd, name, NULL, "/tmp", &table.error);
    assert_ok(table.source, &table.error);
    free(path);
    return table;
}

static void check_against_json(const char *name)
{
    char *path = shared_path("csv/json", name, "json");
    json_t *rows = json_load_file(path, 0, NULL);
    struct table table = open_shared("csv/csvs", name);
    assert_int_equal(table.source->rows, json_array_size(rows));
    assert_int_equal(table.source->columns, json_object_size(json_array_get(rows, 0)));
    for (size_t column = 0; column < table.source->columns; column++) {
        struct pg_buf got = {0}, expected = {0};
        assert_ok(read_cells(&table, column, 0, table.source->rows, &got), &table.error);
        for (size_t row = 0; row < json_array_size(rows); row++) {
            json_t *cell =
                json_object_get(json_array_get(rows, row), table.source->headers[column]);
            assert_non_null(cell);
            pg_buf_printf(&expected, "%s|", json_string_value(cell));
        }
        assert_string_equal(pg_buf_text(&got), pg_buf_text(&expected));
        pg_buf_free(&got);
        pg_buf_free(&expected);
    }
    close_table(&table);
    json_decref(rows);
    free(path);
}

TEST(csv_spectrum_matches_its_json)
{
    static const char *const names[] = {"comma_in_quotes",
                                        "empty",
                                        "empty_crlf",
                                        "escaped_quotes",
                                        "json",
                                        "newlines",
                                        "newlines_crlf",
                                        "quotes_and_newlines",
                                        "simple",
                                        "simple_crlf",
                                        "utf8"};
    for (size_t i = 0; i < PG_COUNT(names); i++)
        check_against_json(names[i]);
}

static void check_sum(const char *name, size_t column, const char *header, uint64_t rows,
                      size_t missing, double sum)
{
    struct table table = open_shared("real", name);
    assert_int_equal(table.source->rows, rows);
    assert_string_equal(table.source->headers[column], header);
    double *values = pg_alloc(rows, sizeof *values);
    assert_ok(read_column(&table, column, PG_DOUBLE, values), &table.error);
    for (size_t row = 0; row < rows; row++) {
        if (isnan(values[row]))
            missing--;
        else
            sum -= values[row];
    }
    assert_int_equal(missing, 0);
    assert_true(fabs(sum) < 1e-6);
    free(values);
    close_table(&table);
}

TEST(real_files_have_their_published_sums)
{
    check_sum("penguins", 2, "bill_length_mm", 344, 2, 15021.3);
    check_sum("winequality-white", 3, "residual sugar", 4898, 0, 31305.15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_spectrum_matches_its_json),
        cmocka_unit_test(real_files_have_their_published_sums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
