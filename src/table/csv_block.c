#include "table/csv_block.h"

#include <inttypes.h>

#include "table/scan.h"

enum {
    BLOCK_SIZE = 64 * 1024, /* with its bounds, it stays in the processor's cache */
    SCANNED_MAX = 4 << 20,  /* the lists take up to eight times as much */
};

/* How far a block has been split. */
struct splitter {
    struct pg_csv_block *block;
    uint32_t at;    /* the start of the next record */
    size_t bound;   /* the last scanned bound before it */
    size_t bounds;  /* how many were scanned; those after are added cell by cell */
    size_t a_break; /* the first break from `at` on */
};

static void make_room(pg_csv_offsets *offsets, size_t count)
{
    if (offsets->capacity < count) {
        offsets->capacity = count + count / 8;
        free(offsets->items);
        offsets->items = pg_resize(NULL, offsets->capacity, sizeof *offsets->items);
    }
}

/* List every byte that could end a cell. */
static void scan(struct pg_csv_block *block)
{
    const char delimiter = block->table->dialect.delimiter;
    const char *text = (const char *)block->text.data;
    const uint32_t size = (uint32_t)block->text.size;
    block->bounds.count = block->breaks.count = 0;
    if (delimiter == PG_CSV_ALIGNED || size > SCANNED_MAX)
        return;
    make_room(&block->bounds, 1 + (size_t)size + PG_SCAN_SLACK);
    make_room(&block->breaks, (size_t)size + PG_SCAN_SLACK);
    const enum pg_scan_level level = pg_scan_best();
    const char set[4] = {delimiter, '"', '\r', '\n'};
    block->bounds.items[0] = UINT32_MAX; /* one before the start */
    block->bounds.count = 1 + pg_scan(level, text, size, set, block->bounds.items + 1);
    block->breaks.count = pg_scan(level, text, size, "\"\r\n\n", block->breaks.items);
}

/* If the next break is a line end, and the right number of bounds away, the record has no quotes
 * and its scanned bounds are its cells. */
static bool take_plain_record(struct splitter *splitter, size_t cells)
{
    const struct pg_csv_block *block = splitter->block;
    if (splitter->bound + cells >= splitter->bounds || splitter->a_break >= block->breaks.count)
        return false;
    const uint32_t end = block->breaks.items[splitter->a_break];
    const uint8_t *text = block->text.data;
    if (block->bounds.items[splitter->bound + cells] != end || text[end] == '"')
        return false;
    const uint32_t line_end = text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1;
    splitter->at = end + line_end;
    splitter->bound += cells + line_end - 1;
    splitter->a_break += line_end;
    return true;
}

/* Add the bounds of the next record cell by cell. Returns how many cells it has. */
static size_t take_any_record(struct splitter *splitter)
{
    struct pg_csv_block *block = splitter->block;
    const struct pg_span text = pg_span_of_buf(&block->text);
    struct pg_csv_cells cells = {
        {text.start + splitter->at, text.end}, block->table->dialect.delimiter, false};
    size_t count = 0;
    PG_PUSH(block->bounds, splitter->at - 1);
    for (struct pg_span cell; pg_csv_next_cell(&cells, &cell); count++)
        PG_PUSH(block->bounds, (uint32_t)(cell.end - text.start));

    splitter->at = (uint32_t)(cells.rest.start - text.start);
    while (splitter->bound + 1 < splitter->bounds &&
           block->bounds.items[splitter->bound + 1] < splitter->at)
        splitter->bound++;
    while (splitter->a_break < block->breaks.count &&
           block->breaks.items[splitter->a_break] < splitter->at)
        splitter->a_break++;
    return count;
}

