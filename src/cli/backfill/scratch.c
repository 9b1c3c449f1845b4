#include "cli/backfill/scratch.h"

#include <errno.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cli/backfill/folder.h"

/* SQLite's write-ahead log needs shared memory and locks that these do not give. */
static const struct {
    uint32_t magic;
    const char *name;
} SHARED[] = {
    {0x00006969, "NFS"},    {0x0bd00bd0, "Lustre"}, {0x47504653, "GPFS"},  {0x19830326, "BeeGFS"},
    {0x00c36400, "CephFS"}, {0xaad7aaea, "PanFS"},  {0xff534d42, "CIFS"},  {0xfe534d42, "SMB"},
    {0x5346414f, "AFS"},    {0x01161970, "GFS2"},   {0x7461636f, "OCFS2"}, {0x20030528, "OrangeFS"},
    {0x18031977, "WekaFS"},
};

static bool is_local(const char *scratch, struct pg_error *error)
{
    struct statfs status;
    if (statfs(scratch, &status) != 0)
        return pg_fail_errno(error, PG_BAD_INPUT, "--scratch: cannot use %s", scratch);
    for (size_t i = 0; i < PG_COUNT(SHARED); i++)
        if ((uint32_t)status.f_type == SHARED[i].magic)
            return pg_fail(error, PG_BAD_INPUT,
                           "%s is on %s, which machines share; give --scratch a folder on the "
                           "node's own disk, or /dev/shm",
                           scratch, SHARED[i].name);
    return true;
}

/* Its name can be guessed, and anyone may have made it first. */
static bool make_private(const char *path, struct pg_error *error)
{
    struct stat status;
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return pg_fail_errno(error, PG_FAILED, "cannot create the folder %s", path);
    return (S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & 077)) ||
           pg_fail(error, PG_FAILED,
                   "%s is not a folder that only this user can enter; remove it, or give another "
                   "--scratch",
                   path);
}

char *pg_backfill_node_home(const char *scratch, const char *home, const char *name,
                            struct pg_error *error)
{
    char *folder =
        pg_format("%s/peergrid-%u-%s", scratch, (unsigned)geteuid(), pg_backfill_tag(home).text);
    char *path = is_local(scratch, error) && make_private(folder, error)
                     ? pg_format("%s/%s", folder, name)
                     : NULL;
    free(folder);
    return path;
}
