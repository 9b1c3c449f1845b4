/* cli/backfill/relay.h: a member on the login node, for compute nodes that have no route out. */
#ifndef PG_CLI_BACKFILL_RELAY_H
#define PG_CLI_BACKFILL_RELAY_H

#include "cli/backfill/settings.h"

/* Start a node that donates nothing, and wait until it has joined by the invitation in the
 * back-fill's folder. That is then replaced by one that leads to the relay alone.
 * The node ends with this process, if not before. Returns its process id, or -1. */
pid_t pg_backfill_relay_start(const struct pg_backfill_settings *settings, const char *max_relay,
                              struct pg_error *error);

/* Fails if it has ended, and then sets `*relay` to -1. Succeeds for -1. */
bool pg_backfill_relay_check(pid_t *relay, struct pg_error *error);

/* Waits for its goodbye. Does nothing for -1. */
void pg_backfill_relay_stop(pid_t relay);

#endif
