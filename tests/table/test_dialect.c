/* Small files in many forms, and what each must be read as. */
#include "tables.h"

#include "table/number.h"

struct example {
    const char *text;
    const char *expected; /* as show() writes it, or after '!', part of the error */
    struct pg_csv_options options;
};

/* NAME=1|2| for each column. One whose first cell is a word in lower case is shown as text. */
static bool show(struct table *table, struct pg_buf *to)
{
    const struct pg_source *source = table->source;
    for (size_t column = 0; column < source->columns; column++) {
        pg_buf_printf(to, "%s%s=", column ? " " : "",
                      source->headers ? source->headers[column] : "?");
        const size_t start = to->size;
        if (!read_cells(table, column, 0, source->rows, to))
            return false;
        if (pg_buf_text(to)[start] >= 'a' && to->data[start] <= 'z')
            continue;
        to->size = start;
        double values[16];
        assert_true(source->rows <= PG_COUNT(values));
        if (!read_column(table, column, PG_DOUBLE, values))
            return false;
        for (size_t row = 0; row < source->rows; row++) {
            char text[PG_NUMBER_TEXT_MAX];
            pg_buf_printf(to, "%.*s|", (int)pg_number_format(PG_DOUBLE, &values[row], text), text);
        }
    }
    return true;
}

static bool holds(const struct example *example, size_t size)
{
    struct table table = open_bytes(example->text, size, &example->options);
    struct pg_buf shown = {0};
    const bool ok = table.source && show(&table, &shown);
    const char *got = ok ? pg_buf_text(&shown) : table.error.text;
    const bool right = example->expected[0] == '!' ? !ok && table.error.status == PG_BAD_INPUT &&
                                                         strstr(got, example->expected + 1)
                                                   : strcmp(got, example->expected) == 0;
    if (!right)
        print_error("%s\nexpected: %s\n     got: %s\n", example->text, example->expected, got);
    pg_buf_free(&shown);
    close_table(&table);
    return right;
}

static void check(const struct example *examples, size_t count)
{
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += !holds(&examples[i], strlen(examples[i].text));
    assert_int_equal(wrong, 0);
}

TEST(one_table_reads_the_same_in_every_form)
{
    static const char *const forms[] = {
        "x,y\n1.5,2\n-3,4\n",
        "x,y\r\n1.5,2\r\n-3,4",
        "x,y\r1.5,2\r-3,4\r",
        "x,y\r\r\n1.5,2\n-3,4\r\n",
        "\xef\xbb\xbfx,y\n1.5,2\n-3,4\n",
        "x;y\n1,5;2\n-3;4\n",
        "x\ty\n1,5\t2\n-3\t4\n",
        "x|y\n1.5|2\n-3|4\n",
        "   x    y\n 1.5    2 \n  -3\t4\n",
        "x y\n1,5 2,0\n-3,0 4,0\n",
        "x , y\n 1.5 , 2\n\t-3, +4 \n",
        "\"x\",\"y\"\n\"1.5\", \"2\"\n\"-3\",\" 4 \"\n",
        "x,y\n\"1,5\",2\n\u22123,4.0e0\n",
        "sep=:\nx:y\n1.5:2\n-3:4\n",
        "# made by, \"me\n# today\nx,y\n1.5,2\n-3,4\n",
        "# x,y\n1.5,2\n-3,4\n",
        "# x y\n1.5 2\n-3 4\n",
        "My long report\nRate,100,Hz\n\nx,y\n1.5,2\n-3,4\n",
        "Report,\n,\nx,y\n1.5,2\n-3,4\n,\n,\n",
        "My long report\n\nx y\n1.5 2\n-3 4\n",
        "\n\nx,y\n\n1.5,2\n  \n-3,4\n\n\n",
        "One\nTwo\nThree\nFour\nx;y\n1,5;2\n-3;4\n",
        "Report, 2020\nBy Ann, Bob\n\nx,y\n1.5,2\n-3,4\n",
        "My report\n\nx y\n1.5 2\n-3 4\n",
        "x,y,\n1.5,2,\n-3,4,\n",
        "x,y\n1.5,2,\n-3,4,\n",
        "x,y,\n1.5,2\n-3,4\n",
    };
    size_t wrong = 0;
    for (size_t i = 0; i < PG_COUNT(forms); i++)
        wrong += !holds(&(struct example){forms[i], "x=1.5|-3| y=2|4|", {0}}, strlen(forms[i]));
    assert_int_equal(wrong, 0);
}

