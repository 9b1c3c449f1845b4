/* table/source.h: a table that can be read as typed columns, at any row, whatever its format.
 * Reads may run on several threads at once. Rows and columns count from 0. */
#ifndef PG_TABLE_SOURCE_H
#define PG_TABLE_SOURCE_H

#include "base/alloc.h"
#include "base/buf.h"
#include "base/error.h"
#include "table/type.h"

/* Where `count` adjacent columns go: side by side, with `stride` bytes from one row to the next. */
struct pg_column_read {
    size_t column, count;
    enum pg_type type;
    void *to; /* aligned for the type */
    size_t stride;
};

/* The cells of one column as UTF-8, end to end: cell i stops at ends.items[i].
 * Zero-initialised means empty. The owner frees `bytes` and `ends.items`. */
struct pg_texts {
    struct pg_buf bytes;
    PG_VEC(size_t) ends;
};

struct pg_text_read {
    size_t column;
    struct pg_texts *to; /* appended to */
};

/* What is known of a column before it is read. The values are stored: add only at the end. */
enum pg_cells_kind {
    PG_CELLS_NUMBERS,
    PG_CELLS_TEXT,
    PG_CELLS_MAYBE_WHOLE, /* text that may all be integers. A point in it may separate thousands */
    PG_CELLS_MAYBE_REAL,  /* text that may all be numbers with decimal points */
};

struct pg_cells {
    enum pg_cells_kind kind;
    enum pg_type type; /* of PG_CELLS_NUMBERS */
};

struct pg_source {
    const struct pg_source_ops *ops;
    const char *name; /* for messages */
    uint64_t rows;
    size_t columns;
    const char *const *headers; /* UTF-8, "" where unnamed; NULL if the table has no header */
    uint64_t header_line;       /* for messages, from 1 */
    bool is_array;              /* not text, so it has no lines */
    const char *summary;        /* one line: how the file is being read */
};

struct pg_source_ops {
    /* Convert rows [first, first + rows) of the listed columns, and no others. A column may be
     * listed twice. The earliest bad cell is PG_BAD_INPUT, with its place and value. */
    bool (*read)(struct pg_source *source, uint64_t first, uint64_t rows,
                 const struct pg_column_read *reads, size_t count, struct pg_error *error);

    /* The same rows as text, without their quotes. */
    bool (*read_text)(struct pg_source *source, uint64_t first, uint64_t rows,
                      const struct pg_text_read *reads, size_t count, struct pg_error *error);

    struct pg_cells (*cells)(struct pg_source *source, size_t column);

    /* Append the warnings that have not been taken yet, a line each. None is given twice. */
    void (*take_warnings)(struct pg_source *source, struct pg_buf *lines);

    void (*close)(struct pg_source *source);
};

#endif
