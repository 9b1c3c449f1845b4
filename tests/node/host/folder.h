/* A fixture that runs a test inside a new empty folder, whose path is the test's state. */
#ifndef PG_TESTS_NODE_HOST_FOLDER_H
#define PG_TESTS_NODE_HOST_FOLDER_H

#include "support/test.h"

int enter_folder(void **state);
int leave_folder(void **state);

void write_text(const char *path, const char *text);
void assert_text(const char *path, const char *expected);
void assert_mode(const char *path, unsigned mode);

/* Counts hidden files too. */
size_t count_files(const char *path);

#endif
