/* From the cells of a block to columns. Short decimals are converted in batches and other plain
 * ones singly. What those decline goes to convert_any(), which decides what a cell means. */
#include "table/csv_block.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "table/decimal.h"
#include "table/decimal_batch.h"
#include "table/number.h"
#include "table/numeral.h"

/* From here on, the type lacks some whole numbers. */
static const double float_gaps_from = 0x1p24, double_gaps_from = 0x1p53;

struct cell {
    struct pg_csv_block *block;
    size_t column;
    struct pg_span value;
};

/* FILE line 3, column 2 (NAME): "VALUE". The caller frees it. */
static char *locate(const struct cell *cell)
{
    const struct pg_csv_table *table = cell->block->table;
    struct pg_buf text = {0};
    pg_buf_printf(&text, "%s line %" PRIu64 ", column %zu", table->file.name,
                  pg_csv_block_line(cell->block, cell->value.start), cell->column + 1);
    if (table->headers && *table->headers[cell->column])
        pg_buf_printf(&text, " (%s)", pg_excerpt(pg_span_of(table->headers[cell->column])).text);
    if (pg_span_size(cell->value) == 0)
        pg_buf_add_text(&text, ": the empty cell");
    else
        pg_buf_printf(&text, ": \"%s\"", pg_excerpt(cell->value).text);
    return pg_buf_take(&text);
}

__attribute__((format(printf, 2, 3))) static bool refuse(const struct cell *cell,
                                                         const char *format, ...)
{
    struct pg_csv_block *block = cell->block;
    if (block->fault && block->fault <= cell->value.start)
        return false;
    char problem[256], *place = locate(cell);
    va_list args;
    va_start(args, format);
    vsnprintf(problem, sizeof problem, format, args);
    va_end(args);
    block->fault = cell->value.start;
    pg_error_set(block->error, PG_BAD_INPUT, "%s %s", place, problem);
    free(place);
    return false;
}

static void warn(const struct cell *cell, enum pg_warning kind, const char *problem)
{
    if (pg_warnings_raised(&cell->block->table->warnings, kind))
        return;
    char *place = locate(cell);
    pg_warnings_raise(&cell->block->table->warnings, kind, pg_format("%s %s", place, problem));
    free(place);
}

/* The decimal mark of a cell that is a number under the given readings. */
static bool choose_mark(const struct cell *cell, unsigned readings, char *mark)
{
    const struct pg_csv_marks marks = cell->block->table->dialect.marks[cell->column];
    if (readings != PG_NUMERAL_EITHER) {
        *mark = readings == PG_NUMERAL_POINT ? '.' : ',';
        return !marks.decimal || marks.decimal == *mark ||
               refuse(cell,
                      "is not a number with a decimal %s, which this column is read with; correct "
                      "it, or pass --decimal %s",
                      *mark == '.' ? "comma" : "point", *mark == '.' ? "point" : "comma");
    }
    const bool has_point = pg_span_has(cell->value, '.'), has_comma = pg_span_has(cell->value, ',');
    *mark = marks.decimal == ',' ? ',' : '.';
    if ((!has_point && !has_comma) || marks.decimal == (has_point ? '.' : ','))
        return true;
    if (marks.grouped && marks.guessed)
        warn(cell, PG_WARN_THOUSANDS,
             "can be read two ways, and is read as thousands because of the other columns; "
             "--decimal settles it");
    return marks.grouped ||
           refuse(cell,
                  "can be read two ways: pass --decimal %s if that mark starts a fraction, or "
                  "--decimal %s if it separates thousands",
                  has_point ? "point" : "comma", has_point ? "comma" : "point");
}

