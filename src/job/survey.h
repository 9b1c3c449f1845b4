/* job/survey.h: find the type that holds all of a kept column. Private to this folder. */
#ifndef PG_JOB_SURVEY_H
#define PG_JOB_SURVEY_H

#include "job/columns.h"
#include "table/schema.h"

/* Make each kept field PG_CELLS_NUMBERS, or PG_CELLS_TEXT with its `characters`, by reading those
 * of the columns `kept` that are not known to be numbers. With no rows, nothing is read. */
bool pg_survey(struct pg_schema *schema, struct pg_source *source, const struct pg_columns *kept,
               struct pg_error *error);

#endif
