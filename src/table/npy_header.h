/* table/npy_header.h: what the start of a .npy file says about the bytes that follow, for versions
 * 1 to 3 of the format. No I/O. Errors are PG_BAD_INPUT, and are the rest of a sentence that starts
 * with the file's name. */
#ifndef PG_TABLE_NPY_HEADER_H
#define PG_TABLE_NPY_HEADER_H

#include "table/npy_type.h"

#define PG_NPY_MAGIC "\x93NUMPY"

enum {
    PG_NPY_PREFIX_MAX = 12, /* the magic, the version and the header's length */
    PG_NPY_HEADER_MAX = 16 << 20,
    PG_NPY_COLUMNS_MAX = 1000000,
    PG_NPY_ROW_MAX = 64 << 20,
};

/* Adjacent columns of one type: a field of a structured array, or all of a plain one. */
struct pg_npy_field {
    char *name; /* UTF-8; NULL in a plain array */
    struct pg_npy_type type;
    bool has_shape;       /* it is an array in each row, if only of one cell */
    size_t column, count; /* the count is never 0 */
    size_t offset;        /* in a row */
};

struct pg_npy_header {
    PG_VEC(struct pg_npy_field) fields; /* in order; at least one */
    uint64_t rows;
    size_t columns, row_size; /* the rows together have less than 2^63 bytes */
    bool by_column;           /* a plain array in Fortran order */
    size_t size;              /* the data start here */
};

/* The size of all that comes before the data. `start` has PG_NPY_PREFIX_MAX bytes of the file, or
 * all of a shorter one. */
bool pg_npy_header_size(struct pg_bytes start, size_t *size, struct pg_error *error);

/* `start` has that many bytes, or all of a shorter file. Free `header` even after a failure. */
bool pg_npy_header_parse(struct pg_bytes start, struct pg_npy_header *header,
                         struct pg_error *error);

void pg_npy_header_free(struct pg_npy_header *header);

#endif
