/* table/numeral.h: numbers as people write them in cells, and the words for a missing one. */
#ifndef PG_TABLE_NUMERAL_H
#define PG_TABLE_NUMERAL_H

#include "table/span.h"

/* The decimal marks under which a text is a number. 1.5 has one, and 12 has both. So does 1,234,
 * with two different values. */
enum { PG_NUMERAL_POINT = 1, PG_NUMERAL_COMMA = 2, PG_NUMERAL_EITHER = 3 };

unsigned pg_numeral_readings(struct pg_span text);

/* Rewrite a number whose decimal mark is `mark` for pg_number_parse(): with a point, an ASCII sign
 * and no thousands separators. `to` has room for the text. Returns the new length, or 0 if the
 * text is no such number. */
size_t pg_numeral_plain(struct pg_span text, char mark, char *to);

/* Whether `text` is empty or one of the usual markers, such as NA. */
bool pg_numeral_is_missing(struct pg_span text);

#endif
