/* node/host/home.h: the folder that holds a node's state. docs/storage.md says what is in it.
 * All of these block. `home` is a path from pg_home_resolve(). */
#ifndef PG_NODE_HOST_HOME_H
#define PG_NODE_HOST_HOME_H

#include "base/error.h"
#include "net/swarm.h"

/* The absolute path of the home, for the caller to free: `flag` (the value of --home, or NULL),
 * else $PEERGRID_HOME, $XDG_STATE_HOME/peergrid or ~/.local/state/peergrid. Creates nothing. */
char *pg_home_resolve(const char *flag, struct pg_error *error);

/* Create the home and its parents where they are missing, with mode 0700. An empty home gets that
 * mode too. */
bool pg_home_create(const char *home, struct pg_error *error);

/* The path of a folder such as "tmp" or "cache/ID", for the caller to free. It is created if it is
 * missing, and so is the home. */
char *pg_home_folder(const char *home, const char *relative, struct pg_error *error);

/* Become the one node of this home, until the descriptor is closed or the process ends.
 * -1 on failure; the error then names the process that holds the lock, if one does. */
int pg_home_lock(const char *home, struct pg_error *error);

/* Take the process id out of the lock first, or somebody might signal whoever has it next. */
void pg_home_unlock(int lock);

/* Load the identity, or create it if there is none. Needs no lock: racing processes agree. */
bool pg_home_identity(const char *home, struct pg_identity *identity, struct pg_error *error);

/* Succeeds with `*found` false if the node is in no swarm yet. */
bool pg_home_load_swarm(const char *home, struct pg_swarm *swarm, bool *found,
                        struct pg_error *error);

/* Replaces an earlier swarm, but not a file that cannot be read. Hold the lock. */
bool pg_home_save_swarm(const char *home, const struct pg_swarm *swarm, struct pg_error *error);

#endif
