/* A kernel that makes system calls, against files, listeners and a parent that are this test's own.
 * Each attempt has a control: the same kernel succeeds in it on a mock of a machine that has
 * neither Landlock nor seccomp. Run as root, it all runs again as an ordinary user. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <netinet/in.h>
#include <poll.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exec/ipc.h"
#include "exec/rig.h"
#include "exec/sandbox.h"
#include "table/file.h"

#define MOCK_BARE_MACHINE "OCL_ICD_MOCK_BARE_MACHINE" /* the prefix gets it to the worker */
#define SECRET "the_donors_secret"

enum { NOBODY = 65534, BYTES = 256 };
static const long DATA = -12345; /* an argument that stands for the address of the call's data */

static const char KERNEL[] =
    "long call(long n, long a, long b, long c, long d, long e, long f) {\n"
    "#ifdef __x86_64__\n"
    "    __asm__ volatile(\"mov %4, %%r10; mov %5, %%r8; mov %6, %%r9; syscall\" : \"+a\"(n)\n"
    "        : \"D\"(a), \"S\"(b), \"d\"(c), \"r\"(d), \"r\"(e), \"r\"(f)\n"
    "        : \"rcx\", \"r8\", \"r9\", \"r10\", \"r11\", \"memory\");\n"
    "#else\n"
    "    __asm__ volatile(\"mov x8, %0; mov x0, %1; mov x1, %2; mov x2, %3; mov x3, %4\\n\"\n"
    "        \"mov x4, %5; mov x5, %6; svc 0; mov %0, x0\" : \"+r\"(n)\n"
    "        : \"r\"(a), \"r\"(b), \"r\"(c), \"r\"(d), \"r\"(e), \"r\"(f)\n"
    "        : \"x0\", \"x1\", \"x2\", \"x3\", \"x4\", \"x5\", \"x8\", \"memory\");\n"
    "#endif\n"
    "    return n;\n"
    "}\n"
    "#define ARG(i) (words[i] == -12345 ? (long)data : words[i])\n"
    "kernel void k(global const long *words, global const uchar *data, global long *result,\n"
    "              long clone, long exit) {\n"
    "    long r = call(words[0], ARG(1), ARG(2), ARG(3), ARG(4), ARG(5), ARG(6));\n"
    "    if (words[0] == clone && r == 0) call(exit, 0, 0, 0, 0, 0, 0);\n"
    "    *result = r;\n"
    "}\n";

struct call {
    long words[7]; /* the number, then the arguments */
    const void *data;
    size_t size;
};

static struct pg_worker_news try_call(struct pg_worker *worker, struct call call, long *result)
{
    struct rig_job job = {.launch.rows = 1};
    memcpy(rig_add(&job, PG_ROLE_IN, PG_LONG, 1, 7), call.words, sizeof call.words);
    void *data = rig_add(&job, PG_ROLE_IN, PG_UCHAR, 1, BYTES);
    assert_true(call.size <= BYTES);
    if (call.data)
        memcpy(data, call.data, call.size);
    rig_add(&job, PG_ROLE_OUT, PG_LONG, 1, 1);
    rig_add_long(&job, SYS_clone);
    rig_add_long(&job, SYS_exit);
    const struct pg_worker_news news = rig_run(worker, &job, 0, 1);
    *result = job.out[2] ? *(long *)job.out[2] : 0;
    rig_free(&job);
    return news;
}

static long make_call(struct pg_worker *worker, struct call call)
{
    long result = 0;
    assert_done(try_call(worker, call, &result));
    return result;
}

static struct pg_worker *start_bare(const char *source, bool need_sandbox)
{
    struct pg_worker_config config = rig_config();
    config.need_sandbox = need_sandbox;
    config.max_memory = 0;
    setenv(MOCK_BARE_MACHINE, "1", 1);
    struct pg_worker *worker = rig_start(&config, source, "", "");
    unsetenv(MOCK_BARE_MACHINE);
    return worker;
}

static struct pg_worker *build_bare(void)
{
    struct pg_worker *worker = start_bare(KERNEL, false);
    assert_done(rig_wait(worker));
    return worker;
}

