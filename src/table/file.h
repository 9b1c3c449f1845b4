/* table/file.h: reads and writes that finish or fail, for this folder and those that build on it.
 * Each returns false or -1 with errno set. Every descriptor is close-on-exec. */
#ifndef PG_TABLE_FILE_H
#define PG_TABLE_FILE_H

#include <stdbool.h>

#include "base/buf.h"

/* ENODATA if the file ends first. */
bool pg_file_read_at(int fd, void *to, size_t size, uint64_t offset);
bool pg_file_write_at(int fd, const void *from, size_t size, uint64_t offset);

/* At the current position. Waits for a descriptor that is not ready, even a non-blocking one. */
bool pg_file_write(int fd, const void *from, size_t size);

/* Append the rest of `fd` to `buf`. EFBIG if that is more than `limit` bytes. */
bool pg_file_slurp(int fd, size_t limit, struct pg_buf *buf);

/* Copy the rest of `from` to `to`. Either may be a pipe. */
bool pg_file_copy(int from, int to);

/* An empty file with no name on the disk that holds `dir`. It is gone once closed. */
int pg_file_temporary(const char *dir);

#endif
