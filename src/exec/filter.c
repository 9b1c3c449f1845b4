/* Which system calls a worker may make. The first filter lists what is allowed, and the second
 * takes some of that away. A call that is refused fails with EPERM. */
#include "exec/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"

/* Names rather than numbers, since not every architecture has every call. */
static const char HARMLESS[] =
    "futex read write recvmsg readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 "
    "poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 "
    "mmap munmap mremap mprotect madvise brk membarrier get_mempolicy "
    "stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink "
    "readlinkat getdents64 getcwd umask "
    "rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall "
    "set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity "
    "sched_get_priority_min sched_get_priority_max getcpu exit exit_group "
    "clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage "
    "getpid getppid gettid getuid geteuid getgid getegid getrlimit getrandom uname sysinfo";

/* For the compiler and its linker. Landlock decides on which files. */
static const char FOR_BUILDING[] =
    "execve vfork wait4 waitid pipe pipe2 mkdir mkdirat rmdir unlink unlinkat rename renameat "
    "renameat2 ftruncate fallocate fsync fdatasync seccomp";

static const char FOR_GPUS[] = "memfd_create mbind set_mempolicy mlock munlock bind listen "
                               "setsockopt getsockopt getsockname";

static const unsigned NEW_CONTEXT = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC |
                                    CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET | CLONE_PARENT;

struct filter {
    scmp_filter_ctx context;
    uint32_t action; /* of the rules being added */
    int status;      /* the first error, as a negative errno */
};

static void add_rule(struct filter *filter, const char *name, unsigned count,
                     const struct scmp_arg_cmp *conditions)
{
    const int call = seccomp_syscall_resolve_name(name);
    if (call >= 0 && filter->status == 0)
        filter->status =
            seccomp_rule_add_array(filter->context, filter->action, call, count, conditions);
}

static void add_calls(struct filter *filter, const char *names)
{
    char *copy = pg_strdup(names), *rest = copy;
    for (const char *name; (name = strsep(&rest, " "));)
        add_rule(filter, name, 0, NULL);
    free(copy);
}

/* Where the bits `mask` of argument `arg` are `value`. */
static void add_if(struct filter *filter, const char *name, unsigned arg, uint32_t mask,
                   uint32_t value)
{
    add_rule(filter, name, 1, &(struct scmp_arg_cmp){arg, SCMP_CMP_MASKED_EQ, mask, value});
}

static void add_open_if(struct filter *filter, uint32_t mask, uint32_t value)
{
    add_if(filter, "open", 1, mask, value);
    add_if(filter, "openat", 2, mask, value);
}

static struct filter begin(uint32_t otherwise, uint32_t action)
{
    struct filter filter = {seccomp_init(otherwise), action, 0};
    filter.status =
        filter.context ? seccomp_attr_set(filter.context, SCMP_FLTATR_CTL_TSYNC, 1) : -ENOMEM;
    return filter;
}

static bool load(struct filter *filter)
{
    if (filter->status == 0)
        filter->status = seccomp_load(filter->context);
    seccomp_release(filter->context);
    errno = -filter->status;
    return filter->status == 0;
}

bool pg_filter_is_available(void)
{
    const uint32_t action = SECCOMP_RET_ERRNO;
    return syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) == 0;
}

static void allow_on_itself(struct filter *filter)
{
    const uint32_t self = (uint32_t)getpid();
    add_if(filter, "kill", 0, UINT32_MAX, self);
    add_if(filter, "tgkill", 0, UINT32_MAX, self);
    add_if(filter, "prlimit64", 0, UINT32_MAX, 0);
    add_if(filter, "sched_setaffinity", 0, UINT32_MAX, 0);
    add_if(filter, "prctl", 0, UINT32_MAX, PR_SET_NAME);
    add_if(filter, "prctl", 0, UINT32_MAX, PR_GET_NAME);
    add_if(filter, "prctl", 0, UINT32_MAX, PR_SET_NO_NEW_PRIVS);
}

