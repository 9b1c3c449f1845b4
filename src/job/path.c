#include "job/path.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "table/file.h"

char *pg_path_beside(const char *from, const char *path)
{
    const char *slash = strrchr(from, '/');
    if (!slash || path[0] == '/')
        return pg_strdup(path);
    return pg_format("%.*s/%s", (int)(slash - from), from, path);
}

bool pg_path_read(const char *path, const char *what, size_t limit, struct pg_buf *text,
                  struct pg_error *error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const bool ok = fd >= 0 && pg_file_slurp(fd, limit, text);
    if (!ok && errno == EFBIG)
        pg_error_set(error, PG_BAD_INPUT, "the %s %s passes the limit of %zu MiB", what, path,
                     limit >> 20);
    else if (!ok)
        pg_error_set_errno(error, PG_BAD_INPUT, "cannot read the %s %s", what, path);
    if (fd >= 0)
        close(fd);
    return ok;
}
