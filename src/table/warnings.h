/* table/warnings.h: warnings that are each given once, raised and taken from any thread. */
#ifndef PG_TABLE_WARNINGS_H
#define PG_TABLE_WARNINGS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/buf.h"

enum pg_warning {
    PG_WARN_BLANK_LINES,
    PG_WARN_EMPTY_ROWS,
    PG_WARN_TOTALS,
    PG_WARN_LAYOUT,
    PG_WARN_THOUSANDS,
    PG_WARN_ENCODING,
    PG_WARN_LOST_DIGITS,
    PG_WARN_FORMULA,
    PG_WARNING_KINDS,
};

/* Zero-initialised means none. */
struct pg_warnings {
    atomic_uint raised;
    _Atomic(char *) lines[PG_WARNING_KINDS];
};

/* Lets a caller skip the work of looking for a second case. */
bool pg_warnings_raised(struct pg_warnings *warnings, enum pg_warning kind);

/* Takes `line`, which is allocated, and drops it unless it is the first of its kind. */
void pg_warnings_raise(struct pg_warnings *warnings, enum pg_warning kind, char *line);

/* Move those not yet taken to `lines`, or discard them if that is NULL. */
void pg_warnings_take(struct pg_warnings *warnings, struct pg_buf *lines);

#endif
