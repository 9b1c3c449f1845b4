#include "node/host/owner/nvml.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "exec/process.h"
#include "node/host/devices.h"

#define RETRY_WAIT (60 * PG_SECOND)
enum { ANSWER_LIMIT_MS = 5000, KILL_PATIENCE_MS = 100 };

static bool start(struct pg_nvml *nvml)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    char name[] = "peergrid", command[] = PG_NVML_COMMAND, *arguments[] = {name, command, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    const bool started =
        posix_spawn(&nvml->pid, PG_OWN_EXECUTABLE, &actions, NULL, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    nvml->channel = ends[0];
    if (!started) {
        close(ends[0]);
        nvml->pid = 0;
    }
    return started;
}

static bool ask(const struct pg_nvml *nvml, const char *pci, struct pg_nvml_reading *reading)
{
    struct pollfd answer = {nvml->channel, POLLIN, 0};
    return send(nvml->channel, pci, PG_PCI_TEXT_MAX, MSG_NOSIGNAL) == PG_PCI_TEXT_MAX &&
           TEMP_FAILURE_RETRY(poll(&answer, 1, ANSWER_LIMIT_MS)) == 1 &&
           recv(nvml->channel, reading, sizeof *reading, 0) == sizeof *reading &&
           reading->users.count <= PG_USERS_MAX;
}

struct pg_nvml_reading pg_nvml_read(struct pg_nvml *nvml, const char pci[PG_PCI_TEXT_MAX],
                                    pg_time now)
{
    struct pg_nvml_reading reading;
    if (now >= nvml->retry_at) {
        if ((nvml->pid || start(nvml)) && ask(nvml, pci, &reading))
            return reading;
        pg_nvml_stop(nvml);
        nvml->retry_at = now + RETRY_WAIT;
    }
    return (struct pg_nvml_reading){.celsius = NAN};
}

void pg_nvml_stop(struct pg_nvml *nvml)
{
    if (!nvml->pid)
        return;
    close(nvml->channel);
    pg_child_kill(nvml->pid, KILL_PATIENCE_MS);
    nvml->pid = 0;
}