/* Sockets that can neither connect nor name an address to send to. */
static void allow_lone_sockets(struct filter *filter)
{
    static const uint32_t types[] = {SOCK_STREAM, SOCK_SEQPACKET};
    for (size_t i = 0; i < PG_COUNT(types); i++) {
        const struct scmp_arg_cmp conditions[] = {
            {0, SCMP_CMP_MASKED_EQ, UINT32_MAX, AF_UNIX},
            {1, SCMP_CMP_MASKED_EQ, ~(uint32_t)(SOCK_CLOEXEC | SOCK_NONBLOCK), types[i]}};
        add_rule(filter, "socket", 2, conditions);
        add_rule(filter, "socketpair", 2, conditions);
    }
}

/* Only the drivers' own families. Those of sockets, terminals and files include FIOSETOWN and
 * FIOASYNC, which together send a signal to any process. */
static void allow_gpu_ioctls(struct filter *filter)
{
    static const char families[] =
        "F" /* NVIDIA */ "K" /* ROCm */ "G" /* WSL */ "db>" /* DRM, dma-buf, fences */;
    for (const char *family = families; *family; family++)
        add_if(filter, "ioctl", 1, 0xff00, (uint32_t)*family << 8);
    add_if(filter, "ioctl", 1, 0xf800, 0); /* NVIDIA's unified memory counts from 1 */
}

bool pg_filter_for_building(bool has_gpu)
{
    /* Not F_SETOWN, F_SETLEASE or O_ASYNC, which reach other processes. */
    static const uint32_t commands[] = {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL};
    const struct scmp_arg_cmp set_flags[] = {{1, SCMP_CMP_MASKED_EQ, UINT32_MAX, F_SETFL},
                                             {2, SCMP_CMP_MASKED_EQ, O_ASYNC, 0}};
    struct filter filter = begin(SCMP_ACT_ERRNO(EPERM), SCMP_ACT_ALLOW);
    add_calls(&filter, HARMLESS);
    add_calls(&filter, FOR_BUILDING);
    allow_on_itself(&filter);
    for (size_t i = 0; i < PG_COUNT(commands); i++)
        add_if(&filter, "fcntl", 1, UINT32_MAX, commands[i]);
    add_rule(&filter, "fcntl", 2, set_flags);
    add_if(&filter, "clone", 0, NEW_CONTEXT, 0);

    /* Early Landlock takes O_RDONLY | O_TRUNC for a read, and never sees the fourth mode. */
    add_open_if(&filter, O_ACCMODE | O_TRUNC, O_RDONLY);
    add_open_if(&filter, O_ACCMODE, O_WRONLY);
    add_open_if(&filter, O_ACCMODE, O_RDWR);
    if (has_gpu) {
        add_calls(&filter, FOR_GPUS);
        allow_gpu_ioctls(&filter);
        allow_lone_sockets(&filter);
    }

    /* A filter cannot read the flags of clone3. This answer makes the C library use clone. */
    filter.action = SCMP_ACT_ERRNO(ENOSYS);
    add_calls(&filter, "clone3");
    return load(&filter);
}

bool pg_filter_for_running(bool uses_gpu)
{
    struct filter filter = begin(SCMP_ACT_ALLOW, SCMP_ACT_ERRNO(EPERM));
    add_calls(&filter, "execve vfork mkdir mkdirat rmdir unlink unlinkat rename renameat "
                       "renameat2 fallocate seccomp");
    add_if(&filter, "clone", 0, CLONE_THREAD, 0);
    add_open_if(&filter, O_CREAT, O_CREAT);
    add_open_if(&filter, O_TRUNC, O_TRUNC);
    add_open_if(&filter, O_WRONLY, O_WRONLY);
    if (!uses_gpu) { /* whose driver opens its device, and shares memory with it, at any time */
        add_calls(&filter, FOR_GPUS);
        add_calls(&filter, "ftruncate ioctl socket socketpair");
        add_open_if(&filter, O_RDWR, O_RDWR);
        /* RLIMIT_DATA counts neither of these. */
        add_if(&filter, "mmap", 3, MAP_SHARED | MAP_ANONYMOUS, MAP_SHARED | MAP_ANONYMOUS);
        add_if(&filter, "mmap", 3, MAP_GROWSDOWN, MAP_GROWSDOWN);
    }
    return load(&filter);
}
