/* table/literal.h: the tokens of a Python literal, as repr() writes them. Each function passes over
 * any white space, and moves the start of `rest` past what it takes. */
#ifndef PG_TABLE_LITERAL_H
#define PG_TABLE_LITERAL_H

#include "base/buf.h"
#include "table/span.h"

/* Take `token` if it is next. */
bool pg_literal_take(struct pg_span *rest, const char *token);

/* After an item of a list that ends with `closer`: take its comma, which the last may lack. */
bool pg_literal_take_comma(struct pg_span *rest, const char *closer);

bool pg_literal_take_count(struct pg_span *rest, uint64_t *count);

/* Replace the contents of `to` with a string, as UTF-8. The source is Latin-1 unless `is_utf8`.
 * A string with a NUL in it is refused. */
bool pg_literal_take_string(struct pg_span *rest, bool is_utf8, struct pg_buf *to);

/* Append UTF-8 `text` as a string, in quotes. */
void pg_literal_add_string(struct pg_buf *to, const char *text);

#endif
