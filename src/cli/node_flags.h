/* cli/node_flags.h: the flags of `node`, which `backfill` passes on and config.xml repeats. */
#ifndef PG_CLI_NODE_FLAGS_H
#define PG_CLI_NODE_FLAGS_H

#include "cli/args.h"
#include "node/host/daemon.h"

extern const struct pg_spec_flag pg_node_flags[];

/* Every field is set. It may block, to look up a host's name. */
bool pg_node_flags_read(const struct pg_args *args, struct pg_daemon_options *options,
                        struct pg_error *error);

/* `text` is the line itself, or @FILE, or - for standard input. */
bool pg_invitation_read(const char *text, struct pg_invitation *invitation, struct pg_error *error);

#endif
