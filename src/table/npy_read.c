/* Cells that lie in the file as the kernel wants them are read straight into place. The others
 * pass through a window that stays in the processor's cache, a band of rows at a time. */
#include "table/npy_read.h"

#include <inttypes.h>

#include "table/encoding.h"
#include "table/file.h"
#include "table/parallel.h"

enum {
    WINDOW_SIZE = 256 * 1024,
    SHORT_COLUMN = 4096, /* in Fortran order, reading this much costs less than a call does */
    PART_SIZE = 1 << 20, /* the least that is worth a thread */
};

/* One thread's rows of a read. */
struct part {
    struct pg_npy_table *table;
    uint64_t first, from, to; /* the whole read's first row, and this part's */
    const struct pg_column_read *reads;
    size_t count;

    struct pg_buf window;
    uint64_t window_at;
    bool failed;
    uint64_t bad_row; /* the earliest bad cell so far, if it has failed on one */
    size_t bad_column;
    struct pg_error error;
};

/* Cells of one field. */
struct tile {
    const struct pg_npy_field *field;
    uint64_t row;
    size_t column, rows, columns;
};

const struct pg_npy_field *pg_npy_field_of(const struct pg_npy_header *header, size_t column)
{
    size_t low = 0, high = header->fields.count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (header->fields.items[middle].column <= column)
            low = middle;
        else
            high = middle;
    }
    return &header->fields.items[low];
}

static size_t row_step(const struct pg_npy_header *header)
{
    return header->by_column ? header->fields.items[0].type.size : header->row_size;
}

static uint64_t band_rows(const struct pg_npy_header *header)
{
    const uint64_t least = header->by_column ? SHORT_COLUMN / row_step(header) : 0;
    return PG_MAX(WINDOW_SIZE / header->row_size, least + 1);
}

static uint64_t offset_of(const struct pg_npy_header *header, struct tile tile)
{
    const uint64_t column_step = tile.field->type.size * (header->by_column ? header->rows : 1);
    return header->size + tile.field->offset + tile.row * row_step(header) +
           (tile.column - tile.field->column) * column_step;
}

static bool read_bytes(struct part *part, void *to, size_t size, uint64_t offset)
{
    if (pg_file_read_at(part->table->file.fd, to, size, offset))
        return true;
    part->failed = true;
    return pg_fail_errno(&part->error, PG_FAILED, "cannot read %s", part->table->file.name);
}

/* The tile's first cell, in the window. In Fortran order a tile has one column. NULL on failure. */
static const uint8_t *load(struct part *part, struct tile tile)
{
    const struct pg_npy_header *header = &part->table->header;
    const size_t step = row_step(header);
    const uint64_t cell = offset_of(header, tile);
    const uint64_t start = header->by_column ? cell : header->size + tile.row * step;
    size_t size = tile.rows * step;
    if (start < part->window_at || start + size > part->window_at + part->window.size) {
        if (header->by_column && header->rows * step <= SHORT_COLUMN)
            size = (size_t)PG_MIN(WINDOW_SIZE, part->table->file.size - start);
        part->window.size = 0;
        if (!read_bytes(part, pg_buf_reserve(&part->window, size), size, start))
            return NULL;
        part->window.size = size;
        part->window_at = start;
    }
    return part->window.data + (cell - part->window_at);
}

/* column 2 (NAME) */
static void name_column(const struct pg_npy_table *table, size_t column, struct pg_buf *to)
{
    pg_buf_printf(to, "column %zu", column + 1);
    if (table->headers && *table->headers[column])
        pg_buf_printf(to, " (%s)", pg_excerpt(pg_span_of(table->headers[column])).text);
}

/* FILE row 3, column 2 (NAME): VALUE. The caller frees it. */
static char *locate(const struct pg_npy_table *table, struct tile cell, const uint8_t *bytes)
{
    struct pg_buf text = {0};
    pg_buf_printf(&text, "%s row %" PRIu64 ", ", table->file.name, cell.row + 1);
    name_column(table, cell.column, &text);
    pg_buf_add_text(&text, ", counting from 1: ");
    pg_npy_add_text(&cell.field->type, bytes, &text);
    return pg_buf_take(&text);
}

