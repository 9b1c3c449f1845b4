/* job/output.h: a job's output files, fed with results in chunk order. One caller at a time.
 * Private to this folder. */
#ifndef PG_JOB_OUTPUT_H
#define PG_JOB_OUTPUT_H

#include "job/kept.h"
#include "table/schema.h"
#include "table/sink.h"

/* What output file number `file` holds: no fields if nothing goes there. The caller frees it. */
struct pg_schema pg_output_schema(const struct pg_bound *bound, size_t file);

struct pg_output;

/* All are borrowed. `sinks` has PG_SPEC_FILES_MAX entries, NULL for files with no fields. `kept`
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