static void refuse_ragged(struct pg_csv_block *block, const char *record, size_t cells)
{
    const struct pg_csv_dialect *dialect = &block->table->dialect;
    const bool may_be_mark = dialect->delimiter == ',' && dialect->cells == 1;
    block->fault = record;
    pg_error_set(block->error, PG_BAD_INPUT,
                 "%s line %" PRIu64 " has %zu cell%s, but the table that starts on line %" PRIu64
                 " has %zu in each row; correct the line, or if the file was misread, set %s",
                 block->table->file.name, pg_csv_block_line(block, record), cells,
                 cells == 1 ? "" : "s", dialect->line, dialect->cells,
                 may_be_mark ? "--decimal, --delimiter or --skip" : "--delimiter or --skip");
}

/* The cells after the last column were empty in the sample, and must not be dropped if not. */
static void check_spare_cells(struct pg_csv_block *block)
{
    const struct pg_csv_dialect *dialect = &block->table->dialect;
    for (size_t row = 0; row < block->rows.count; row++) {
        for (size_t column = dialect->columns; column < dialect->cells; column++) {
            const struct pg_span value = pg_csv_value(pg_csv_block_cell(block, row, column));
            if (pg_span_size(value) == 0)
                continue;
            block->fault = value.start;
            pg_error_set(block->error, PG_BAD_INPUT,
                         "%s line %" PRIu64 " has \"%s\" in column %zu, which has no name and "
                         "starts empty; correct the line, or name the column in a header",
                         block->table->file.name, pg_csv_block_line(block, value.start),
                         pg_excerpt(value).text, column + 1);
            return;
        }
    }
}

static void split(struct pg_csv_block *block, uint64_t skipped, uint64_t wanted)
{
    const struct pg_csv_dialect *dialect = &block->table->dialect;
    const struct pg_span text = pg_span_of_buf(&block->text);
    struct splitter splitter = {.block = block, .bounds = block->bounds.count};
    make_room(&block->rows, (size_t)PG_MIN(wanted, block->text.size));
    while (splitter.at < block->text.size && block->rows.count < wanted) {
        const char *record = text.start + splitter.at;
        size_t bound = splitter.bound, cells = dialect->cells;
        if (!take_plain_record(&splitter, cells)) {
            bound = block->bounds.count;
            cells = take_any_record(&splitter);
        }
        if (cells == 1 && !dialect->blank_is_row &&
            pg_csv_is_line_end(*pg_csv_skip_padding(record, text.end, dialect->delimiter)))
            continue;
        if (skipped > 0) {
            skipped--;
        } else if (cells == dialect->cells) {
            block->rows.items[block->rows.count++] = (uint32_t)bound;
        } else {
            refuse_ragged(block, record, cells);
            return;
        }
    }
}

bool pg_csv_block_load(struct pg_csv_block *block, uint64_t first, uint64_t wanted)
{
    const struct pg_csv_table *table = block->table;
    const struct pg_csv_place *from = pg_csv_index_find(&table->index, first), *to = from + 1;
    while (to->row < first + wanted && to[1].offset - from->offset <= BLOCK_SIZE)
        to++;
    if (!pg_csv_file_read(&table->file, from->offset, (size_t)(to->offset - from->offset),
                          &block->text, block->error))
        return false;
    block->line = from->line;
    block->fault = NULL;
    block->rows.count = 0;
    scan(block);
    split(block, first - from->row, wanted);
    if (!block->fault && block->rows.count != PG_MIN(wanted, to->row - first))
        return pg_fail(block->error, PG_FAILED, "%s no longer has the rows that were counted",
                       table->file.name);
    if (table->dialect.columns < table->dialect.cells)
        check_spare_cells(block);
    return true;
}

uint64_t pg_csv_block_line(const struct pg_csv_block *block, const char *at)
{
    return block->line +
           pg_csv_count_line_ends((struct pg_span){(const char *)block->text.data, at});
}

void pg_csv_block_free(struct pg_csv_block *block)
{
    pg_buf_free(&block->text);
    pg_buf_free(&block->scratch);
    free(block->bounds.items);
    free(block->rows.items);
    free(block->breaks.items);
}
