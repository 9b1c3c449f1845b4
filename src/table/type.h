/* table/type.h: the types that a column can have, named as OpenCL C names them. */
#ifndef PG_TABLE_TYPE_H
#define PG_TABLE_TYPE_H

#include <stdbool.h>
#include <stddef.h>

/* The values are stored and sent: add only at the end. */
enum pg_type {
    PG_CHAR,
    PG_UCHAR,
    PG_SHORT,
    PG_USHORT,
    PG_INT,
    PG_UINT,
    PG_LONG,
    PG_ULONG,
    PG_FLOAT,
    PG_DOUBLE,
};

enum { PG_TYPE_COUNT = PG_DOUBLE + 1 };

size_t pg_type_size(enum pg_type type);
const char *pg_type_name(enum pg_type type);
bool pg_type_is_float(enum pg_type type);

/* True for the float types too. */
bool pg_type_is_signed(enum pg_type type);

#endif
