/* cli/backfill/guard.h: a process that withdraws the jobs if the back-fill crashes or is killed. */
#ifndef PG_CLI_BACKFILL_GUARD_H
#define PG_CLI_BACKFILL_GUARD_H

#include "cli/backfill/settings.h"

struct pg_guard {
    pid_t pid;
    int line; /* it acts when this closes */
};

/* The guard does not hold `lock`, so a new back-fill can start at once. */
bool pg_guard_start(struct pg_guard *guard, const struct pg_backfill_settings *settings, int lock,
                    struct pg_error *error);

/* End it, and leave the jobs as they are. */
void pg_guard_dismiss(struct pg_guard *guard);

#endif
