#include "cli/backfill/relay.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/backfill/folder.h"
#include "cli/backfill/job.h"
#include "node/host/interfaces.h"

/* From "ready NAME HOST:PORT ID", in which the name may hold spaces. */
static bool read_address(int from, struct pg_address *address)
{
    char line[512] = "";
    for (size_t size = 0; size + 1 < sizeof line && !strchr(line, '\n'); size++)
        if (read(from, line + size, 1) != 1)
            return false;
    char *space = strrchr(line, ' ');
    if (space)
        *space = '\0';
    space = strrchr(line, ' ');
    return space && pg_address_parse(space + 1, address);
}

static pid_t start(const struct pg_words *words, struct pg_address *listen, struct pg_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        pg_error_set_errno(error, PG_FAILED, "cannot make a pipe");
        return -1;
    }
    pid_t relay = pg_tool_start(words, (const int[]){STDIN_FILENO, ends[1], STDERR_FILENO});
    close(ends[1]);
    if (!read_address(ends[0], listen)) {
        pg_backfill_relay_stop(relay);
        pg_error_set(error, PG_FAILED, "the relay did not start");
        relay = -1;
    }
    close(ends[0]);
    return relay;
}

static bool invite_through(const struct pg_backfill_settings *settings,
                           const struct pg_address *listen, struct pg_error *error)
{
    struct pg_invitation invitation = {.swarm = settings->invitation.swarm};
    invitation.address_count = pg_interfaces_advertised(listen, invitation.addresses);
    return pg_backfill_keep_invitation(settings->home, &invitation, error);
}

pid_t pg_backfill_relay_start(const struct pg_backfill_settings *settings, const char *max_relay,
                              struct pg_error *error)
{
    char *home;
    struct pg_words words = pg_backfill_node_command(settings, "backfill-relay", &home, error);
    if (!home)
        return -1;
    pg_words_add(&words, "--no-donate");
    pg_words_add(&words, "--listen=%s", settings->relay);
    if (max_relay)
        pg_words_add(&words, "--max-relay=%s", max_relay);
    struct pg_address listen;
    pid_t relay = start(&words, &listen, error);
    if (relay > 0 && !invite_through(settings, &listen, error)) {
        pg_backfill_relay_stop(relay);
        relay = -1;
    }
    pg_words_free(&words);
    free(home);
    return relay;
}

bool pg_backfill_relay_check(pid_t *relay, struct pg_error *error)
{
    if (*relay < 0 || waitpid(*relay, NULL, WNOHANG) == 0)
        return true;
    *relay = -1;
    return pg_fail(error, PG_FAILED, "the relay has stopped, so the nodes cannot reach the swarm");
}

void pg_backfill_relay_stop(pid_t relay)
{
    if (relay > 0 && kill(relay, SIGTERM) == 0)
        waitpid(relay, NULL, 0);
}
