/* table/number.h: one number to and from text, exactly and whatever the locale. */
#ifndef PG_TABLE_NUMBER_H
#define PG_TABLE_NUMBER_H

#include "table/type.h"

enum pg_number_verdict {
    PG_NUMBER_OK,
    PG_NUMBER_MALFORMED,
    PG_NUMBER_FRACTION, /* not whole, for an integer type */
    PG_NUMBER_RANGE,    /* too large for the type, or negative for an unsigned one */
};

enum { PG_NUMBER_TEXT_MAX = 32 };

/* Read all of `text`, with a decimal point, into `to`. An integer may be written 3.0 or 1e6 and
 * never passes through a double. A float is correctly rounded, and may be NaN or Inf. */
enum pg_number_verdict pg_number_parse(const char *text, size_t length, enum pg_type type,
                                       void *to);

/* Write the shortest text that reads back as the same value, with no NUL. Returns its length. */
size_t pg_number_format(enum pg_type type, const void *from, char to[PG_NUMBER_TEXT_MAX]);

#endif
