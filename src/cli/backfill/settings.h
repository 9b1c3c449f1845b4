/* cli/backfill/settings.h: the flags of `peergrid backfill`, checked. */
#ifndef PG_CLI_BACKFILL_SETTINGS_H
#define PG_CLI_BACKFILL_SETTINGS_H

#include "cli/args.h"
#include "cli/backfill/adapter.h"
#include "net/invitation.h"

/* Borrows from the arguments. */
struct pg_backfill_settings {
    const char *home;
    const char *scratch;    /* a folder that each machine has of its own */
    const char *partitions; /* a list with commas; NULL for the default one */
    const char *name;       /* goes before each node's name; or NULL */
    const char *relay;      /* where the relay listens; or NULL */
    struct pg_invitation invitation;
    struct pg_batch batch;      /* all but its job_name */
    struct pg_words node_flags; /* for every node, each as one word */
    size_t max_nodes;
    pg_time interval;
    bool once, dry_run, quiet, allow_hidden_queue;
    char *program; /* the path of this executable; owned */
};

/* The command's own flags, and then those of `peergrid node` that it passes on. */
const struct pg_spec_flag *pg_backfill_flag(size_t index);

/* Fills in zeroed settings, which need freeing even after a failure. It also wipes the invitation
 * from this process's command line and environment. */
bool pg_backfill_settings_read(const struct pg_args *args, struct pg_backfill_settings *settings,
                               struct pg_error *error);
void pg_backfill_settings_free(struct pg_backfill_settings *settings);

#endif
