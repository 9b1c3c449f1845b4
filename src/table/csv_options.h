/* table/csv_options.h: the user's overrides of detection, checked. */
#ifndef PG_TABLE_CSV_OPTIONS_H
#define PG_TABLE_CSV_OPTIONS_H

#include "table/csv.h"
#include "table/encoding.h"

enum pg_csv_header { PG_CSV_HEADER_UNKNOWN, PG_CSV_HEADER_YES, PG_CSV_HEADER_NO };

/* Zero means detect. */
struct pg_csv_settings {
    enum pg_csv_header header;
    char delimiter, decimal;
    bool has_skip;
    uint64_t skip;
    const char *missing; /* borrowed from the options */
    enum pg_encoding encoding;
    bool any_byte_order; /* plain "utf-16": the file may show that it is big-endian */
};

/* `options` may be NULL. */
bool pg_csv_settings_parse(const struct pg_csv_options *options, struct pg_csv_settings *settings,
                           struct pg_error *error);

/* Whether cells can be separated by `byte` without mistaking part of a number for it. */
bool pg_csv_can_delimit(char byte);

#endif
