#include "table/csv_index.h"

#include <inttypes.h>

#include "table/parallel.h"
#include "table/scan.h"

enum {
    BLOCK_SIZE = 128 * 1024,
    WINDOW_SIZE = 16 * 1024,
    SPACING_MIN = 2048,
    PLACES_MAX = 65536,
};

/* Counts the records that start from `at` and before `until`. */
struct counter {
    const struct pg_csv_file *file;
    const struct pg_csv_dialect *dialect;
    struct pg_csv_place at;
    uint64_t until;
    uint64_t spacing, next_place;
    struct pg_csv_index found;

    struct pg_buf block;
    const char *record;    /* at `at` */
    const char *unquoted;  /* the end of the last quotes or line end */
    uint64_t quoted_lines; /* in this record so far */

    uint64_t guess; /* where a thread took its first record to start */
    bool failed;
    struct pg_error error;
};

static bool refuse(struct counter *counter, uint64_t line, const char *problem)
{
    counter->failed = true;
    return pg_fail(&counter->error, PG_BAD_INPUT, "%s line %" PRIu64 " %s", counter->file->name,
                   line, problem);
}

/* Check the current record, or as much of it as has been read. */
static bool check_limits(struct counter *counter, const char *end)
{
    struct pg_csv_cells cells = {{counter->record, end}, counter->dialect->delimiter, false};
    const uint64_t line = counter->at.line;
    if (pg_span_size(cells.rest) > PG_CSV_LINE_MAX)
        return refuse(counter, line, "is longer than the limit of 64 MiB for one line");
    size_t count = 0;
    for (struct pg_span cell; pg_csv_next_cell(&cells, &cell);) {
        if (++count > PG_CSV_COLUMNS_MAX)
            return refuse(counter, line, "has more than the limit of 1,000,000 columns");
        pg_csv_unwrap(&cell);
        if (pg_span_size(cell) > PG_CSV_CELL_MAX)
            return refuse(counter, line, "has a cell longer than the limit of 1 MiB");
    }
    return true;
}

/* False if the block ends inside the quotes, or on failure. */
static bool pass_quotes(struct counter *counter, const char *quote, bool is_last)
{
    const char delimiter = counter->dialect->delimiter;
    const char *const end = pg_span_of_buf(&counter->block).end;
    if (!pg_csv_quote_opens(counter->record, quote, delimiter))
        return true;
    const uint64_t line = counter->at.line + counter->quoted_lines;
    const char *closing = pg_csv_closing_quote(quote, end);
    if (!closing && end - quote > PG_CSV_CELL_MAX + 1)
        return refuse(counter, line,
                      "opens a quote that is not closed within the limit of 1 MiB for a cell");
    if (!closing)
        return is_last &&
               refuse(counter, line, "opens a quote that is never closed; close it, or remove it");

    /* Two stray quotes on different lines would silently make one row of several. */
    const uint64_t lines = pg_csv_count_line_ends((struct pg_span){quote, closing});
    const char *next = pg_csv_skip_padding(closing + 1, end, delimiter);
    const bool ends_cell = next == end || *next == delimiter || pg_csv_is_line_end(*next) ||
                           (delimiter == PG_CSV_ALIGNED && next > closing + 1);
    if (lines && !ends_cell)
        return refuse(counter, line,
                      "opens a quote that closes in the middle of a cell on a later line; close "
                      "it, and write any quote inside it as \"\"");
    counter->quoted_lines += lines;
    counter->unquoted = closing + 1;
    return true;
}

static void count_row(struct counter *counter, const char *end)
{
    const char delimiter = counter->dialect->delimiter;
    const char *at = pg_csv_skip_padding(counter->record, end, delimiter);
    if (at == end) {
        if (!counter->dialect->blank_is_row)
            return;
        if (!counter->found.blank_line)
            counter->found.blank_line = counter->at.line;
    }
    while (at < end && (*at == delimiter || pg_csv_is_padding(*at, delimiter)))
        at++;
    if (at < end) {
        counter->found.last = counter->at;
        counter->found.rows = counter->at.row + 1;
    }
    counter->at.row++;
}

/* False when there is nothing more to count in this block, or on failure. */
static bool end_record(struct counter *counter, const char *end, bool is_last)
{
    const char *next = end + 1;
    if (*end == '\r') {
        if (next == pg_span_of_buf(&counter->block).end && !is_last)
            return false; /* it may be half of a CRLF */
        next += *next == '\n';
    }
    if (end - counter->record >= PG_CSV_COLUMNS_MAX && !check_limits(counter, end))
        return false;
    if (counter->at.offset >= counter->next_place) {
        PG_PUSH(counter->found.places, counter->at);
        counter->next_place = counter->at.offset + counter->spacing;
    }
    count_row(counter, end);
    counter->at.offset += (uint64_t)(next - counter->record);
    counter->at.line += 1 + counter->quoted_lines;
    counter->quoted_lines = 0;
    counter->record = counter->unquoted = next;
    return counter->at.offset < counter->until;
}

