/* CSV as a sink. Threads each turn a slice of the rows into text, which is written in order. */
#include "table/csv.h"

#include <assert.h>

#include "table/encoding.h"
#include "table/file.h"
#include "table/number_batch.h"
#include "table/numeral.h"
#include "table/parallel.h"
#include "table/texts.h"
#include "table/warnings.h"

/* In cells: the least that is worth a thread, and the most that one holds as text. */
enum { PART_CELLS_MIN = 32 * 1024, PART_CELLS_MAX = 128 * 1024 };

/* Numbers are formatted a few rows at a time, and a vector of them at a step. */
enum { SLOTS_WANTED = 512, VECTOR = 8 };

struct csv_sink {
    struct pg_sink base;
    int fd;
    char *name;
    bool keep_formulas;
    struct pg_buf header; /* until it is written */
    struct pg_buf texts[PG_PARALLEL_MAX];
    struct pg_warnings warnings;
};

struct part {
    struct csv_sink *sink;
    const struct pg_column_write *columns;
    size_t count, cells, numbers; /* the last two in a row */
    uint64_t from, to;
    struct pg_buf *text;
};

static bool is_formula(struct pg_span text)
{
    if (pg_span_starts(text, "\t") || pg_span_starts(text, "\r"))
        return true;
    while (pg_span_starts(text, " ") || pg_span_starts(text, "\n"))
        text.start++;
    if (pg_span_starts(text, "=") || pg_span_starts(text, "@"))
        return true;
    if (pg_span_size(text) < 2 || (*text.start != '-' && *text.start != '+'))
        return false;
    double number;
    return !pg_numeral_readings(text) &&
           pg_number_parse(text.start, pg_span_size(text), PG_DOUBLE, &number) != PG_NUMBER_OK;
}

/* Spaces at either end are quoted too, or a reader would take them for padding. */
static bool needs_quotes(struct pg_span text)
{
    for (const char *at = text.start; at < text.end; at++)
        if (*at == ',' || *at == '"' || *at == '\n' || *at == '\r' ||
            ((*at == ' ' || *at == '\t') && (at == text.start || at + 1 == text.end)))
            return true;
    return false;
}

static bool guard(struct csv_sink *sink, struct pg_span text)
{
    if (sink->keep_formulas || !is_formula(text))
        return false;
    if (!pg_warnings_raised(&sink->warnings, PG_WARN_FORMULA))
        pg_warnings_raise(&sink->warnings, PG_WARN_FORMULA,
                          pg_format("%s: text that a spreadsheet would run as a formula, such as "
                                    "\"%s\", is written after an apostrophe; --keep-formulas "
                                    "leaves it as it is",
                                    sink->name, pg_excerpt(text).text));
    return true;
}

/* A cell and the comma after it. */
static void add_text(struct csv_sink *sink, struct pg_span text, struct pg_buf *to)
{
    const bool quoted = needs_quotes(text);
    uint8_t *at = pg_buf_reserve(to, 2 * pg_span_size(text) + sizeof "\"'\",");
    if (quoted)
        *at++ = '"';
    if (guard(sink, text))
        *at++ = '\'';
    for (const char *from = text.start; from < text.end; from++) {
        if (*from == '"')
            *at++ = '"';
        *at++ = (uint8_t)*from;
    }
    if (quoted)
        *at++ = '"';
    *at++ = ',';
    to->size = (size_t)(at - to->data);
}

/* Fill the slots with the numbers of some rows, row after row. Formatting straight into the line
 * would make each number wait for the length of the one before. */
static void format_numbers(const struct part *part, uint64_t first, size_t rows,
                           struct pg_number_text *slots)
{
    for (size_t i = 0; i < part->count; i++) {
        const struct pg_column_write column = part->columns[i];
        if (column.texts)
            continue;
        const char *from = (const char *)column.from + first * column.stride;
        const size_t size = pg_type_size(column.type);
        if (column.count == part->numbers && column.stride == column.count * size)
            pg_number_batch(column.type, from, size, rows * column.count, slots, 1);
        else if (column.count > rows)
            for (size_t row = 0; row < rows; row++)
                pg_number_batch(column.type, from + row * column.stride, size, column.count,
                                slots + row * part->numbers, 1);
        else
            for (size_t j = 0; j < column.count; j++)
                pg_number_batch(column.type, from + j * size, column.stride, rows, slots + j,
                                part->numbers);
        slots += column.count;
    }
}

/* Each with a comma. There must be room for whole slots. Returns the end. */
static uint8_t *put_numbers(const struct pg_number_text *slots, size_t count, uint8_t *at)
{
    for (size_t i = 0; i < count; i++) {
        const size_t size = slots[i].size;
        memcpy(at, slots[i].text, sizeof slots[i].text);
        at[size] = ',';
        at += size + 1;
    }
    return at;
}

static void add_rows_of_numbers(const struct pg_number_text *slots, size_t rows, size_t columns,
                                struct pg_buf *text)
{
    uint8_t *at = pg_buf_reserve(text, rows * columns * sizeof *slots);
    for (size_t row = 0; row < rows; row++) {
        at = put_numbers(slots + row * columns, columns, at);
        at[-1] = '\n';
    }
    text->size = (size_t)(at - text->data);
}

