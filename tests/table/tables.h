/* table/tables.h: tables made from text in memory, for this folder's tests. */
#ifndef PG_TESTS_TABLE_TABLES_H
#define PG_TESTS_TABLE_TABLES_H

#include "support/test.h"
#include "table/csv.h"

struct table {
    int fd;
    struct pg_source *source; /* NULL if it was refused */
    struct pg_error error;
};

int memory_file(const void *bytes, size_t size);

/* The table is named t.csv. */
struct table open_bytes(const void *bytes, size_t size, const struct pg_csv_options *options);
struct table open_text(const char *text);
void close_table(struct table *table);

bool read_column(struct table *table, size_t column, enum pg_type type, void *to);

/* Append rows of one column as text, each cell followed by '|'. */
bool read_cells(struct table *table, size_t column, uint64_t first, uint64_t rows,
                struct pg_buf *to);

/* The warnings not yet taken, for the caller to free. */
char *take_warnings(struct table *table);

#endif
