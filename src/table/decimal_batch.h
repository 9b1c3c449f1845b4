/* table/decimal_batch.h: short decimals, four at a step where the processor has AVX2. */
#ifndef PG_TABLE_DECIMAL_BATCH_H
#define PG_TABLE_DECIMAL_BATCH_H

#include <stdint.h>

#include "table/type.h"

enum { PG_DECIMAL_BATCH_MAX = 64 };

/* Cell i of `text` lies strictly between bounds[rows[i]] and the bound after it, and sixteen bytes
 * can be read from its start. */
struct pg_decimal_cells {
    const char *text;
    const uint32_t *bounds, *rows;
    size_t count;   /* from 1 to PG_DECIMAL_BATCH_MAX */
    char mark;      /* '.' or ',', or '0' for none */
    double missing; /* a value to decline, as the type would hold it; or NaN */
};

/* Convert cells to every `stride` bytes of `to`. Returns a bit for each that was declined, whose
 * place may have been overwritten.
 *
 * A cell is declined unless it is a minus sign, if any, and then up to eight characters: digits
 * that make less than 2^24, and perhaps the mark. Each value is one float divided by another, so it
 * is correctly rounded, and still is when narrowed to a float. Only float, double and int are
 * converted, and an int has no mark. */
uint64_t pg_decimal_batch(const struct pg_decimal_cells *cells, enum pg_type type, char *to,
                          size_t stride);

#endif
