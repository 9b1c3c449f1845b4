/* job/output.h: a job's output files, fed with results in chunk order. One caller at a time.
 * Private to this folder. */
#ifndef PG_JOB_OUTPUT_H
#define PG_JOB_OUTPUT_H

#include "job/kept.h"
#include "table/sink.h"

struct pg_headers {
    char **items;
    size_t count, capacity;
};

/* The headers of output file number `file`: none if nothing goes there. */
struct pg_headers pg_output_headers(const struct pg_bound *bound, size_t file);
void pg_headers_free(struct pg_headers *headers);

struct pg_output;

/* All are borrowed. `sinks` has PG_SPEC_FILES_MAX entries, NULL for files with no headers. `kept`
 * is NULL if the job keeps nothing. */
struct pg_output *pg_output_new(const struct pg_bound *bound, struct pg_sink *const *sinks,
                                struct pg_kept *kept);

/* Write the rows of the next span, and combine its reductions. */
bool pg_output_add(struct pg_output *output, struct pg_span span, const void *payload,
                   struct pg_error *error);

/* After the last span: write the reductions and finish every sink. */
bool pg_output_finish(struct pg_output *output, struct pg_error *error);

/* Accepts NULL. */
void pg_output_free(struct pg_output *output);

#endif
