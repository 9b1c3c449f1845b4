/* table/npy_read.h: rows of an open .npy file as columns. Several threads may read at once. */
#ifndef PG_TABLE_NPY_READ_H
#define PG_TABLE_NPY_READ_H

#include "table/npy_header.h"
#include "table/stamp.h"
#include "table/warnings.h"

/* Only the warnings change once it is open. */
struct pg_npy_table {
    struct pg_stamp file;
    struct pg_npy_header header;
    char **headers; /* NULL for a plain array */
    struct pg_warnings warnings;
};

const struct pg_npy_field *pg_npy_field_of(const struct pg_npy_header *header, size_t column);

/* As the operations of a source. */
bool pg_npy_read(struct pg_npy_table *table, uint64_t first, uint64_t rows,
                 const struct pg_column_read *reads, size_t count, struct pg_error *error);
bool pg_npy_read_text(struct pg_npy_table *table, uint64_t first, uint64_t rows,
                      const struct pg_text_read *reads, size_t count, struct pg_error *error);

#endif