/* Whether `plain` is a whole number, written out in full, other than `stored`. */
static bool loses_digits(struct pg_span plain, double stored)
{
    plain.start += pg_span_starts(plain, "-");
    const char *point = pg_skip_digits(plain.start, plain.end);
    for (const char *at = point; at < plain.end; at++)
        if (*at != (at == point ? '.' : '0'))
            return false;
    while (plain.start < point && *plain.start == '0')
        plain.start++;
    char exact[DBL_MAX_10_EXP + 2];
    if (fabs(stored) < 0x1p64)
        exact[pg_number_format(PG_ULONG, &(uint64_t){(uint64_t)fabs(stored)}, exact)] = '\0';
    else
        snprintf(exact, sizeof exact, "%.0f", fabs(stored));
    return !pg_span_is((struct pg_span){plain.start, point}, exact);
}

static void watch_digits(const struct cell *cell, struct pg_span plain, enum pg_type type,
                         const void *stored)
{
    const bool narrow = type == PG_FLOAT;
    const double value = narrow ? *(const float *)stored : *(const double *)stored;
    if (fabs(value) >= (narrow ? float_gaps_from : double_gaps_from) &&
        !pg_warnings_raised(&cell->block->table->warnings, PG_WARN_LOST_DIGITS) &&
        loses_digits(plain, value))
        warn(cell, PG_WARN_LOST_DIGITS,
             narrow ? "loses digits as a float; to keep them, make the argument long or double"
                    : "loses digits as a double; to keep them, make the argument long");
}

static bool store_missing(const struct cell *cell, enum pg_type type, void *to)
{
    if (type == PG_FLOAT)
        *(float *)to = NAN;
    else if (type == PG_DOUBLE)
        *(double *)to = NAN;
    else
        return refuse(cell,
                      "is a missing value, which %s cannot hold; fill it in, or make the argument "
                      "float or double to get NaN",
                      pg_type_name(type));
    return true;
}

static bool is_missing_number(const struct pg_csv_table *table, struct pg_span plain)
{
    double value;
    return !isnan(table->missing_number) &&
           pg_number_parse(plain.start, pg_span_size(plain), PG_DOUBLE, &value) == PG_NUMBER_OK &&
           value == table->missing_number;
}

static bool store_number(const struct cell *cell, struct pg_span plain, enum pg_type type, void *to)
{
    switch (pg_number_parse(plain.start, pg_span_size(plain), type, to)) {
    case PG_NUMBER_OK:
        return true;
    case PG_NUMBER_FRACTION:
        return refuse(cell, "is not a whole number, as %s needs; make the argument float or double",
                      pg_type_name(type));
    case PG_NUMBER_RANGE:
        return refuse(cell, "is out of range for %s; give the argument a type that holds it",
                      pg_type_name(type));
    default:
        return refuse(cell,
                      "is not a number that %s can hold; correct it, or if it marks a missing "
                      "value, name it with --missing",
                      pg_type_name(type));
    }
}

static bool convert_any(const struct cell *cell, enum pg_type type, void *to)
{
    struct pg_csv_block *block = cell->block;
    const struct pg_csv_table *table = block->table;
    if (table->missing && pg_span_is(cell->value, table->missing))
        return store_missing(cell, type, to);
    const unsigned readings = pg_numeral_readings(cell->value);
    if (!readings)
        return pg_numeral_is_missing(cell->value) ? store_missing(cell, type, to)
                                                  : store_number(cell, cell->value, type, to);
    char mark;
    if (!choose_mark(cell, readings, &mark))
        return false;
    char *room = (char *)pg_buf_reserve(&block->scratch, pg_span_size(cell->value));
    const struct pg_span plain = {room, room + pg_numeral_plain(cell->value, mark, room)};
    if (is_missing_number(table, plain))
        return store_missing(cell, type, to);
    if (!store_number(cell, plain, type, to))
        return false;
    if (pg_type_is_float(type))
        watch_digits(cell, plain, type, to);
    return true;
}

/* How one column is converted. */
struct plan {
    size_t column;
    enum pg_type type;
    size_t size;
    bool is_signed;
    char mark;
    double missing;    /* the user's marker, as the type would hold it */
    double watch_from; /* the least magnitude at which digits could be lost unreported */
};

