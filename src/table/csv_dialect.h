/* table/csv_dialect.h: how one CSV file is written, worked out from its start. */
#ifndef PG_TABLE_CSV_DIALECT_H
#define PG_TABLE_CSV_DIALECT_H

#include "table/csv_options.h"
#include "table/csv_syntax.h"

/* A regular file in an encoding whose ASCII characters are single bytes. */
struct pg_csv_file {
    int fd;
    const char *name;
    uint64_t start, size; /* `start` is past any byte-order mark */
};

/* How the numbers of one column are written. */
struct pg_csv_marks {
    char decimal; /* '.' or ',', or 0 if nothing shows which */
    bool grouped; /* the other mark is known to separate thousands, even in 1,234 */
    bool guessed; /* from other columns, since this one shows nothing */
};

/* A layout that is the likelier of two, which the user should hear of. */
enum pg_csv_doubt {
    PG_CSV_SURE,
    PG_CSV_DOUBT_INDEX,       /* the rows' extra cell may not be their first */
    PG_CSV_DOUBT_FIRST_ROW,   /* 0,1,2 may be a header */
    PG_CSV_DOUBT_LAST_COLUMN, /* a delimiter at the end of each row may start an empty column */
};

struct pg_csv_dialect {
    char delimiter;
    uint64_t offset, line; /* of the header, or with none, of the first row; lines count from 1 */
    size_t cells;          /* in every row */
    size_t columns;        /* the cells after these are empty, left by delimiters that end a row */
    enum pg_csv_doubt doubt;
    bool has_header;
    bool has_index;    /* the header starts over the second column, as R writes it */
    bool blank_is_row; /* a blank line is a missing value, there being one column */
    bool is_utf8;      /* as far as the sample shows */
    bool decimal_points, decimal_commas; /* whether any column has them */
    struct pg_buf header;                /* that record as it stands, without any '#' in front */
    struct pg_csv_marks *marks;          /* for each column */
};

/* Fill in `dialect`, which starts zeroed and must be freed whatever the result. */
bool pg_csv_dialect_detect(struct pg_csv_dialect *dialect, const struct pg_csv_file *file,
                           const struct pg_csv_settings *settings, struct pg_error *error);

/* Append the dialect in words. */
void pg_csv_dialect_describe(const struct pg_csv_dialect *dialect, struct pg_buf *to);

void pg_csv_dialect_free(struct pg_csv_dialect *dialect);

/* Replace the contents of `to` with `size` bytes of the file, followed by zeros that pg_scan()
 * may read. At the end of the file, a line feed is added if the last line has no end. */
bool pg_csv_file_read(const struct pg_csv_file *file, uint64_t offset, size_t size,
                      struct pg_buf *to, struct pg_error *error);

static inline struct pg_span pg_span_of_buf(const struct pg_buf *buf)
{
    return (struct pg_span){(const char *)buf->data, (const char *)buf->data + buf->size};
}

#endif
