/* table/csv_sample.h: the first records of a file, and the three questions that detection asks of
 * them: which delimiter, where the table starts, and which decimal marks. */
#ifndef PG_TABLE_CSV_SAMPLE_H
#define PG_TABLE_CSV_SAMPLE_H

#include "table/csv_dialect.h"

enum { PG_CSV_SAMPLE_RECORDS = 1000 };

struct pg_csv_record {
    struct pg_span text; /* with its line end */
    size_t cells;
    size_t filled; /* cells that are not empty */
    size_t used;   /* cells up to the last of those */
};

struct pg_csv_sample {
    const char *name;
    const struct pg_csv_settings *settings;
    struct pg_span text;
    uint64_t line; /* at which the text starts */
    bool is_whole; /* the text is all that there will be, so its last record counts */

    /* The text as `delimiter` splits it. */
    char delimiter;
    struct pg_span comment;               /* the last of the leading # lines, if any */
    PG_VEC(struct pg_csv_record) records; /* after those, and without blank lines */
    size_t width, agreeing;               /* the commonest cell count, and how many have it */
};

enum pg_csv_kind { PG_CSV_EMPTY, PG_CSV_MISSING, PG_CSV_NUMBER, PG_CSV_TEXT, PG_CSV_KINDS };

/* How many cells of a record are of each kind. */
struct pg_csv_tally {
    size_t of[PG_CSV_KINDS];
};

/* Split the text afresh. The owner frees `records.items`. */
void pg_csv_sample_split(struct pg_csv_sample *sample, char delimiter);

/* The record at the start of `text`. */
struct pg_csv_record pg_csv_sample_record(const struct pg_csv_sample *sample, struct pg_span text);

struct pg_csv_cells pg_csv_sample_cells(const struct pg_csv_sample *sample,
                                        const struct pg_csv_record *record);
struct pg_span pg_csv_sample_first_cell(const struct pg_csv_sample *sample,
                                        const struct pg_csv_record *record);
enum pg_csv_kind pg_csv_sample_kind(const struct pg_csv_sample *sample, struct pg_span cell);
struct pg_csv_tally pg_csv_sample_tally(const struct pg_csv_sample *sample,
                                        const struct pg_csv_record *record);

/* The line of the file that `at` is on. */
uint64_t pg_csv_sample_line(const struct pg_csv_sample *sample, const char *at);

/* Leave the sample split by the delimiter that explains it best. Fails if two are as good. */
bool pg_csv_choose_delimiter(struct pg_csv_sample *sample, struct pg_error *error);

/* Where the table starts in a sample that has a record or a comment. */
struct pg_csv_layout {
    const char *start;
    struct pg_csv_record header; /* of no cells if there is none */
    size_t body;                 /* the first record below it */
    size_t cells, columns;       /* as in the dialect */
    bool has_index;
    enum pg_csv_doubt doubt;
};

bool pg_csv_find_layout(const struct pg_csv_sample *sample, struct pg_csv_layout *layout,
                        struct pg_error *error);

/* Set the marks of `dialect`, whose columns are known, from the records from `body` on. */
void pg_csv_find_marks(const struct pg_csv_sample *sample, size_t body,
                       struct pg_csv_dialect *dialect);

#endif
