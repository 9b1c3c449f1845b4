/* table/stamp.h: notice that a file has changed since it was opened. */
#ifndef PG_TABLE_STAMP_H
#define PG_TABLE_STAMP_H

#include <stdint.h>
#include <time.h>

#include "base/error.h"

struct pg_stamp {
    int fd;
    const char *name; /* borrowed */
    uint64_t size;
    struct timespec modified;
};

/* PG_BAD_INPUT unless `fd` is a regular file. */
bool pg_stamp_take(struct pg_stamp *stamp, int fd, const char *name, struct pg_error *error);

/* Call it after a read, even one that failed: a file that has changed is the cause to report. */
bool pg_stamp_check(const struct pg_stamp *stamp, struct pg_error *error);

#endif
