/* node/host/home_file.h: a key kept in the home as two lines of text, with a version and a
 * checksum. Private to home.c. */
#ifndef PG_NODE_HOST_HOME_FILE_H
#define PG_NODE_HOST_HOME_FILE_H

#include <stddef.h>

#include "base/error.h"

struct pg_home_file {
    const char *name;
    size_t size;            /* of the key; at most 64 */
    const char *if_removed; /* ends the advice "remove it ..." for a damaged file */
};

/* Succeeds with `*found` false if there is no such file. */
bool pg_home_file_read(const char *home, const struct pg_home_file *file, void *key, bool *found,
                       struct pg_error *error);

/* The file appears whole or not at all, with mode 0600, and is on the disk when this returns.
 * Without `replace` an existing file is left alone, which counts as success. */
bool pg_home_file_write(const char *home, const struct pg_home_file *file, const void *key,
                        bool replace, struct pg_error *error);

#endif