/* Whether convert_any() must see a number after all. One that ends in a fraction is not whole. */
PG_INLINE bool is_exception(struct plan plan, struct pg_decimal decimal, double value)
{
    return value == plan.missing ||
           (fabs(value) >= plan.watch_from && (decimal.exponent >= 0 || decimal.digits % 10 == 0));
}

PG_INLINE bool convert_plain(struct plan plan, struct pg_span text, void *to)
{
    struct pg_decimal decimal;
    if (!pg_decimal_scan(text, plan.mark, &decimal))
        return false;
    if (plan.type == PG_FLOAT)
        return pg_decimal_to_float(decimal, to) && !is_exception(plan, decimal, *(float *)to);
    if (plan.type == PG_DOUBLE)
        return pg_decimal_to_double(decimal, to) && !is_exception(plan, decimal, *(double *)to);
    return decimal.exponent == 0 && (double)decimal.digits != fabs(plan.missing) &&
           pg_decimal_store_whole(decimal.digits, decimal.negative, plan.size, plan.is_signed, to);
}

PG_INLINE bool convert_cell(struct pg_csv_block *block, struct plan plan, size_t row, void *to)
{
    const struct pg_span text = pg_csv_block_cell(block, row, plan.column);
    if (__builtin_expect(convert_plain(plan, text, to), true))
        return true;
    const struct cell cell = {block, plan.column, pg_csv_value(text)};
    return (pg_span_size(cell.value) < pg_span_size(text) && convert_plain(plan, cell.value, to)) ||
           convert_any(&cell, plan.type, to);
}

/* Stops at the column's first bad cell. */
PG_INLINE void convert_column(struct pg_csv_block *block, struct plan plan, char *to, size_t stride)
{
    struct pg_decimal_cells cells = {.text = (const char *)block->text.data,
                                     .bounds = block->bounds.items + plan.column,
                                     .mark = plan.mark,
                                     .missing = plan.missing};
    for (size_t first = 0; first < block->rows.count; first += cells.count) {
        cells.rows = block->rows.items + first;
        cells.count = PG_MIN(block->rows.count - first, PG_DECIMAL_BATCH_MAX);
        uint64_t declined = pg_decimal_batch(&cells, plan.type, to + first * stride, stride);
        for (; declined; declined &= declined - 1) {
            const size_t row = first + (size_t)__builtin_ctzll(declined);
            if (!convert_cell(block, plan, row, to + row * stride))
                return;
        }
    }
}

/* Up to a batch of one row's cells, from the plan's column on. They all have its mark. */
PG_INLINE void convert_across(struct pg_csv_block *block, struct plan plan, size_t row,
                              size_t count, char *to)
{
#define EIGHT(n) n, (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
    static const uint32_t adjacent[PG_DECIMAL_BATCH_MAX] = {
        EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56)};
#undef EIGHT
    const size_t first = plan.column;
    const struct pg_decimal_cells cells = {.text = (const char *)block->text.data,
                                           .bounds =
                                               block->bounds.items + block->rows.items[row] + first,
                                           .rows = adjacent,
                                           .count = count,
                                           .mark = plan.mark,
                                           .missing = plan.missing};
    uint64_t declined = pg_decimal_batch(&cells, plan.type, to, plan.size);
    for (; declined; declined &= declined - 1) {
        plan.column = first + (size_t)__builtin_ctzll(declined);
        if (!convert_cell(block, plan, row, to + (plan.column - first) * plan.size))
            return;
    }
}

/* How many of `most` columns have the mark of the first, up to a batch. */
static size_t count_alike(const struct pg_csv_marks *marks, size_t most)
{
    size_t count = 1;
    while (count < PG_MIN(most, PG_DECIMAL_BATCH_MAX) && marks[count].decimal == marks[0].decimal)
        count++;
    return count;
}

