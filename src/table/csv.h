/* table/csv.h: CSV as a source and as a sink. Memory does not grow with the file. */
#ifndef PG_TABLE_CSV_H
#define PG_TABLE_CSV_H

#include "table/sink.h"
#include "table/source.h"

/* Overrides of detection, as the user wrote them. NULL means detect. Each is both an attribute
 * of <table> and a flag of the same name. */
struct pg_csv_options {
    const char *header, *delimiter, *decimal, *skip, *missing, *encoding;
};

/* Work out the dialect of the regular file `fd` and count its rows. `fd` is borrowed until the
 * source is closed. A file that must be transcoded is copied under `scratch_dir`. If the file
 * changes afterwards, reads fail rather than mix two versions. */
struct pg_source *pg_csv_source(int fd, const char *name, const struct pg_csv_options *options,
                                const char *scratch_dir, struct pg_error *error);

struct pg_csv_output {
    const char *const *headers; /* copied; NULL for no header line */
    size_t columns;
    bool keep_formulas; /* leave text that a spreadsheet would run as it is */
};

/* Write comma-separated UTF-8 to `fd`, which is borrowed and may be a pipe. Nothing is written
 * before the first rows or finish(). */
struct pg_sink *pg_csv_sink(int fd, const char *name, const struct pg_csv_output *output);

#endif
