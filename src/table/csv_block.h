/* table/csv_block.h: some rows of an open CSV file, in memory and split into cells, and their
 * conversion. Each thread of a read has a block of its own. */
#ifndef PG_TABLE_CSV_BLOCK_H
#define PG_TABLE_CSV_BLOCK_H

#include "table/csv_index.h"
#include "table/warnings.h"

/* An open file. Only the warnings change once it is open. */
struct pg_csv_table {
    struct pg_csv_file file;
    struct pg_csv_dialect dialect;
    struct pg_csv_index index;
    enum pg_encoding encoding;
    char **headers;        /* NULL if there are none */
    char *missing;         /* the user's marker, or NULL */
    double missing_number; /* its value if it is a number, or NaN */
    struct pg_warnings warnings;
};

typedef PG_VEC(uint32_t) pg_csv_offsets;

/* Zero-initialised but for `table` and `error`. */
struct pg_csv_block {
    struct pg_csv_table *table;
    struct pg_buf text;
    uint64_t line;         /* at which the text starts */
    pg_csv_offsets bounds; /* a cell lies strictly between two of these that are adjacent */
    pg_csv_offsets rows;   /* for each row, the index of the bound before its first cell */
    pg_csv_offsets breaks; /* quotes and line ends */
    struct pg_buf scratch;

    /* Cells are not converted in the file's order, so the first fault found may not be the
     * earliest. */
    const char *fault; /* where in the text, or NULL */
    struct pg_error *error;
};

/* Load rows from `first`, as the index counts them: at least one and at most `wanted`. False if
 * the file cannot be read. A ragged row is a fault, and the block then stops before it. */
bool pg_csv_block_load(struct pg_csv_block *block, uint64_t first, uint64_t wanted);

void pg_csv_block_free(struct pg_csv_block *block);

/* With its padding and quotes. */
static inline struct pg_span pg_csv_block_cell(const struct pg_csv_block *block, size_t row,
                                               size_t column)
{
    const uint32_t *bound = block->bounds.items + block->rows.items[row] + column;
    const char *text = (const char *)block->text.data;
    return (struct pg_span){text + (uint32_t)(bound[0] + 1), text + bound[1]};
}

/* The line of the file that `at` is on. */
uint64_t pg_csv_block_line(const struct pg_csv_block *block, const char *at);

/* Convert the block's rows to `read`, after the `done` rows that are there. A bad cell is a
 * fault. */
void pg_csv_convert(struct pg_csv_block *block, const struct pg_column_read *read, uint64_t done);

/* Append one column of the block's rows to `to`. */
void pg_csv_convert_text(struct pg_csv_block *block, size_t column, struct pg_texts *to);

/* Append what a cell says, as UTF-8. Returns the encoding that it was read in, or
 * PG_ENCODING_UNKNOWN if it should have been UTF-8 and is not. */
enum pg_encoding pg_csv_decode_cell(struct pg_span cell, enum pg_encoding encoding,
                                    struct pg_buf *to);

#endif
