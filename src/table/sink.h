/* table/sink.h: somewhere to write rows in order, whatever the format. One caller at a time. */
#ifndef PG_TABLE_SINK_H
#define PG_TABLE_SINK_H

#include "table/source.h"

/* `count` adjacent output columns, laid out as in pg_column_read, or one column of text. */
struct pg_column_write {
    const struct pg_texts *texts; /* if set, the other fields are unused */
    size_t count;
    enum pg_type type;
    const void *from;
    size_t stride;
};

struct pg_sink {
    const struct pg_sink_ops *ops;
};

struct pg_sink_ops {
    /* Append `rows` rows, each made of the listed columns, at least one, from left to right. */
    bool (*write)(struct pg_sink *sink, uint64_t rows, const struct pg_column_write *columns,
                  size_t count, struct pg_error *error);

    /* Write whatever is still owed: a table with no rows still has its header. */
    bool (*finish)(struct pg_sink *sink, struct pg_error *error);

    /* As for a source. */
    void (*take_warnings)(struct pg_sink *sink, struct pg_buf *lines);

    void (*close)(struct pg_sink *sink);
};

#endif