/* Inlined with constants for the common types, which each get a loop of their own. */
PG_INLINE void convert_as(struct pg_csv_block *block, const struct pg_column_read *read, char *to,
                          enum pg_type type, size_t size, bool is_signed)
{
    struct pg_csv_table *table = block->table;
    struct plan plan = {.type = type, .size = size, .is_signed = is_signed};
    plan.missing = type == PG_FLOAT ? (float)table->missing_number : table->missing_number;
    plan.watch_from = type == PG_FLOAT ? float_gaps_from : double_gaps_from;
    if (pg_warnings_raised(&table->warnings, PG_WARN_LOST_DIGITS))
        plan.watch_from = INFINITY;
    for (size_t i = 0, count; i < read->count; i += count) {
        plan.column = read->column + i;
        const struct pg_csv_marks *marks = &table->dialect.marks[plan.column];
        plan.mark = (char)(marks->decimal ? marks->decimal : '0');
        /* A block of a wide table has too few rows to fill a batch. */
        count = count_alike(marks, read->count - i);
        if (count > block->rows.count)
            for (size_t row = 0; row < block->rows.count; row++)
                convert_across(block, plan, row, count, to + row * read->stride + i * size);
        else
            for (size_t j = 0; j < count; j++, plan.column++)
                convert_column(block, plan, to + (i + j) * size, read->stride);
    }
}

void pg_csv_convert(struct pg_csv_block *block, const struct pg_column_read *read, uint64_t done)
{
    char *to = (char *)read->to + done * read->stride;
    const enum pg_type type = read->type;
    if (type == PG_FLOAT)
        convert_as(block, read, to, PG_FLOAT, sizeof(float), true);
    else if (type == PG_DOUBLE)
        convert_as(block, read, to, PG_DOUBLE, sizeof(double), true);
    else if (type == PG_INT)
        convert_as(block, read, to, PG_INT, sizeof(int32_t), true);
    else
        convert_as(block, read, to, type, pg_type_size(type), pg_type_is_signed(type));
}

enum pg_encoding pg_csv_decode_cell(struct pg_span cell, enum pg_encoding encoding,
                                    struct pg_buf *to)
{
    const bool quoted = pg_csv_unwrap(&cell);
    if (encoding != PG_WINDOWS_1252 && pg_encoding_is_utf8(cell))
        encoding = PG_UTF8;
    else if (encoding == PG_WINDOWS_1252 || encoding == PG_ENCODING_UNKNOWN)
        encoding = PG_WINDOWS_1252;
    else
        return PG_ENCODING_UNKNOWN;

    while (cell.start < cell.end) {
        const char *quote = quoted ? memchr(cell.start, '"', pg_span_size(cell)) : NULL;
        const struct pg_span piece = {cell.start, quote ? quote + 1 : cell.end};
        if (encoding == PG_UTF8)
            pg_buf_add(to, piece.start, pg_span_size(piece));
        else
            pg_encoding_add_1252(to, piece);
        cell.start = quote ? quote + 2 : cell.end;
    }
    return encoding;
}

void pg_csv_convert_text(struct pg_csv_block *block, size_t column, struct pg_texts *to)
{
    struct pg_csv_table *table = block->table;
    const bool seemed_utf8 = table->encoding == PG_ENCODING_UNKNOWN && table->dialect.is_utf8;
    for (size_t row = 0; row < block->rows.count; row++) {
        const struct cell cell = {block, column, pg_csv_block_cell(block, row, column)};
        const enum pg_encoding used = pg_csv_decode_cell(cell.value, table->encoding, &to->bytes);
        if (used == PG_ENCODING_UNKNOWN) {
            refuse(&cell, "is not UTF-8; name the file's encoding with --encoding");
            return;
        }
        if (used == PG_WINDOWS_1252 && seemed_utf8)
            warn(&cell, PG_WARN_ENCODING,
                 "is not UTF-8, so cells like it are read as Windows-1252; --encoding overrides");
        PG_PUSH(to->ends, to->bytes.size);
    }
}
