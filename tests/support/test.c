#include "support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77 };

void pg_test_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("expected \"%s\" in: %s\n", part, text ? text : "NULL");
    _fail(file, line);
}

void pg_test_near(double value, double wanted, double slack, const char *file, int line)
{
    if (value >= wanted - slack && value <= wanted + slack)
        return;
    print_error("%.9g is not within %g of %.9g\n", value, slack, wanted);
    _fail(file, line);
}

void pg_test_ok(bool done, const struct pg_error *error, const char *file, int line)
{
    if (done)
        return;
    print_error("%s\n", error->text);
    _fail(file, line);
}

void pg_test_skip_program(const char *reason)
{
    const bool required = getenv("CI") != NULL;
    fprintf(stderr, "%s: %s\n", required ? "cannot skip under CI" : "skipped", reason);
    fflush(NULL);
    _Exit(required ? 1 : EXIT_SKIPPED);
}

char *pg_test_shared(const char *relative)
{
    char *path = pg_format("%s/%s", PG_SHARED_DIR, relative);
    if (access(path, R_OK) != 0)
        pg_test_skip_program(pg_format("../shared/%s is missing", relative));
    return path;
}

char *pg_test_make_dir(void)
{
    const char *parent = getenv("TMPDIR");
    char *path = pg_format("%s/peergrid-test-XXXXXX", parent ? parent : "/tmp");
    assert_non_null(mkdtemp(path));
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void pg_test_remove_dir(char *path)
{
    assert_int_equal(nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
    free(path);
}