/* A lone empty cell is written "", since most readers pass over a blank line. */
static void end_row(struct pg_buf *text, size_t start)
{
    if (text->size - start > 1) {
        text->data[text->size - 1] = '\n';
    } else {
        text->size = start;
        pg_buf_add_text(text, "\"\"\n");
    }
}

static void add_row(const struct part *part, uint64_t row, const struct pg_number_text *slots,
                    struct pg_buf *text)
{
    const size_t start = text->size;
    for (size_t i = 0; i < part->count; i++) {
        const struct pg_column_write *column = &part->columns[i];
        if (column->texts) {
            add_text(part->sink, pg_texts_at(column->texts, row), text);
        } else {
            uint8_t *room = pg_buf_reserve(text, column->count * sizeof *slots);
            text->size += (size_t)(put_numbers(slots, column->count, room) - room);
            slots += column->count;
        }
    }
    end_row(text, start);
}

static void *format_part(void *argument)
{
    const struct part *part = argument;
    const size_t wanted = SLOTS_WANTED / part->cells + 1;
    const size_t most = wanted < VECTOR ? wanted : wanted / VECTOR * VECTOR;
    struct pg_number_text *slots = pg_resize(NULL, most * part->cells, sizeof *slots);
    struct pg_buf text = *part->text; /* the threads' buffers share cache lines */
    text.size = 0;
    for (uint64_t from = part->from; from < part->to; from += most) {
        const size_t rows = (size_t)PG_MIN(part->to - from, most);
        format_numbers(part, from, rows, slots);
        if (part->numbers == part->cells)
            add_rows_of_numbers(slots, rows, part->numbers, &text);
        else
            for (size_t i = 0; i < rows; i++)
                add_row(part, from + i, slots + i * part->numbers, &text);
    }
    *part->text = text;
    free(slots);
    return NULL;
}

static bool put(const struct csv_sink *sink, const struct pg_buf *text, struct pg_error *error)
{
    return pg_file_write(sink->fd, text->data, text->size) ||
           pg_fail_errno(error, PG_FAILED, "cannot write %s", sink->name);
}

static bool put_header(struct pg_sink *base, struct pg_error *error)
{
    struct csv_sink *sink = (struct csv_sink *)base;
    const bool ok = put(sink, &sink->header, error);
    pg_buf_free(&sink->header);
    return ok;
}

static bool write_rows(struct pg_sink *base, uint64_t rows, const struct pg_column_write *columns,
                       size_t count, struct pg_error *error)
{
    struct csv_sink *sink = (struct csv_sink *)base;
    size_t cells = 0, numbers = 0;
    for (size_t i = 0; i < count; i++) {
        cells += columns[i].texts ? 1 : columns[i].count;
        numbers += columns[i].texts ? 0 : columns[i].count;
    }
    assert(cells > 0);
    const uint64_t part_rows = PART_CELLS_MAX / cells + 1;

    bool ok = rows == 0 || put_header(base, error);
    for (uint64_t done = 0; ok && done < rows;) {
        const size_t part_count = pg_parallel_parts((rows - done) * cells, PART_CELLS_MIN);
        const uint64_t batch = PG_MIN(rows - done, part_count * part_rows);
        struct part parts[PG_PARALLEL_MAX];
        for (size_t i = 0; i < part_count; i++)
            parts[i] = (struct part){.sink = sink,
                                     .columns = columns,
                                     .count = count,
                                     .cells = cells,
                                     .numbers = numbers,
                                     .from = done + pg_parallel_start(batch, i, part_count),
                                     .to = done + pg_parallel_start(batch, i + 1, part_count),
                                     .text = &sink->texts[i]};
        pg_parallel_run(format_part, parts, part_count, sizeof parts[0]);
        for (size_t i = 0; ok && i < part_count; i++)
            ok = put(sink, &sink->texts[i], error);
        done += batch;
    }
    return ok;
}

static void take_warnings(struct pg_sink *base, struct pg_buf *lines)
{
    pg_warnings_take(&((struct csv_sink *)base)->warnings, lines);
}

static void close_sink(struct pg_sink *base)
{
    struct csv_sink *sink = (struct csv_sink *)base;
    for (size_t i = 0; i < PG_COUNT(sink->texts); i++)
        pg_buf_free(&sink->texts[i]);
    pg_warnings_take(&sink->warnings, NULL);
    pg_buf_free(&sink->header);
    free(sink->name);
    free(sink);
}

static const struct pg_sink_ops csv_ops = {write_rows, put_header, take_warnings, close_sink};

struct pg_sink *pg_csv_sink(int fd, const char *name, const struct pg_csv_output *output)
{
    struct csv_sink *sink = pg_alloc(1, sizeof *sink);
    sink->base.ops = &csv_ops;
    sink->fd = fd;
    sink->name = pg_strdup(name);
    sink->keep_formulas = output->keep_formulas;
    if (output->headers) {
        for (size_t i = 0; i < output->columns; i++)
            add_text(sink, pg_span_of(output->headers[i]), &sink->header);
        end_row(&sink->header, 0);
    }
    return &sink->base;
}
