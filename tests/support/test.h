/* support/test.h: cmocka, and the helpers that tests of every folder share. */
#ifndef PG_TESTS_SUPPORT_TEST_H
#define PG_TESTS_SUPPORT_TEST_H

/* cmocka.h needs these before it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/error.h"

/* Declares a test function. */
#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_contains(text, part) pg_test_contains((text), (part), __FILE__, __LINE__)

#define assert_near(value, wanted, slack)                                                          \
    pg_test_near((value), (wanted), (slack), __FILE__, __LINE__)

/* Fails with the error's own text unless `done`. */
#define assert_ok(done, error) pg_test_ok((done), (error), __FILE__, __LINE__)

void pg_test_contains(const char *text, const char *part, const char *file, int line);
void pg_test_near(double value, double wanted, double slack, const char *file, int line);
void pg_test_ok(bool done, const struct pg_error *error, const char *file, int line);

/* End the whole program as skipped, which ctest lists. Under CI it fails instead. Tests that may
 * skip therefore have a program of their own. */
_Noreturn void pg_test_skip_program(const char *reason);

/* The path of a public test file under ../shared, for the caller to free. Skips the program if
 * the file is missing. */
char *pg_test_shared(const char *relative);

/* A new empty folder, and its removal with all that it holds, which also frees the path. */
char *pg_test_make_dir(void);
void pg_test_remove_dir(char *path);

#endif
