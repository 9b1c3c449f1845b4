/* table/csv_index.h: count the rows of a CSV file and leave signposts to them. Limits and broken
 * quoting are refused here, before any row is read. A header counts as row 0. */
#ifndef PG_TABLE_CSV_INDEX_H
#define PG_TABLE_CSV_INDEX_H

#include "table/csv_dialect.h"

/* The start of a record, and how many rows come before it. */
struct pg_csv_place {
    uint64_t offset, row, line;
};

struct pg_csv_index {
    /* In order, from the table's start to the file's end. However large the file, there are at
     * most about 65,536. */
    PG_VEC(struct pg_csv_place) places;
    uint64_t rows;            /* up to the last that has anything in it */
    struct pg_csv_place last; /* that row, if there is one */
    uint64_t empty_rows;      /* after it: nothing but delimiters and padding */
    uint64_t blank_line;      /* the first that is a row, or 0 */
};

/* Fill in `index`, which starts zeroed, with `parts` threads (1 to PG_PARALLEL_MAX). The result
 * does not depend on their number. Whatever it is, the owner frees `places.items`. */
bool pg_csv_index_build(struct pg_csv_index *index, const struct pg_csv_file *file,
                        const struct pg_csv_dialect *dialect, size_t parts, struct pg_error *error);

/* The last place at or before the start of `row`, which exists. Another always follows it. */
const struct pg_csv_place *pg_csv_index_find(const struct pg_csv_index *index, uint64_t row);

#endif
