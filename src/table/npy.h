/* table/npy.h: NumPy's .npy files as a source and as a sink. Memory does not grow with the file. */
#ifndef PG_TABLE_NPY_H
#define PG_TABLE_NPY_H

#include "table/schema.h"
#include "table/sink.h"

/* Whether `path` ends in .npy, in any letter case. */
bool pg_npy_is_named(const char *path);

/* Whether the regular file `fd` starts as one does. */
bool pg_npy_is_in(int fd);

/* `fd` is a regular file, borrowed until the source is closed. If the file changes afterwards,
 * reads fail rather than mix two versions. */
struct pg_source *pg_npy_source(int fd, const char *name, struct pg_error *error);

/* Write a plain array if the schema has one field that is not kept, and otherwise a structured one.
 * Each field's cells are PG_CELLS_NUMBERS, or PG_CELLS_TEXT with their `characters`. Exactly the
 * schema's rows must be written. `fd` may be a pipe; it and `schema` are borrowed. Nothing is
 * written before the first rows or finish(). */
struct pg_sink *pg_npy_sink(int fd, const char *name, const struct pg_schema *schema,
                            struct pg_error *error);

#endif
