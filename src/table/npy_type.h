/* table/npy_type.h: the type of a NumPy array's cells, and their conversion. */
#ifndef PG_TABLE_NPY_TYPE_H
#define PG_TABLE_NPY_TYPE_H

#include "table/number.h"
#include "table/source.h"

enum pg_npy_kind {
    PG_NPY_NUMBER, /* of a type that kernels take */
    PG_NPY_HALF,
    PG_NPY_BOOL,
    PG_NPY_BYTES,   /* text, padded with zeros */
    PG_NPY_UNICODE, /* the same in UTF-32 */
    PG_NPY_OBJECT,
    PG_NPY_OTHER, /* dates, complex numbers, padding and so on: only the size is known */
};

struct pg_npy_type {
    enum pg_npy_kind kind;
    enum pg_type number; /* the least type that holds every value, if they are numbers */
    bool big_endian;
    size_t size;
    char name[24]; /* as NumPy shows it: float32 */
};

/* From NumPy's own spelling, such as <f4. */
bool pg_npy_type_parse(const char *text, struct pg_npy_type *type);

/* That spelling of a kernel's type. */
const char *pg_npy_type_code(enum pg_type type);

bool pg_npy_type_is_numeric(const struct pg_npy_type *type);

/* Whether cells of this type are, byte for byte, the numbers that a kernel wants. */
bool pg_npy_type_is(const struct pg_npy_type *type, enum pg_type wanted);

/* `count` numbers on their way to a kernel's type. Neither end need be aligned. */
struct pg_npy_run {
    const uint8_t *from;
    uint8_t *to;
    size_t from_step, to_step, count;
};

struct pg_npy_outcome {
    size_t done;                    /* it stops at the first number that does not fit */
    enum pg_number_verdict verdict; /* on that one. MALFORMED is a NaN */
    size_t rounded;                 /* the first integer that lost digits, or SIZE_MAX */
};

struct pg_npy_outcome pg_npy_convert(const struct pg_npy_type *type, enum pg_type wanted,
                                     struct pg_npy_run run);

/* Copy a run whose cells have `size` bytes at both ends. */
void pg_npy_copy(struct pg_npy_run run, size_t size);

/* Append a number, or text of either kind, as UTF-8. */
void pg_npy_add_text(const struct pg_npy_type *type, const uint8_t *cell, struct pg_buf *to);

#endif
