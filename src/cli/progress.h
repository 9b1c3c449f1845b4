/* cli/progress.h: a running job on standard error: a bar on a terminal, sparse lines elsewhere. */
#ifndef PG_CLI_PROGRESS_H
#define PG_CLI_PROGRESS_H

#include "node/host/request.h"

struct pg_progress {
    json_t *report; /* the job's last, once it has ended; the owner releases it */

    /* Private to progress.c. */
    bool quiet, terminal;
    bool bar_shown, waiting, mid_line;
    double shown_at;             /* in the job's seconds */
    double first_at, first_rows; /* the rate leaves out the time before the first rows */
};

/* With `shares_terminal`, rows may be written to standard output while the job runs. */
struct pg_watcher pg_progress_start(struct pg_progress *progress, bool quiet, bool shares_terminal);

/* The line that ends a job that went well. */
void pg_progress_sum_up(const struct pg_progress *progress);

#endif
