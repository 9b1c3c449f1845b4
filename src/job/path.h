/* job/path.h: files that the user's own files name. */
#ifndef PG_JOB_PATH_H
#define PG_JOB_PATH_H

#include "base/buf.h"
#include "base/error.h"

/* `path` as written inside the file `from`, for the caller to free. */
char *pg_path_beside(const char *from, const char *path);

/* Append a file of at most `limit` bytes, a whole number of MiB. `what` names it in errors. */
bool pg_path_read(const char *path, const char *what, size_t limit, struct pg_buf *text,
                  struct pg_error *error);

#endif
