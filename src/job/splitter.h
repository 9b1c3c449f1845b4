/* job/splitter.h: a job's tables as the input payloads of its tasks. Private to this folder. */
#ifndef PG_JOB_SPLITTER_H
#define PG_JOB_SPLITTER_H

#include "job/bound.h"

struct pg_splitter;

/* `bound` is borrowed. With a `spool_dir`, rows are converted once and then kept there. */
struct pg_splitter *pg_splitter_new(const struct pg_bound *bound, const char *spool_dir,
                                    struct pg_error *error);

/* May run on several threads at once. */
bool pg_splitter_fill(struct pg_splitter *splitter, const struct pg_task *task, void *payload,
                      struct pg_error *error);

/* Accepts NULL. */
void pg_splitter_free(struct pg_splitter *splitter);

#endif
