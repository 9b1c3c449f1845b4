#include "support/test.h"

#include <sys/mman.h>
#include <unistd.h>

#include "job/reformat.h"
#include "table/file.h"
#include "table/npy.h"

static int reformatted(int from, struct pg_schema *schema, const char *name)
{
    const int to = memfd_create("to", MFD_CLOEXEC);
    struct pg_buf warnings = {0};
    struct pg_error error;
    assert_ok(pg_reformat(from, schema, to, name, &warnings, &error), &error);
    assert_int_equal(warnings.size, 0);
    assert_int_equal(pg_npy_is_in(to), pg_npy_is_named(name));
    close(from);
    return to;
}

/* As an array and back. Frees the schema. */
static void assert_round_trip(const char *csv, struct pg_schema *schema)
{
    int fd = memfd_create("from", MFD_CLOEXEC);
    assert_true(pg_file_write(fd, csv, strlen(csv)));
    fd = reformatted(reformatted(fd, schema, "out.NPY"), schema, "out.csv");
    struct pg_buf text = {0};
    assert_true(lseek(fd, 0, SEEK_SET) == 0 && pg_file_slurp(fd, SIZE_MAX, &text));
    assert_string_equal(pg_buf_text(&text), csv);
    close(fd);
    pg_buf_free(&text);
    pg_schema_free(schema);
}

static void add_result(struct pg_schema *schema, const char *name, enum pg_field_kind kind,
                       size_t columns, enum pg_type type)
{
    PG_PUSH(schema->fields,
            (struct pg_field){pg_strdup(name), kind, columns, {PG_CELLS_NUMBERS, type}, 0});
}

static void add_kept(struct pg_schema *schema, const char *name)
{
    PG_PUSH(schema->fields,
            (struct pg_field){pg_strdup(name), PG_FIELD_KEPT, 1, {.kind = PG_CELLS_MAYBE_REAL}, 0});
}

TEST(numbers_and_text_come_back_as_they_were)
{
    struct pg_schema schema = {.rows = 3, .has_header = true};
    add_kept(&schema, "note");
    add_kept(&schema, "serial");
    add_result(&schema, "v", PG_FIELD_LANES, 2, PG_FLOAT);
    add_result(&schema, "n", PG_FIELD_NUMBERED, 1, PG_ULONG);
    assert_round_trip("note,serial,v_x,v_y,n_1\n"
                      "#1,18446744073709551617,0.1,-0,18446744073709551615\n"
                      "\" a,\n\"\"Δ\",2,NaN,-Inf,0\n"
                      ",3,1e-45,3.4028235e+38,1\n",
                      &schema);
}

TEST(a_table_may_have_no_header_and_no_rows)
{
    static const char *const tables[] = {"", "0,1\n", "0,1\n2,3\n"};
    for (size_t rows = 0; rows < PG_COUNT(tables); rows++) {
        struct pg_schema schema = {.rows = rows};
        add_kept(&schema, "column_1");
        add_result(&schema, "y", PG_FIELD_SINGLE, 1, PG_INT);
        assert_round_trip(tables[rows], &schema);
    }
}

TEST(a_long_table_takes_several_batches)
{
    enum { ROWS = 40000, COLUMNS = 20 };
    struct pg_buf text = {0};
    for (int i = 0; i < ROWS * COLUMNS; i++)
        pg_buf_printf(&text, "%d.5%c", i, (i + 1) % COLUMNS ? ',' : '\n');
    struct pg_schema schema = {.rows = ROWS};
    add_result(&schema, "c", PG_FIELD_NUMBERED, COLUMNS, PG_FLOAT);
    assert_round_trip(pg_buf_text(&text), &schema);
    pg_buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_and_text_come_back_as_they_were),
        cmocka_unit_test(a_table_may_have_no_header_and_no_rows),
        cmocka_unit_test(a_long_table_takes_several_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
