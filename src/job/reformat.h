/* job/reformat.h: write a finished output again, in the other format. */
#ifndef PG_JOB_REFORMAT_H
#define PG_JOB_REFORMAT_H

#include "table/schema.h"

/* `from` is a regular file that a job wrote with `schema`. The format of `to` follows from `name`.
 * Numbers stay exactly as they were. Appends any warnings to `warnings`, a line each. */
bool pg_reformat(int from, struct pg_schema *schema, int to, const char *name,
                 struct pg_buf *warnings, struct pg_error *error);

#endif
