/* job/formats.h: which format a table is read or written in. An input's bytes say, and an output's
 * name: .npy is a NumPy array, and all else is CSV. */
#ifndef PG_JOB_FORMATS_H
#define PG_JOB_FORMATS_H

#include "job/columns.h"
#include "table/csv.h"
#include "table/schema.h"

/* As pg_csv_source(). An array refuses the options that could only describe text. */
struct pg_source *pg_format_source(int fd, const char *name, const struct pg_csv_options *options,
                                   const char *scratch_dir, struct pg_error *error);

/* `fd` and `schema` are borrowed until the sink is closed. The schema's kept fields, if it has any,
 * are the columns `kept` of `source`; an array needs their types, so they may be read through. */
struct pg_sink *pg_format_sink(int fd, const char *name, struct pg_schema *schema,
                               struct pg_source *source, const struct pg_columns *kept,
                               struct pg_error *error);

#endif
