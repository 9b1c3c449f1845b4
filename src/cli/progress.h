/* cli/progress.h: a running job on standard error: a bar on a terminal, sparse lines elsewhere. */
#ifndef PG_CLI_PROGRESS_H
#define PG_CLI_PROGRESS_H

#include "cli/output.h"
#include "node/host/request.h"

struct pg_progress {
    json_t *report;   /* the job's last, once it has ended; the owner releases it */
    struct pg_id job; /* once it is saved */
    bool saved, held;

    /* Private to progress.c. */
    bool quiet, terminal;
    bool bar_shown, waiting, mid_line;
    double shown_at;             /* in the job's seconds */
    double first_at, first_rows; /* the rate leaves out the time before the first rows */
};

/* With `shares_terminal`, rows may be written to standard output while the job runs. */
struct pg_watcher pg_progress_start(struct pg_progress *progress, bool quiet, bool shares_terminal);

/* Once the node of `home` has hung up: false if that was too soon. */
bool pg_progress_has_ended(const struct pg_progress *progress, const char *home,
                           struct pg_error *error);

/* Publish the report in `file`, unless that is NULL. False if the job has failed, or that has. */
bool pg_progress_conclude(const struct pg_progress *progress, struct pg_output *file,
                          struct pg_error *error);

/* The line that ends a job that went well. */
void pg_progress_sum_up(const struct pg_progress *progress);

#endif
