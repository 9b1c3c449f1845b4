/* cli/backfill/job.h: what each batch job runs on its compute node. */
#ifndef PG_CLI_BACKFILL_JOB_H
#define PG_CLI_BACKFILL_JOB_H

#include "cli/backfill/settings.h"

/* `peergrid backfill --job-on NODE ...`, which names the invitation's file but does not hold it. */
struct pg_words pg_backfill_job_command(const struct pg_backfill_settings *settings,
                                        const char *node);

/* `peergrid node` for the peer that is called `node` here, with its home on this machine's disk and
 * the invitation in the back-fill's folder. `*home` is for the caller to free; it is NULL after a
 * failure, and the words are then empty. */
struct pg_words pg_backfill_node_command(const struct pg_backfill_settings *settings,
                                         const char *node, char **home, struct pg_error *error);

/* Replace this process with the node, which so gets the batch system's signals itself. Returns only
 * if that fails, or if this machine could donate nothing. */
bool pg_backfill_become_node(const struct pg_backfill_settings *settings,
                             const struct pg_args *args, const char *node, struct pg_error *error);

#endif
