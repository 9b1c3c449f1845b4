/* Inlined sources, judged by a real preprocessor: the C compiler's. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "job/rig.h"
#include "table/file.h"

#define HERE "__FILE__:__LINE__\n"

static struct pg_error error;

static bool load(const char *path, struct pg_program *program)
{
    struct pg_spec *spec = pg_spec_from_kernel(path, NULL, &error);
    const bool ok = pg_spec_load_program(spec, program, &error);
    pg_spec_free(spec);
    return ok;
}

/* What the preprocessor says of the inlined source, away from the files and without spaces. */
static char *preprocess(const char *path)
{
    struct pg_program program;
    assert_ok(load(path, &program), &error);
    mkdir("away", 0700);
    rig_write("away/source.c", program.source);
    pg_program_free(&program);

    struct pg_buf said = {0};
    FILE *compiler = popen("cd away && LC_ALL=C '" PG_C_COMPILER "' -E -P -w source.c 2>&1", "re");
    assert_non_null(compiler);
    assert_true(pg_file_slurp(fileno(compiler), SIZE_MAX, &said));
    pclose(compiler);

    char *text = pg_buf_take(&said), *to = text;
    for (const char *from = text; *from; from++)
        if (!strchr(" \n", *from))
            *to++ = *from;
    *to = '\0';
    return text;
}

static void assert_gives(const char *source, const char *expected)
{
    rig_write("k.cl", source);
    char *text = preprocess("k.cl");
    assert_string_equal(text, expected);
    free(text);
}

TEST(nested_files_keep_their_names_and_lines)
{
    assert_true(mkdir("top", 0700) == 0 && mkdir("top/lib", 0700) == 0);
    rig_write("top/main.cl", "\xef\xbb\xbf"
                             "#include \"lib/a.h\" // why\r\n\r\n__FILE__:__LINE__\r\n");
    rig_write("top/lib/a.h", HERE " /* */ # include /* two\nlines */ \\\n \"b.h\"\n" HERE);
    rig_write("top/lib/b.h", "\r\r__FILE__:__LINE__ // no line feed");
    char *text = preprocess("top/main.cl");
    assert_string_equal(text, "\"lib/a.h\":1\"lib/b.h\":3\"lib/a.h\":5\"main.cl\":3");
    free(text);
}

TEST(comments_and_strings_hide_an_include)
{
    rig_write("a.h", "A\n");
    assert_gives("/*\n#include \"a.h\"\n*/\n// #include \"a.h\"\n// \\\n#include \"a.h\"\n"
                 "\"/*\" '\"'\n#include \"a.h\"\n",
                 "\"/*\"'\"'A");
}

TEST(a_false_condition_hides_a_missing_file_and_shifts_no_line)
{
    rig_write("a.h", "A\nA\nA\n");
    assert_gives("#ifdef NO\n#include \"absent.h\"\n#include \"a.h\"\n#else\n" HERE
                 "#endif\n#if 0\nit's\n#include \"a.h\"\n#endif\n" HERE,
                 "\"k.cl\":5\"k.cl\":11");
}

TEST(a_missing_file_that_matters_is_a_build_error_at_its_line)
{
    rig_write("k.cl", "\n\n#include \"absent.h\"\n");
    char *text = preprocess("k.cl");
    assert_contains(text, "k.cl:3:");
    assert_contains(text, "cannotincludeabsent.h");
    free(text);
}

TEST(guards_and_pragma_once_give_one_copy)
{
    rig_write("once.h", "#pragma once\n#include \"guard.h\"\n" HERE);
    rig_write("guard.h",
              "/* a */\n#if !defined(G)\n#define G\n#include \"once.h\"\n" HERE "#endif\n");
    rig_write("plain.h", "P\n");
    assert_gives("#if 0\n#include \"once.h\"\n#endif\n#include \"./once.h\"\n#include \"once.h\"\n"
                 "#include \"guard.h\"\n#include \"plain.h\"\n#include \"plain.h\"\n" HERE,
                 "\"./guard.h\":5\"./once.h\":3PP\"k.cl\":9");
}

TEST(a_header_comes_again_once_its_guard_is_undefined)
{
    rig_write("a.h", "#ifndef A\n#define A\na\n#endif\n");
    assert_gives("#include \"a.h\"\n#undef A\n#include \"a.h\"\n#include \"a.h\"\n", "aa");
}

TEST(a_cycle_ends_as_the_compiler_would_end_it)
{
    rig_write("a.h", "#ifndef A\n#define A\n#include \"a.h\"\n#endif\nafter\n");
    assert_gives("#include \"a.h\"\n", "afterafter");

    rig_write("k.cl", "#include \"k.cl\"\n");
    char *text = preprocess("k.cl");
    assert_contains(text, "giveitanincludeguard");
    free(text);
}

/* Each of 30 headers includes all those before it. */
static void write_pyramid(bool guarded)
{
    struct pg_buf includes = {0};
    for (int i = 0; i < 30; i++) {
        char *path = pg_format("h%d.h", i);
        char *text =
            pg_format("#ifndef H%d\n#define H%d\n%sx\n#endif\n", i, i, pg_buf_text(&includes));
        rig_write(path, guarded ? text : pg_buf_text(&includes));
        pg_buf_printf(&includes, "#include \"%s\"\n", path);
        free(text);
        free(path);
    }
    pg_buf_free(&includes);
}

TEST(shared_headers_do_not_multiply_unless_unguarded)
{
    write_pyramid(true);
    assert_gives("#include \"h29.h\"\n", "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxx");

    write_pyramid(false);
    struct pg_program program;
    assert_false(load("k.cl", &program));
    assert_contains(error.text, "limit of 4 MiB");
}

TEST(what_is_not_source_is_refused)
{
    struct pg_program program;
    assert_false(load("absent.cl", &program));
    assert_contains(error.text, "absent.cl");
    assert_int_equal(error.status, PG_BAD_INPUT);

    rig_write("a.h", "\n/* open\n");
    rig_write("k.cl", "#include \"a.h\"\n/* closed */\n");
    assert_false(load("k.cl", &program));
    assert_contains(error.text, "a.h:2: this comment is never closed");

    assert_int_equal(truncate("k.cl", 100), 0);
    assert_false(load("k.cl", &program));
    assert_contains(error.text, "NUL byte");
    assert_int_equal(truncate("k.cl", PG_SOURCE_MAX + 1), 0);
    assert_false(load("k.cl", &program));
    assert_contains(error.text, "limit of 4 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_files_keep_their_names_and_lines),
        cmocka_unit_test(comments_and_strings_hide_an_include),
        cmocka_unit_test(a_false_condition_hides_a_missing_file_and_shifts_no_line),
        cmocka_unit_test(a_missing_file_that_matters_is_a_build_error_at_its_line),
        cmocka_unit_test(guards_and_pragma_once_give_one_copy),
        cmocka_unit_test(a_header_comes_again_once_its_guard_is_undefined),
        cmocka_unit_test(a_cycle_ends_as_the_compiler_would_end_it),
        cmocka_unit_test(shared_headers_do_not_multiply_unless_unguarded),
        cmocka_unit_test(what_is_not_source_is_refused),
    };
    return cmocka_run_group_tests(tests, rig_enter, rig_leave);
}
