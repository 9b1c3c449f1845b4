#include "table/stamp.h"

#include <sys/stat.h>

bool pg_stamp_take(struct pg_stamp *stamp, int fd, const char *name, struct pg_error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return pg_fail_errno(error, PG_FAILED, "cannot read %s", name);
    *stamp = (struct pg_stamp){fd, name, (uint64_t)status.st_size, status.st_mtim};
    return S_ISREG(status.st_mode) ||
           pg_fail(error, PG_BAD_INPUT, "%s is not a regular file; name a CSV or .npy file", name);
}

bool pg_stamp_check(const struct pg_stamp *stamp, struct pg_error *error)
{
    struct pg_stamp now;
    if (!pg_stamp_take(&now, stamp->fd, stamp->name, error))
        return false;
    return (now.size == stamp->size && now.modified.tv_sec == stamp->modified.tv_sec &&
            now.modified.tv_nsec == stamp->modified.tv_nsec) ||
           pg_fail(error, PG_FAILED,
                   "%s changed while it was being read; run again once it is complete",
                   stamp->name);
}
