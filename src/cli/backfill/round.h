/* cli/backfill/round.h: one look at the cluster, and what follows from it. All of these block. */
#ifndef PG_CLI_BACKFILL_ROUND_H
#define PG_CLI_BACKFILL_ROUND_H

#include "cli/backfill/settings.h"

/* What is carried from round to round. Zero all but `settings`. */
struct pg_rounds {
    const struct pg_backfill_settings *settings;
    PG_VEC(struct pg_own_job) own; /* as last seen, and those submitted since */
    bool has_looked;
    bool more, unsure; /* as in the last pg_decision */
    char summary[256]; /* the last that was logged */
};

/* Look, withdraw and submit; or for a dry run, print what it would do. Fails if the look or a
 * withdrawal does, or if every job is refused and none is held. */
bool pg_backfill_round(struct pg_rounds *rounds, struct pg_error *error);

/* Withdraw every job: those that a look shows, or if that fails, those last known. */
bool pg_backfill_withdraw_all(struct pg_rounds *rounds, struct pg_error *error);

void pg_rounds_free(struct pg_rounds *rounds);

#endif
