#include "cli/backfill/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/backfill/folder.h"
#include "cli/backfill/round.h"

/* In a session of its own, it outlives a signal to the whole group. */
static _Noreturn void stand_guard(const struct pg_backfill_settings *settings, int line)
{
    struct pg_rounds rounds = {.settings = settings};
    struct pg_error error;
    setsid();
    for (char byte; read(line, &byte, 1) < 0 && errno == EINTR;)
        continue;
    pg_log("back-fill has died, so its jobs are withdrawn");
    if (!pg_backfill_withdraw_all(&rounds, &error))
        pg_log("error: %s", error.text);
    if (pg_backfill_lock(settings->home, &error) >= 0) /* or a new back-fill needs it */
        pg_backfill_keep_invitation(settings->home, NULL, &error);
    _exit(0);
}

bool pg_guard_start(struct pg_guard *guard, const struct pg_backfill_settings *settings, int lock,
                    struct pg_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return pg_fail_errno(error, PG_FAILED, "cannot make a pipe");
    *guard = (struct pg_guard){.pid = fork(), .line = ends[1]};
    if (guard->pid == 0) {
        close(lock);
        close(ends[1]);
        stand_guard(settings, ends[0]);
    }
    if (guard->pid < 0) {
        pg_error_set_errno(error, PG_FAILED, "cannot start a process");
        close(ends[1]);
    }
    close(ends[0]);
    return guard->pid > 0;
}

void pg_guard_dismiss(struct pg_guard *guard)
{
    kill(guard->pid, SIGKILL);
    waitpid(guard->pid, NULL, 0);
    close(guard->line);
}
