/* table/decimal_batch.h: short decimals, four at a step where the processor has AVX2. */
#ifndef PG_TABLE_DECIMAL_BATCH_H
#define PG_TABLE_DECIMAL_BATCH_H

#include <stddef.h>
#include <stdint.h>

/* Convert the first cells of a list, and return how many. Cell i of `text` lies strictly between
 * bounds[rows[i]] and the bound after it, and eight bytes can be read past its end.
 *
 * A value is NaN unless its cell is a minus sign, if any, and then up to eight characters: digits
 * that make less than 2^24, and perhaps `mark`, which is '.' or ','. Each is one float divided by
 * another, so it is correctly rounded, and still is when narrowed to a float. */
size_t pg_decimal_batch(const char *text, const uint32_t *bounds, const uint32_t *rows,
                        size_t count, char mark, double *values);

#endif