/* Count the whole records of the block. Only quotes and line ends are looked at. */
static void count_block(struct counter *counter, bool is_last)
{
    const struct pg_span text = pg_span_of_buf(&counter->block);
    const enum pg_scan_level level = pg_scan_best();
    uint32_t positions[WINDOW_SIZE + PG_SCAN_SLACK];
    counter->record = counter->unquoted = text.start;
    counter->quoted_lines = 0;
    for (size_t done = 0; done < counter->block.size; done += WINDOW_SIZE) {
        const uint32_t size = (uint32_t)PG_MIN(counter->block.size - done, WINDOW_SIZE);
        const size_t count = pg_scan(level, text.start + done, size, "\"\r\n\n", positions);
        for (size_t i = 0; i < count; i++) {
            const char *at = text.start + done + positions[i];
            if (at >= counter->unquoted && !(*at == '"' ? pass_quotes(counter, at, is_last)
                                                        : end_record(counter, at, is_last)))
                return;
        }
    }
}

static void count(struct counter *counter)
{
    size_t size = BLOCK_SIZE;
    while (!counter->failed && counter->at.offset < counter->until) {
        const uint64_t offset = counter->at.offset, left = counter->file->size - offset;
        counter->failed = !pg_csv_file_read(counter->file, offset, (size_t)PG_MIN(size, left),
                                            &counter->block, &counter->error);
        if (!counter->failed)
            count_block(counter, size >= left);
        if (counter->failed || counter->at.offset > offset)
            continue;
        /* One record is longer than the block. Its last bytes may be a closing quote and a CR. */
        if (check_limits(counter, pg_span_of_buf(&counter->block).end - 2))
            size = PG_MIN(2 * size, PG_CSV_LINE_MAX + BLOCK_SIZE);
    }
    pg_buf_free(&counter->block);
}

static void restart(struct counter *counter, struct pg_csv_place at, uint64_t until)
{
    free(counter->found.places.items);
    counter->found = (struct pg_csv_index){0};
    counter->failed = false;
    counter->next_place = 0;
    counter->at = at;
    counter->until = until;
}

/* A thread cannot know whether its part starts inside quotes. It guesses that the next line end
 * ends a record, and counts rows and lines from there as 0 and 1. */
static void *count_from_guess(void *part)
{
    struct counter *counter = part;
    const uint64_t start = counter->at.offset, until = counter->until;
    if (start > counter->dialect->offset) {
        restart(counter, (struct pg_csv_place){.offset = start - 1}, start);
        count(counter);
        if (counter->failed)
            return NULL;
    }
    counter->guess = counter->at.offset;
    restart(counter, (struct pg_csv_place){.offset = counter->guess, .line = 1}, until);
    count(counter);
    return NULL;
}

static struct pg_csv_place move(struct pg_csv_place place, struct pg_csv_place origin)
{
    return (struct pg_csv_place){place.offset, origin.row + place.row,
                                 origin.line + place.line - 1};
}

/* Add a part that starts at `*end`, counting it again if its guess was wrong or it failed. */
static bool join(struct pg_csv_index *index, struct counter *part, struct pg_csv_place *end,
                 struct pg_error *error)
{
    struct pg_csv_place origin = *end;
    if (part->failed || part->guess != end->offset) {
        restart(part, *end, part->until);
        count(part);
        origin = (struct pg_csv_place){.line = 1};
    }
    if (part->failed) {
        *error = part->error;
        return false;
    }
    PG_EACH (place, part->found.places)
        PG_PUSH(index->places, move(*place, origin));
    if (part->found.rows) {
        index->last = move(part->found.last, origin);
        index->rows = index->last.row + 1;
    }
    if (part->found.blank_line && !index->blank_line)
        index->blank_line = origin.line + part->found.blank_line - 1;
    *end = move(part->at, origin);
    return true;
}

bool pg_csv_index_build(struct pg_csv_index *index, const struct pg_csv_file *file,
                        const struct pg_csv_dialect *dialect, size_t parts, struct pg_error *error)
{
    const uint64_t size = file->size - dialect->offset;
    struct counter *counters = pg_alloc(parts, sizeof *counters);
    for (size_t i = 0; i < parts; i++) {
        counters[i].file = file;
        counters[i].dialect = dialect;
        counters[i].spacing = PG_MAX(size / PLACES_MAX, SPACING_MIN);
        counters[i].at.offset = dialect->offset + pg_parallel_start(size, i, parts);
        counters[i].until = dialect->offset + pg_parallel_start(size, i + 1, parts);
    }
    pg_parallel_run(count_from_guess, counters, parts, sizeof *counters);

    struct pg_csv_place end = {.offset = dialect->offset, .line = dialect->line};
    bool ok = true;
    for (size_t i = 0; i < parts; i++) {
        counters[i].until = dialect->offset + pg_parallel_start(size, i + 1, parts);
        ok = ok && join(index, &counters[i], &end, error);
        free(counters[i].found.places.items);
    }
    free(counters);
    end.offset = file->size; /* not past a line feed that was added */
    PG_PUSH(index->places, end);
    index->empty_rows = end.row - index->rows;
    return ok;
}

const struct pg_csv_place *pg_csv_index_find(const struct pg_csv_index *index, uint64_t row)
{
    size_t low = 0, high = index->places.count - 1;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (index->places.items[middle].row <= row)
            low = middle;
        else
            high = middle;
    }
    return &index->places.items[low];
}
