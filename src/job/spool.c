#include "job/spool.h"

#include <errno.h>
#include <unistd.h>

#include "table/file.h"

struct pg_spool pg_spool_in(const char *dir)
{
    return (struct pg_spool){.dir = dir, .fd = -1};
}

static bool fail(const struct pg_spool *spool, const char *verb, struct pg_error *error)
{
    const bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    pg_error_set_errno(error, PG_FAILED, "cannot %s a scratch file in %s", verb, spool->dir);
    if (full)
        pg_error_set(error, PG_FAILED, "%s; free some space on that disk", error->text);
    return false;
}

bool pg_spool_open(struct pg_spool *spool, struct pg_error *error)
{
    if (spool->fd < 0)
        spool->fd = pg_file_temporary(spool->dir);
    return spool->fd >= 0 || fail(spool, "make", error);
}

bool pg_spool_write(const struct pg_spool *spool, const void *from, size_t size, uint64_t offset,
                    struct pg_error *error)
{
    return pg_file_write_at(spool->fd, from, size, offset) || fail(spool, "write", error);
}

bool pg_spool_read(const struct pg_spool *spool, void *to, size_t size, uint64_t offset,
                   struct pg_error *error)
{
    return pg_file_read_at(spool->fd, to, size, offset) || fail(spool, "read", error);
}

void pg_spool_close(struct pg_spool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    spool->fd = -1;
}