TEST(headers_are_told_from_rows)
{
    static const struct example examples[] = {
        {"1,2\n3,4\n", "?=1|3| ?=2|4|", {0}},
        {"NA,\n3,4\n", "?=NaN|3| ?=NaN|4|", {0}},
        {"bob,1\nann,2\n", "?=bob|ann| ?=1|2|", {0}},
        {"Title\n1,2,3\n4,5,6\n", "?=1|4| ?=2|5| ?=3|6|", {0}},
        {"Title,,\n,,\n1,2,3\n", "?=1| ?=2| ?=3|", {0}},
        {"#N/A,1\n2,3\n", "?=NaN|2| ?=1|3|", {0}},
        {"x,y\n", "x= y=", {0}},
        {"x,x\n1,2\n", "x=1| x=2|", {0}},
        {"#,x\n1,5\n", "#=1| x=5|", {0}},
        {",x\n0,5\n1,6\n", "=0|1| x=5|6|", {0}},
        {",0,1\n0,5,6\n", "=0| 0=5| 1=6|", {0}},
        {"\"x\" \"y\"\n\"1\" 5 6\n", "=1| x=5| y=6|", {0}},
        {"x\ty\nbob\t5\t6\n", "=bob| x=5| y=6|", {0}},
        {"land,2019,2020\nfr,5,6\n", "land=fr| 2019=5| 2020=6|", {0}},
        {"2019,2020\n5,6\n", "!--header", {0}},
        {"0,1\n0.5,0.25\n", "!--header", {0}},
        {"oops,7,3\n1,2,3\n", "!line 1 can be read two ways", {0}},
        {"2019,2020\n5,6\n", "2019=5| 2020=6|", {.header = "yes"}},
        {"a,b\nc,d\n", "?=a|c| ?=b|d|", {.header = "no"}},
        {"1,2\r\n3,4\r\nx,y\r\n5,6\r\n", "x=5| y=6|", {.skip = "2"}},
        {"x\n1\n", "!nothing left", {.skip = "9"}},
        {"\n \n", "!t.csv is empty", {0}},
    };
    check(examples, PG_COUNT(examples));
}

TEST(decimal_marks_are_proved_or_asked_for)
{
    static const struct example examples[] = {
        {"temp;load\n21,5;0,25\n", "temp=21.5| load=0.25|", {0}},
        {"21,5;0,25\n1,5;2,5\n", "?=21.5|1.5| ?=0.25|2.5|", {0}},
        {"x\n21,5\n1,234\n", "x=21.5|1.234|", {0}},
        {"x,y\n\"1,234\",2.5\n\"1,234,567.5\",1.234\n", "x=1234|1234567.5| y=2.5|1.234|", {0}},
        {"x;y\n1.234;2,5\n1\u00a0234;1,234\n", "x=1234|1234| y=2.5|1.234|", {0}},
        {"x,y\n1.234,5\n", "x=1.234| y=5|", {0}},
        {"x,y\n\"1,234\",5\n", "!line 2, column 1 (x): \"1,234\" can be read two ways", {0}},
        {"x;y\n1,234;5\n", "!--decimal", {0}},
        {"x;y\n1.234;5\n", "!--decimal", {0}},
        {"x;y\n1,234;1.5\n", "!--decimal", {0}},
        {"x\n1,234\n", "!--decimal", {0}},
        {"x;y\n1,5;1\n2.5;1\n", "!line 3", {0}},
        {"x;y\n1,234;5\n", "x=1.234| y=5|", {.decimal = ","}},
        {"x;y\n1,234;5\n", "x=1234| y=5|", {.decimal = "point"}},
        {"1,5\n2,5\n", "?=1.5|2.5|", {.decimal = "comma"}},
        {"a,b;c\nd,e;f\n", "!--delimiter", {0}},
        {"a,b;c\nd,e;f\n", "a,b=d,e| c=f|", {.delimiter = ";"}},
    };
    check(examples, PG_COUNT(examples));
}

TEST(no_row_is_dropped_or_shifted)
{
    static const struct example examples[] = {
        {"x,y\n1,2\n3\n4,5\n", "!line 3 has 1 cell,", {0}},
        {"x,y\n1,2\n3,4,5\n", "!line 3 has 3 cells", {0}},
        {"x,y\n1,2,3\n2,3,4\n3,4,5\n", "!line 2 has 3 cells", {0}},
        {"x,y,z\n1,2\n3,4\n", "!line 2 has 2 cells", {0}},
        {"1,2\n3,4,5\n6,7,8\n", "!line 2 has 3 cells", {0}},
        {"x\n1\n2,3\n4\n", "!line 3 has 2 cells", {0}},
        {"s,x\na,1\n\ns,x\nb,2\n", "!line 4, column 2", {0}},
        {"x,y\n1,2\n,\n3,4\n", "x=1|NaN|3| y=2|NaN|4|", {0}},
        {"x\n\n1\n\n2\n\"\"\n\n", "x=NaN|1|NaN|2|NaN|", {0}},
        {"x\r\r\n1\r\r\n2\r\r\n", "x=1|2|", {0}},
        {"Report\n\nx\n1\n", "x=1|", {0}},
        {"Report\n\"\"\nx\n1\n", "x=1|", {0}},
        {"s,x\na 5\" pipe,1\nb 6\" pipe,2\n", "s=a 5\" pipe|b 6\" pipe| x=1|2|", {0}},
        {"s,x\na,1\n\"Big\" Joe,2\n", "s=a|\"Big\" Joe| x=1|2|", {0}},
        {"s,x\na,1\n\"b,2\nc,3\n", "!line 3 opens a quote that is never closed", {0}},
        {"s,x\na,1\n\"b,2\n\"c,3\n", "!line 3 opens a quote that closes in the middle", {0}},
        {"s,x\n\"a\r\nb\",1\nc,?\n", "!line 4, column 2 (x): \"?\"", {0}},
        {"x,y\n1,NA\n?,null\n", "x=1|NaN| y=NaN|NaN|", {.missing = "?"}},
        {"x\n-999\n-999.0\n999\n1\n-999\n", "x=NaN|NaN|999|1|NaN|", {.missing = "-999"}},
    };
    check(examples, PG_COUNT(examples));
}