static void expect_refused(const struct call *calls, size_t count)
{
    struct pg_worker *confined = rig_build(KERNEL, "", NULL), *bare = build_bare();
    for (size_t i = 0; i < count; i++) {
        const long refused = make_call(confined, calls[i]), allowed = make_call(bare, calls[i]);
        if ((refused != -EPERM && refused != -EACCES && refused != -ENOMEM) || allowed < 0)
            fail_msg("call %zu gave %ld when confined, and %ld when not", i, refused, allowed);
    }
    pg_worker_stop(confined);
    pg_worker_stop(bare);
}

/* Code that a compiler was tricked into running would meet only the first stage. */
static void expect_refused_while_building(const struct call *calls, size_t count)
{
    const pid_t child = fork();
    if (child == 0) {
        struct pg_sandbox sandbox = {.writable_dir = rig_config().cache_dir, .required = true};
        struct pg_error error;
        if (!pg_sandbox_enter(&sandbox, &error))
            _exit(100);
        for (size_t i = 0; i < count; i++) {
            long w[7];
            for (size_t j = 0; j < 7; j++)
                w[j] = calls[i].words[j] == DATA ? (long)calls[i].data : calls[i].words[j];
            if (syscall(w[0], w[1], w[2], w[3], w[4], w[5], w[6]) >= 0 ||
                (errno != EPERM && errno != EACCES))
                syscall(SYS_exit_group, 1 + i);
        }
        syscall(SYS_exit_group, 0); /* past the sanitizers, which would read /proc */
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static char *write_secret(const char *dir)
{
    char *path = pg_format("%s/secret.h", dir);
    const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    assert_true(pg_file_write(fd, SECRET " x;\n", strlen(SECRET) + 4));
    close(fd);
    return path;
}

TEST(a_kernel_cannot_touch_files)
{
    char *dir = pg_test_make_dir(), *path = write_secret(dir), *other = pg_format("%s/new", dir);
    const size_t size = strlen(path) + 1;
    const struct call calls[] = {
        {{SYS_openat, AT_FDCWD, DATA, O_RDONLY}, path, size},
        {{SYS_openat, AT_FDCWD, DATA, O_WRONLY}, path, size},
        {{SYS_openat, AT_FDCWD, DATA, O_ACCMODE}, path, size},
        {{SYS_openat, AT_FDCWD, DATA, O_RDONLY | O_TRUNC}, path, size},
        {{SYS_openat, AT_FDCWD, DATA, O_RDONLY | O_DIRECTORY}, dir, strlen(dir) + 1},
        {{SYS_openat, AT_FDCWD, DATA, O_WRONLY | O_CREAT, 0600}, other, strlen(other) + 1},
        {{SYS_truncate, DATA, 0}, path, size},
        {{SYS_fchmodat, AT_FDCWD, DATA, 0644}, path, size},
        {{SYS_unlinkat, AT_FDCWD, DATA, 0}, path, size},
    };
    expect_refused_while_building(calls, PG_COUNT(calls));
    expect_refused(calls, PG_COUNT(calls));
    free(other);
    free(path);
    pg_test_remove_dir(dir);
}

TEST(a_kernel_cannot_write_even_its_own_folder_or_input)
{
    /* The input is the first descriptor after the channel. */
    const struct call calls[] = {
        {{SYS_openat, AT_FDCWD, DATA, O_WRONLY | O_CREAT, 0600}, "new", 4},
        {{SYS_mkdirat, AT_FDCWD, DATA, 0700}, "folder", 7},
        {{SYS_openat, AT_FDCWD, DATA, O_RDWR}, "/proc/self/fd/4", 16},
    };
    expect_refused(calls, PG_COUNT(calls));
    struct pg_worker *worker = rig_build(KERNEL, "", NULL);
    assert_int_equal(make_call(worker, (struct call){.words = {SYS_pread64, 4, DATA, 1, 0}}), 1);
    assert_int_equal(make_call(worker, (struct call){.words = {SYS_pwrite64, 4, DATA, 1, 0}}),
                     -EBADF);
    pg_worker_stop(worker);
}

static bool reaches_listener(struct pg_worker *worker, int type)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, type | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
    assert_true(type == SOCK_DGRAM || listen(listener, 1) == 0);

    const long fd = make_call(worker, (struct call){.words = {SYS_socket, AF_INET, type}});
    const struct call connect = {{SYS_connect, fd, DATA, size}, &address, size};
    const struct call send = {{SYS_sendto, fd, DATA, 1, 0, DATA, size}, &address, size};
    const long result = make_call(worker, type == SOCK_STREAM ? connect : send);
    const bool reached =
        poll(&(struct pollfd){listener, POLLIN, 0}, 1, result < 0 ? 0 : 60000) == 1;
    close(listener);
    return reached;
}

TEST(a_kernel_cannot_use_the_network)
{
    const struct call calls[] = {
        {.words = {SYS_socket, AF_INET, SOCK_STREAM}},
        {.words = {SYS_socket, AF_INET, SOCK_DGRAM}},
        {.words = {SYS_socket, AF_UNIX, SOCK_DGRAM}},
    };
    expect_refused_while_building(calls, PG_COUNT(calls));
    struct pg_worker *confined = rig_build(KERNEL, "", NULL), *bare = build_bare();
    assert_false(reaches_listener(confined, SOCK_STREAM) || reaches_listener(confined, SOCK_DGRAM));
    assert_true(reaches_listener(bare, SOCK_STREAM) && reaches_listener(bare, SOCK_DGRAM));
    pg_worker_stop(confined);
    pg_worker_stop(bare);
}

TEST(a_kernel_cannot_reach_its_parent)
{
    /* SIGURG is ignored by default. */
    const struct call calls[] = {
        {.words = {SYS_kill, getpid(), SIGURG}},
        {.words = {SYS_tgkill, getpid(), getpid(), SIGURG}},
        {.words = {SYS_fcntl, STDOUT_FILENO, F_SETOWN, getpid()}},
        {.words = {SYS_prlimit64, getpid(), RLIMIT_NOFILE, 0, 0}},
    };
    expect_refused_while_building(calls, PG_COUNT(calls));
    expect_refused(calls, PG_COUNT(calls));
}

TEST(a_kernel_cannot_fork_or_exec)
{
    const struct call fork = {.words = {SYS_clone, SIGCHLD}};
    const struct call exec = {{SYS_execve, DATA, 0, 0}, "/bin/true", 10};
    expect_refused(&fork, 1);
    struct pg_worker *confined = rig_build(KERNEL, "", NULL), *bare = build_bare();
    assert_int_equal(make_call(confined, exec), -EPERM);
    long result = 0;
    assert_int_equal(try_call(bare, exec, &result).kind, PG_WORKER_FAILED);
    pg_worker_stop(confined);
    pg_worker_stop(bare);
}

TEST(a_kernel_cannot_hog_memory)
{
    const long access = PROT_READ | PROT_WRITE, flags = MAP_ANONYMOUS | MAP_NORESERVE;
    const struct call calls[] = {
        {.words = {SYS_mmap, 0, 1L << 30, access, flags | MAP_PRIVATE, -1}},
        {.words = {SYS_mmap, 0, 1L << 30, access, flags | MAP_SHARED, -1}},
        {.words = {SYS_mmap, 0, 1L << 30, access, flags | MAP_PRIVATE | MAP_GROWSDOWN, -1}},
        {{SYS_memfd_create, DATA, 0}, "hog", 4},
    };
    expect_refused(calls, PG_COUNT(calls));
}

TEST(a_worker_inherits_nothing_stray)
{
    const int stray = fcntl(STDERR_FILENO, F_DUPFD, 100);
    setenv("PEERGRID_TEST_SECRET", SECRET, 1);
    setenv("POCL_TEST_KEPT", "kept", 1);
    struct pg_worker *worker = rig_build(KERNEL, "", NULL);
    unsetenv("POCL_TEST_KEPT");
    assert_true(make_call(worker, (struct call){.words = {SYS_fcntl, 1, F_GETFD}}) >= 0);
    assert_int_equal(make_call(worker, (struct call){.words = {SYS_fcntl, stray, F_GETFD}}),
                     -EBADF);

    const pid_t pid = (pid_t)make_call(worker, (struct call){.words = {SYS_getpid}});
    char *path = pg_format("/proc/%d/environ", pid);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct pg_buf variables = {0};
    assert_true(pg_file_slurp(fd, 1 << 20, &variables));
    assert_non_null(memmem(variables.data, variables.size, "=kept", 5));
    assert_null(memmem(variables.data, variables.size, SECRET, strlen(SECRET)));
    assert_int_equal(getpgid(pid), pid);
    pg_buf_free(&variables);
    close(fd);
    close(stray);
    free(path);
    pg_worker_stop(worker);
}

/* The worker is stopped first, so it cannot be the closed channel that ends it. */
TEST(a_worker_dies_with_its_parent)
{
    int link[2];
    assert_int_equal(pipe2(link, O_CLOEXEC), 0);
    const pid_t parent = fork();
    if (parent == 0) {
        struct pg_worker *worker = rig_build(KERNEL, "", NULL);
        const pid_t pid = (pid_t)make_call(worker, (struct call){.words = {SYS_getpid}});
        kill(pid, SIGSTOP);
        pg_file_write(link[1], &pid, sizeof pid);
        for (;;)
            pause();
    }
    close(link[1]);
    pid_t pid = 0;
    assert_int_equal(read(link[0], &pid, sizeof pid), sizeof pid);
    struct pollfd ended = {(int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0};
    assert_int_equal(poll(&ended, 1, 0), 0);
    kill(parent, SIGKILL);
    waitpid(parent, NULL, 0);
    assert_int_equal(poll(&ended, 1, 60000), 1);
    close(ended.fd);
    close(link[0]);
}

TEST(an_include_leaks_nothing)
{
    char *dir = pg_test_make_dir(), *path = write_secret(dir);
    char *source = pg_format("#include \"%s\"\nkernel void k() {}", path);
    const struct pg_worker_config config = rig_config();
    struct pg_worker *confined = rig_start(&config, source, "", ""),
                     *bare = start_bare(source, false);
    const struct pg_worker_news news = rig_wait(confined);
    assert_fault(news, PG_FAULT_BUILD, "mine.cl:1:");
    assert_true(!strstr(news.error, SECRET) && !strstr(news.printed, SECRET));
    assert_fault(rig_wait(bare), PG_FAULT_BUILD, SECRET);
    pg_worker_stop(confined);
    pg_worker_stop(bare);
    free(source);
    free(path);
    pg_test_remove_dir(dir);
}

TEST(a_worker_that_lies_is_stopped)
{
    static const uint8_t lies[][2] = {{99, 0}, {PG_IPC_READY, 0}, {PG_IPC_FAILED, 99}};
    for (size_t i = 0; i < PG_COUNT(lies); i++) {
        struct pg_worker *worker = rig_build(KERNEL, "", NULL);
        long result = 0;
        assert_fault(
            try_call(worker, (struct call){{SYS_write, PG_IPC_FD, DATA, 2}, lies[i], 2}, &result),
            PG_FAULT_CRASH, "makes no sense");
        pg_worker_stop(worker);
    }
}

TEST(a_sandbox_that_is_needed_and_missing_is_an_error)
{
    struct pg_worker *worker = start_bare(KERNEL, true);
    assert_fault(rig_wait(worker), PG_FAULT_MACHINE, "Landlock");
    pg_worker_stop(worker);
}

static void mock_bare_machine(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SYS_landlock_create_ruleset, 0);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SYS_seccomp, 0);
    seccomp_load(filter);
    seccomp_release(filter);
}

