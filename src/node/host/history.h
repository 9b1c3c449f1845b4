/* node/host/history.h: the reports of the jobs that this node has submitted, kept in its store. */
#ifndef PG_NODE_HOST_HISTORY_H
#define PG_NODE_HOST_HISTORY_H

#include <jansson.h>

#include "node/host/store.h"

struct pg_history;

/* A job that was stored as unfinished died with its node, and is marked as failed until it is
 * resumed. */
struct pg_history *pg_history_open(struct pg_store *store, struct pg_error *error);

/* Accepts NULL. */
void pg_history_close(struct pg_history *history);

/* Add a job's report, or replace it. Takes its own reference. */
void pg_history_put(struct pg_history *history, const struct pg_id *id, json_t *report);

/* Mark a job as having ended badly. `state` is "failed" or "cancelled". */
void pg_history_end(struct pg_history *history, const struct pg_id *id, const char *state,
                    const char *reason);

/* A new object from job id to report, oldest first. */
json_t *pg_history_copy(const struct pg_history *history);

#endif
