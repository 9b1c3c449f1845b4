/* The wider filter of a machine with a GPU, which the other tests never meet on one without. */
#include "support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exec/sandbox.h"

static int set_owner(int fd)
{
    return ioctl(fd, FIOSETOWN, &(int){getpid()});
}

static int set_async_by_ioctl(int fd)
{
    return ioctl(fd, FIOASYNC, &(int){1});
}

static int set_async_by_fcntl(int fd)
{
    return fcntl(fd, F_SETFL, O_ASYNC);
}

static int set_nonblocking(int fd)
{
    return fcntl(fd, F_SETFL, O_NONBLOCK);
}

static int ask_drm_version(int fd)
{
    return ioctl(fd, _IO('d', 0));
}

/* The errno of `attempt` on a socket of a new process, or 0. */
static int outcome(int (*attempt)(int fd), bool filtered)
{
    const pid_t child = fork();
    if (child == 0) {
        int pair[2];
        if (filtered && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || !pg_filter_for_building(true)))
            _exit(255);
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0)
            _exit(254);
        _exit(attempt(pair[0]) < 0 ? errno : 0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

TEST(a_socket_cannot_be_made_to_send_signals)
{
    int (*const attempts[])(int) = {set_owner, set_async_by_ioctl, set_async_by_fcntl};
    for (size_t i = 0; i < PG_COUNT(attempts); i++) {
        assert_int_equal(outcome(attempts[i], false), 0);
        assert_int_equal(outcome(attempts[i], true), EPERM);
    }
}

TEST(what_a_driver_needs_still_reaches_the_kernel)
{
    assert_int_equal(outcome(set_nonblocking, true), 0);
    assert_int_equal(outcome(ask_drm_version, true), ENOTTY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_socket_cannot_be_made_to_send_signals),
        cmocka_unit_test(what_a_driver_needs_still_reaches_the_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