TEST(encodings_become_utf8_and_other_files_are_named)
{
    static const struct example examples[] = {
        {"\xb5,s\n1,a\x80\n", "\u00b5=1| s=a\u20ac|", {0}},
        {"\xc3\xa9\n1\n", "\u00c3\u00a9=1|", {.encoding = "Windows-1252"}},
        {"s\na\xe9\n", "!--encoding", {.encoding = "utf-8"}},
        {"PK\3\4", "!.xlsx", {0}},
        {"\x1f\x8b\x08", "!gzip", {0}},
        {"\1\2\3\4\5", "!binary", {0}},
        {"x\n", "!--encoding cannot be", {.encoding = "ebcdic"}},
        {"x\n", "!--delimiter cannot be", {.delimiter = "\""}},
        {"x\n", "!--decimal cannot be", {.decimal = ";"}},
        {"x\n", "!--header cannot be", {.header = "maybe"}},
        {"x\n", "!--skip cannot be", {.skip = "-1"}},
    };
    check(examples, PG_COUNT(examples));
    assert_true(
        holds(&(struct example){"\xff\xfe\x3d\xd8\0\xde\n\0007\0", "\U0001f600=7|", {0}}, 10));
    assert_true(holds(&(struct example){"\0x\0\n\0007", "x=7|", {0}}, 6));
    assert_true(
        holds(&(struct example){"\xff\xfex\0\x3d\xd8x\0", "!byte 5 is not UTF-16", {0}}, 8));
}

TEST(the_summary_and_warnings_say_what_was_decided)
{
    struct table table = open_text("Titel\n\xe4;b\n1,5;2\nTotal;2\n;\n");
    assert_string_equal(table.source->summary, "t.csv: 2 rows, 2 columns, semicolon-separated, "
                                               "decimal comma, header on line 2, Windows-1252");
    char *warnings = take_warnings(&table);
    assert_contains(warnings, "ends with 1 empty row");
    assert_contains(warnings, "line 4 looks like totals");
    free(warnings);
    close_table(&table);

    table = open_text("x\n1\n\n2\n");
    warnings = take_warnings(&table);
    assert_contains(warnings, "line 3 is blank");
    free(warnings);
    close_table(&table);
}

/* The warnings after the last column has been read. */
static void expect_warning(const char *text, const char *header, const char *warning)
{
    struct table table = open_bytes(text, strlen(text), &(struct pg_csv_options){.header = header});
    double values[2];
    assert_true(read_column(&table, table.source->columns - 1, PG_DOUBLE, values));
    char *warnings = take_warnings(&table);
    if (*warning)
        assert_contains(warnings, warning);
    else
        assert_string_equal(warnings, "");
    free(warnings);
    close_table(&table);
}

TEST(a_guess_that_changes_numbers_is_never_silent)
{
    expect_warning("x\n1 234\n2 345\n", NULL, "t.csv line 1 names one column too few");
    expect_warning("\"x\"\n\"1\" 234\n\"2\" 345\n", NULL, "");
    expect_warning("    x  y\n0  23  4\n1  34  5\n", NULL, "");
    expect_warning("0,1,2\n5,7,9\n", NULL, "t.csv line 1 is read as a row");
    expect_warning("0,1,2\n5,7,9\n", "no", "");
    expect_warning("1,2,\n3,4,\n", "no", "end with a delimiter, which makes no column");
    expect_warning("a,b,\n3,4,\n", NULL, "");
    expect_warning("codes\tx\n1,2\t1.234\n", NULL, "column 2 (x): \"1.234\" can be read two ways");
    expect_warning("a\tx\n1\t1.234\n2\t0,5\n", NULL, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_table_reads_the_same_in_every_form),
        cmocka_unit_test(headers_are_told_from_rows),
        cmocka_unit_test(decimal_marks_are_proved_or_asked_for),
        cmocka_unit_test(no_row_is_dropped_or_shifted),
        cmocka_unit_test(encodings_become_utf8_and_other_files_are_named),
        cmocka_unit_test(the_summary_and_warnings_say_what_was_decided),
        cmocka_unit_test(a_guess_that_changes_numbers_is_never_silent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