static void refuse(struct part *part, struct tile cell, const uint8_t *bytes, enum pg_type type,
                   enum pg_number_verdict verdict)
{
    if (part->failed && (part->error.status != PG_BAD_INPUT || part->bad_row < cell.row ||
                         (part->bad_row == cell.row && part->bad_column <= cell.column)))
        return;
    part->failed = true;
    part->bad_row = cell.row;
    part->bad_column = cell.column;
    char *place = locate(part->table, cell, bytes);
    if (verdict == PG_NUMBER_RANGE)
        pg_error_set(&part->error, PG_BAD_INPUT,
                     "%s is out of range for %s; give the argument a type that holds it", place,
                     pg_type_name(type));
    else
        pg_error_set(&part->error, PG_BAD_INPUT,
                     "%s is not a whole number, as %s needs; make the argument float or double",
                     place, pg_type_name(type));
    free(place);
}

static void warn_of_rounding(struct pg_npy_table *table, struct tile cell, const uint8_t *bytes,
                             enum pg_type type)
{
    if (pg_warnings_raised(&table->warnings, PG_WARN_LOST_DIGITS))
        return;
    char *place = locate(table, cell, bytes);
    pg_warnings_raise(&table->warnings, PG_WARN_LOST_DIGITS,
                      pg_format("%s loses digits as a %s; to keep them, make the argument long",
                                place, pg_type_name(type)));
    free(place);
}

static struct tile moved(struct tile tile, size_t distance, bool across)
{
    tile.column += across ? distance : 0;
    tile.row += across ? 0 : distance;
    return tile;
}

/* A run that goes across or down from the first cell of `start`. */
static void convert_run(struct part *part, struct tile start, bool across, struct pg_npy_run run,
                        enum pg_type type)
{
    const struct pg_npy_outcome outcome = pg_npy_convert(&start.field->type, type, run);
    if (outcome.rounded != SIZE_MAX)
        warn_of_rounding(part->table, moved(start, outcome.rounded, across),
                         run.from + outcome.rounded * run.from_step, type);
    if (outcome.done < run.count)
        refuse(part, moved(start, outcome.done, across), run.from + outcome.done * run.from_step,
               type, outcome.verdict);
}

/* In runs along its longer side. */
static void convert_tile(struct part *part, struct tile tile, const struct pg_column_read *read)
{
    const uint8_t *from = load(part, tile);
    const size_t size = pg_type_size(read->type);
    uint8_t *to = (uint8_t *)read->to + (tile.row - part->first) * read->stride +
                  (tile.column - read->column) * size;
    const struct pg_npy_run down = {from, to, row_step(&part->table->header), read->stride,
                                    tile.rows};
    const struct pg_npy_run across = {from, to, tile.field->type.size, size, tile.columns};
    const bool is_wide = tile.columns > tile.rows;
    const struct pg_npy_run starts = is_wide ? down : across;
    struct pg_npy_run run = is_wide ? across : down;
    for (size_t i = 0; from && i < starts.count; i++) {
        run.from = from + i * starts.from_step;
        run.to = to + i * starts.to_step;
        convert_run(part, moved(tile, i, !is_wide), is_wide, run, read->type);
    }
}

static void convert_band(struct part *part, uint64_t row, size_t rows,
                         const struct pg_column_read *read)
{
    const struct pg_npy_header *header = &part->table->header;
    const size_t end = read->column + read->count;
    for (struct tile tile = {.row = row, .column = read->column, .rows = rows}; tile.column < end;
         tile.column += tile.columns) {
        tile.field = pg_npy_field_of(header, tile.column);
        const size_t field_end = tile.field->column + tile.field->count;
        tile.columns = header->by_column ? 1 : PG_MIN(end, field_end) - tile.column;
        convert_tile(part, tile, read);
    }
}

static bool is_direct(const struct pg_npy_header *header, const struct pg_column_read *read)
{
    const struct pg_npy_field *field = pg_npy_field_of(header, read->column);
    return pg_npy_type_is(&field->type, read->type) &&
           read->count * field->type.size == row_step(header) && read->stride == row_step(header) &&
           header->fields.count == 1;
}

