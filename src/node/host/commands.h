/* node/host/commands.h: what a node answers on its control socket. */
#ifndef PG_NODE_HOST_COMMANDS_H
#define PG_NODE_HOST_COMMANDS_H

#include "node/host/host.h"

struct pg_commands;

/* `leave` stops the loop with uv_stop(). */
struct pg_commands *pg_commands_open(struct pg_host *host, struct pg_error *error);

/* Stop the host first, so that those who watch a job hear its end. Accepts NULL. */
void pg_commands_close(struct pg_commands *commands);

#endif
