#include "exec/drivers.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/buf.h"
#include "exec/sandbox.h"
#include "table/file.h"

#define VENDORS "OCL_ICD_VENDORS"
#define FORMER_VENDORS "PEERGRID_FORMER_VENDORS"
#define SYSTEM_FOLDER "/etc/OpenCL/vendors"

static const char *folder(void)
{
    const char *vendors = getenv(VENDORS), *path = getenv("OPENCL_VENDOR_PATH");
    return vendors && vendors[0] ? vendors : path && path[0] ? path : SYSTEM_FOLDER;
}

static int is_registration(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return suffix && strcmp(suffix, ".icd") == 0;
}

void pg_drivers_find(struct pg_drivers *drivers)
{
    struct dirent **entries = NULL;
    const int found =
        getenv("OCL_ICD_FILENAMES") ? 0 : scandir(folder(), &entries, is_registration, alphasort);
    *drivers = (struct pg_drivers){.count = (size_t)PG_MIN(PG_MAX(found, 1), PG_DRIVERS_MAX)};
    for (int i = 0; i < found; i++) {
        if (i < PG_DRIVERS_MAX)
            snprintf(drivers->names[i], PG_DRIVER_NAME_MAX, "%s", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

bool pg_drivers_may_have_cuda(void)
{
    const char *folder = getenv(PG_CUDA_LIBRARIES);
    if (folder && folder[0])
        return strcmp(folder, "none") != 0;
    return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

struct pg_id pg_drivers_fingerprint(void)
{
    struct pg_buf facts = {0};
    struct pg_drivers drivers;
    pg_drivers_find(&drivers);
    for (size_t i = 0; i < drivers.count; i++) {
        struct stat file = {0};
        char *path =
            pg_format("%s%s%s", folder(), drivers.names[i][0] ? "/" : "", drivers.names[i]);
        stat(path, &file);
        pg_buf_add_text(&facts, path);
        pg_buf_add(&facts, &file.st_ctim, sizeof file.st_ctim);
        free(path);
    }
    glob_t found = {0};
    if (glob(PG_GPU_DEVICE_FILES, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            pg_buf_add_text(&facts, found.gl_pathv[i]);
    globfree(&found);
    const struct pg_id fingerprint = pg_id_of(facts.data, facts.size);
    pg_buf_free(&facts);
    return fingerprint;
}

static bool copy_file(const char *from, const char *to)
{
    const int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return false;
    const int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    const bool copied = target >= 0 && pg_file_copy(source, target);
    if (target >= 0)
        close(target);
    close(source);
    return copied;
}

/* A folder, since that is the one form of the variable that every loader takes. */
bool pg_drivers_keep_only(const char *name, const char *scratch_dir)
{
    char *own = pg_format("%s/vendors", scratch_dir);
    char *from = pg_format("%s/%s", folder(), name), *to = pg_format("%s/%s", own, name);
    const bool kept = mkdir(own, 0700) == 0 && copy_file(from, to) &&
                      setenv(FORMER_VENDORS, folder(), 1) == 0 && setenv(VENDORS, own, 1) == 0;
    free(to);
    free(from);
    free(own);
    return kept;
}

const char *pg_drivers_own_place(void)
{
    return getenv(FORMER_VENDORS) ? getenv(FORMER_VENDORS) : getenv(VENDORS);
}