static void read_directly(struct part *part, const struct pg_column_read *read)
{
    const struct pg_npy_header *header = &part->table->header;
    const struct tile start = {header->fields.items, part->from, read->column, 0, 0};
    read_bytes(part, (uint8_t *)read->to + (part->from - part->first) * read->stride,
               (part->to - part->from) * read->stride, offset_of(header, start));
}

static void *read_part(void *argument)
{
    struct part *part = argument;
    const struct pg_npy_header *header = &part->table->header;
    const uint64_t band = band_rows(header);
    for (size_t i = 0; i < part->count; i++)
        if (is_direct(header, &part->reads[i]))
            read_directly(part, &part->reads[i]);
    for (uint64_t row = part->from; row < part->to && !part->failed; row += band)
        for (size_t i = 0; i < part->count; i++)
            if (!is_direct(header, &part->reads[i]))
                convert_band(part, row, (size_t)PG_MIN(band, part->to - row), &part->reads[i]);
    pg_buf_free(&part->window);
    return NULL;
}

/* Whether some columns can be had as numbers, or else as text. */
static bool check_types(const struct pg_npy_table *table, size_t column, size_t count, bool as_text,
                        struct pg_error *error)
{
    for (const size_t end = column + count; column < end;) {
        const struct pg_npy_field *field = pg_npy_field_of(&table->header, column);
        if (as_text ? field->type.kind == PG_NPY_OTHER : !pg_npy_type_is_numeric(&field->type)) {
            struct pg_buf name = {0};
            name_column(table, column, &name);
            pg_error_set(error, PG_BAD_INPUT,
                         "%s %s holds %s, which %s; convert it with astype() and save it again",
                         table->file.name, pg_buf_text(&name), field->type.name,
                         as_text ? "cannot be read as text" : "no kernel takes");
            pg_buf_free(&name);
            return false;
        }
        column = field->column + field->count;
    }
    return true;
}

bool pg_npy_read(struct pg_npy_table *table, uint64_t first, uint64_t rows,
                 const struct pg_column_read *reads, size_t count, struct pg_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!check_types(table, reads[i].column, reads[i].count, false, error))
            return false;
    const size_t part_count = pg_parallel_parts(rows * table->header.row_size, PART_SIZE);
    struct part *parts = pg_alloc(part_count, sizeof *parts);
    for (size_t i = 0; i < part_count; i++)
        parts[i] = (struct part){.table = table,
                                 .first = first,
                                 .from = first + pg_parallel_start(rows, i, part_count),
                                 .to = first + pg_parallel_start(rows, i + 1, part_count),
                                 .reads = reads,
                                 .count = count};
    pg_parallel_run(read_part, parts, part_count, sizeof *parts);

    bool ok = true;
    for (size_t i = 0; ok && i < part_count; i++) {
        ok = !parts[i].failed;
        if (!ok)
            *error = parts[i].error;
    }
    free(parts);
    return pg_stamp_check(&table->file, error) && ok;
}

static void add_texts(struct part *part, struct tile tile, struct pg_texts *to)
{
    const uint8_t *cell = load(part, tile);
    for (size_t i = 0; cell && i < tile.rows; i++) {
        pg_npy_add_text(&tile.field->type, cell + i * row_step(&part->table->header), &to->bytes);
        PG_PUSH(to->ends, to->bytes.size);
    }
}

bool pg_npy_read_text(struct pg_npy_table *table, uint64_t first, uint64_t rows,
                      const struct pg_text_read *reads, size_t count, struct pg_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!check_types(table, reads[i].column, 1, true, error))
            return false;
    struct part part = {.table = table};
    const uint64_t band = band_rows(&table->header), end = first + rows;
    for (uint64_t row = first; row < end && !part.failed; row += band)
        for (size_t i = 0; i < count; i++)
            add_texts(&part,
                      (struct tile){pg_npy_field_of(&table->header, reads[i].column), row,
                                    reads[i].column, (size_t)PG_MIN(band, end - row), 1},
                      reads[i].to);
    pg_buf_free(&part.window);
    if (part.failed)
        *error = part.error;
    return pg_stamp_check(&table->file, error) && !part.failed;
}
