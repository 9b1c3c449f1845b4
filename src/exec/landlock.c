/* Which files a worker may open. */
#include "exec/sandbox.h"

#include <fcntl.h>
#include <glob.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "exec/drivers.h"

/* System headers may stop at the first version of the interface, so later bits are named here. */
enum {
    FS_OF_VERSION_1 = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1,
    FS_REFER = 1 << 13,       /* version 2 */
    FS_TRUNCATE = 1 << 14,    /* 3 */
    NET_BIND_AND_CONNECT = 3, /* 4 */
    FS_IOCTL_DEV = 1 << 15,   /* 5 */
    SOCKETS_AND_SIGNALS = 3,  /* 6 */

    READ = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
    RUN = READ | LANDLOCK_ACCESS_FS_EXECUTE,
    USE = READ | LANDLOCK_ACCESS_FS_WRITE_FILE | FS_TRUNCATE,
    DRIVE = USE | FS_IOCTL_DEV,
    OWN = USE | FS_REFER | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
          LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE,
    OF_FILES = (DRIVE | RUN) & ~LANDLOCK_ACCESS_FS_READ_DIR,
};

struct ruleset_attributes {
    uint64_t files, network, scoped;
};

struct rule {
    const char *pattern;
    uint64_t access;
};

static const struct rule COMMON_RULES[] = {
    {"/usr/bin", RUN},
    {"/usr/lib", RUN},
    {"/usr/lib64", RUN},
    {"/lib", RUN},
    {"/lib64", RUN},
    {"/usr/local/lib/{*.so*,pocl,intel-opencl}", READ},
    {"/usr/local/{nvidia,cuda*}/lib{,64}", READ},
    {"/usr/include", READ},
    {"/usr/share/pocl", READ},
    {"/usr/local/share/pocl", READ},
    {"/opt/intel", READ},
    {"/etc/OpenCL", READ},
    {"/etc/ld.so.cache", READ},
    {"/proc/cpuinfo", READ},
    {"/proc/meminfo", READ},
    {"/sys/devices/system", READ},
    {"/dev/urandom", READ},
    {"/dev/null", USE},
};

static const struct rule GPU_RULES[] = {
    {PG_GPU_DEVICE_FILES, DRIVE},   {"/dev/dri", LANDLOCK_ACCESS_FS_READ_DIR},
    {"/opt/rocm*", READ},           {"/opt/amdgpu*", READ},
    {"/usr/share/libdrm", READ},    {"/usr/share/drirc.d", READ},
    {"/proc/driver/nvidia*", READ}, {"/proc/devices", READ},
    {"/proc/modules", READ},        {"/proc/sys/vm/mmap_min_addr", READ},
    {"/proc/self/maps", READ},      {"/proc/self/task", USE},
    {"/sys/bus/pci", READ},         {"/sys/class/drm", READ},
    {"/sys/devices/pci*", READ},    {"/sys/devices/virtual/kfd", READ},
    {"/sys/module/nvidia*", READ},
};

struct ruleset {
    int fd;
    uint64_t handled;
};

static long version(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

bool pg_landlock_is_available(void)
{
    return version() >= 1;
}

static bool allow(const struct ruleset *ruleset, const char *path, uint64_t access)
{
    struct stat status;
    const int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return false;
    if (fstat(fd, &status) != 0 || !S_ISDIR(status.st_mode))
        access &= OF_FILES;
    const struct landlock_path_beneath_attr rule = {access & ruleset->handled, fd};
    const long result =
        syscall(SYS_landlock_add_rule, ruleset->fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(fd);
    return result == 0;
}

static void allow_all(const struct ruleset *ruleset, const struct rule *rules, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        glob_t found = {0};
        if (glob(rules[i].pattern, GLOB_NOSORT | GLOB_BRACE, NULL, &found) == 0)
            for (size_t j = 0; j < found.gl_pathc; j++)
                allow(ruleset, found.gl_pathv[j], rules[i].access);
        globfree(&found);
    }
}

bool pg_machine_has_gpu(void)
{
    glob_t found = {0};
    const bool any = glob(PG_GPU_DEVICE_FILES, GLOB_NOSORT | GLOB_BRACE, NULL, &found) == 0;
    globfree(&found);
    return any;
}

bool pg_landlock_apply(const char *writable_dir, bool has_gpu)
{
    const long known = version();
    const struct ruleset_attributes attributes = {
        .files = FS_OF_VERSION_1 | (known >= 2 ? FS_REFER : 0) | (known >= 3 ? FS_TRUNCATE : 0) |
                 (known >= 5 ? FS_IOCTL_DEV : 0),
        .network = known >= 4 ? NET_BIND_AND_CONNECT : 0,
        .scoped = known >= 6 ? SOCKETS_AND_SIGNALS : 0,
    };
    const struct ruleset ruleset = {
        (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0),
        attributes.files};
    if (ruleset.fd < 0)
        return false;

    allow_all(&ruleset, COMMON_RULES, PG_COUNT(COMMON_RULES));
    if (has_gpu)
        allow_all(&ruleset, GPU_RULES, PG_COUNT(GPU_RULES));
    const char *vendors = pg_drivers_own_place();
    if (vendors)
        allow(&ruleset, vendors, READ);
    const char *cuda = getenv(PG_CUDA_LIBRARIES);
    if (cuda)
        allow(&ruleset, cuda, READ);

    const bool applied = allow(&ruleset, writable_dir, OWN) &&
                         syscall(SYS_landlock_restrict_self, ruleset.fd, 0) == 0;
    close(ruleset.fd);
    return applied;
}
