/* job/results.h: output payloads on disk, by chunk and with their authors. They can be read back
 * in other spans than they came in. One caller at a time. Private to this folder. */
#ifndef PG_JOB_RESULTS_H
#define PG_JOB_RESULTS_H

#include "job/job.h"
#include "job/spool.h"

struct pg_results {
    const struct pg_plan *plan;
    struct pg_spool spool; /* opened by the first save; closing it forgets everything */
};

/* The layout of the payloads of `span`. */
void pg_span_layout(const struct pg_plan *plan, struct pg_span span, struct pg_layout *layout);

/* `author` may be NULL, for results that only wait their turn. */
bool pg_results_save(struct pg_results *results, struct pg_span span, const struct pg_id *author,
                     const void *payload, struct pg_error *error);

/* Every chunk of `span` must have been saved. The gaps between sections are left alone. */
bool pg_results_load(const struct pg_results *results, struct pg_span span, void *payload,
                     struct pg_error *error);

bool pg_results_author(const struct pg_results *results, uint64_t chunk, struct pg_id *author,
                       struct pg_error *error);

#endif