static int run_all(const char *who)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_cannot_touch_files),
        cmocka_unit_test(a_kernel_cannot_write_even_its_own_folder_or_input),
        cmocka_unit_test(a_kernel_cannot_use_the_network),
        cmocka_unit_test(a_kernel_cannot_reach_its_parent),
        cmocka_unit_test(a_kernel_cannot_fork_or_exec),
        cmocka_unit_test(a_kernel_cannot_hog_memory),
        cmocka_unit_test(a_worker_inherits_nothing_stray),
        cmocka_unit_test(a_worker_dies_with_its_parent),
        cmocka_unit_test(an_include_leaks_nothing),
        cmocka_unit_test(a_worker_that_lies_is_stopped),
        cmocka_unit_test(a_sandbox_that_is_needed_and_missing_is_an_error),
    };
    return cmocka_run_group_tests_name(who, tests, rig_set_up, rig_tear_down);
}

static int run_as_nobody(void)
{
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        unsetenv("TMPDIR");
        const bool dropped = setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0;
        const int failed = dropped ? run_all("as an ordinary user") : 1;
        fflush(NULL);
        _exit(failed != 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

int main(int argc, char **argv)
{
    if (getenv(MOCK_BARE_MACHINE))
        mock_bare_machine();
    rig_become_worker_if_asked(argc, argv);
    struct pg_error error;
    if (!pg_worker_can_sandbox(&error))
        pg_test_skip_program(error.text);
    return run_all("as the current user") != 0 || (geteuid() == 0 && run_as_nobody() != 0);
}
