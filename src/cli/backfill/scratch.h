/* cli/backfill/scratch.h: nodes' homes on a machine's own disk. */
#ifndef PG_CLI_BACKFILL_SCRATCH_H
#define PG_CLI_BACKFILL_SCRATCH_H

#include "base/error.h"

/* The home under `scratch` of the node that is called `name` in the back-fill of `home`, for the
 * caller to free. It is the same each time, so the node keeps its identity and compiled kernels.
 * Fails if other machines share that file system, or another user could reach into the folder. */
char *pg_backfill_node_home(const char *scratch, const char *home, const char *name,
                            struct pg_error *error);

#endif
