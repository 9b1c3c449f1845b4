/* Where does the table start, and is its first line a header? A line that could be a row is never
 * passed over: it stays in the table, where a wrong number of cells is an error. */
#include "table/csv_sample.h"

#include <inttypes.h>

#include "table/number.h"

enum { ROWS_CONSULTED = 8, FIRST_YEAR = 1800, LAST_YEAR = 2200 };

enum verdict { IS_ROW, IS_HEADER, IS_EITHER };

static const struct pg_csv_record *record_at(const struct pg_csv_sample *sample, size_t index)
{
    return &sample->records.items[index];
}

static bool read_count(struct pg_span cell, uint32_t *count)
{
    const struct pg_span value = pg_csv_value(cell);
    return pg_skip_digits(value.start, value.end) == value.end &&
           pg_number_parse(value.start, pg_span_size(value), PG_UINT, count) == PG_NUMBER_OK;
}

/* What the numbers of a record have in common with numbers that name columns. */
struct labels {
    size_t numbers, counts, years, quoted;
    uint32_t first;
    bool rising, consecutive;
};

static struct labels find_labels(const struct pg_csv_sample *sample,
                                 const struct pg_csv_record *record)
{
    struct labels labels = {.rising = true, .consecutive = true};
    struct pg_csv_cells cells = pg_csv_sample_cells(sample, record);
    uint32_t count, last = 0;
    for (struct pg_span cell; pg_csv_next_cell(&cells, &cell);) {
        labels.numbers += pg_csv_sample_kind(sample, cell) == PG_CSV_NUMBER;
        if (!read_count(cell, &count))
            continue;
        if (labels.counts++ == 0) {
            labels.first = count;
        } else {
            labels.rising &= count > last;
            labels.consecutive &= count == last + 1;
        }
        labels.years += count >= FIRST_YEAR && count <= LAST_YEAR;
        labels.quoted += pg_csv_unwrap(&cell);
        last = count;
    }
    return labels;
}

/* How many of the record's words stand over a column that holds numbers. */
static size_t count_names(const struct pg_csv_sample *sample, const struct pg_csv_record *record,
                          size_t body, bool *has_numbers)
{
    struct pg_csv_cells cells = pg_csv_sample_cells(sample, record), below[ROWS_CONSULTED];
    const size_t rows = PG_MIN(sample->records.count - body, ROWS_CONSULTED);
    for (size_t row = 0; row < rows; row++)
        below[row] = pg_csv_sample_cells(sample, record_at(sample, body + row));

    size_t names = 0;
    for (struct pg_span cell, under; pg_csv_next_cell(&cells, &cell);) {
        size_t of[PG_CSV_KINDS] = {0};
        for (size_t row = 0; row < rows; row++)
            if (pg_csv_next_cell(&below[row], &under))
                of[pg_csv_sample_kind(sample, under)]++;
        const bool numeric = of[PG_CSV_NUMBER] > 0 && of[PG_CSV_NUMBER] >= of[PG_CSV_TEXT];
        *has_numbers |= numeric;
        names += numeric && pg_csv_sample_kind(sample, cell) == PG_CSV_TEXT;
    }
    return names;
}

/* A record with numbers in it is a row, unless they are years or pandas's 0, 1, 2. */
static enum verdict judge_numbers(const struct pg_csv_sample *sample,
                                  const struct pg_csv_record *record, size_t body, size_t names)
{
    const struct labels top = find_labels(sample, record);
    if (names > top.numbers)
        return IS_HEADER;
    const enum verdict otherwise = names ? IS_EITHER : IS_ROW;
    if (top.counts < top.numbers || body == sample->records.count)
        return otherwise;

    const struct labels next = find_labels(sample, record_at(sample, body));
    const bool counting = top.consecutive && top.first <= 1;
    const bool years = top.numbers > 1 && top.rising && top.years == top.numbers;
    const bool corner = pg_span_size(pg_csv_value(pg_csv_sample_first_cell(sample, record))) == 0;
    if (top.quoted == top.numbers && next.quoted == 0 && next.counts > 0 && top.rising &&
        top.numbers > 1)
        return IS_HEADER;
    if (names && top.numbers > 1 && (counting || years))
        return IS_HEADER;
    if (years && next.years == 0)
        return top.numbers < record->cells ? IS_HEADER : IS_EITHER;
    if (counting && top.first == 0 && corner && top.numbers == record->cells - 1)
        return next.counts > 0 && next.first == 0 ? IS_HEADER : IS_EITHER;
    if (counting && top.first == 0 && top.numbers == record->cells && top.numbers > 1 &&
        next.counts == 0)
        return IS_EITHER;
    return otherwise;
}

/* Judge a record by the records from `body` on. */
static enum verdict judge(const struct pg_csv_sample *sample, const struct pg_csv_record *record,
                          size_t body)
{
    const struct pg_csv_tally tally = pg_csv_sample_tally(sample, record);
    bool has_numbers = false;
    const size_t names =
        tally.of[PG_CSV_TEXT] ? count_names(sample, record, body, &has_numbers) : 0;
    if (tally.of[PG_CSV_NUMBER])
        return judge_numbers(sample, record, body, names);
    if (!tally.of[PG_CSV_TEXT])
        return IS_ROW;
    return names || !has_numbers ? IS_HEADER : IS_EITHER;
}

static bool starts_with_text(const struct pg_csv_sample *sample, const struct pg_csv_record *record)
{
    return pg_csv_sample_kind(sample, pg_csv_sample_first_cell(sample, record)) == PG_CSV_TEXT;
}

/* Above one column, a title is told from the header by being several words or set apart. */
static bool is_title_of_one_column(const struct pg_csv_sample *sample, size_t index)
{
    if (index + 2 >= sample->records.count)
        return false;
    const struct pg_csv_record *record = record_at(sample, index), *next = record + 1;
    if (record->filled == 0)
        return index > 0 && starts_with_text(sample, next);
    if (next->filled == 0)
        return starts_with_text(sample, record) && starts_with_text(sample, next + 1);
    return starts_with_text(sample, record) && starts_with_text(sample, next) &&
           (record->text.end < next->text.start || pg_span_has(record->text, ' '));
}

/* Whether a record could be a title or a note. Spreadsheets pad those to the table's width. */
static bool may_be_title(const struct pg_csv_sample *sample, size_t index, size_t fullest)
{
    const struct pg_csv_record *record = record_at(sample, index);
    if (sample->width == 1)
        return is_title_of_one_column(sample, index);
    if (record->filled == 0)
        return true;
    if (record->cells != sample->width)
        return record->used != sample->width && starts_with_text(sample, record);
    return record->filled < fullest && record->filled <= (fullest + 1) / 2 &&
           starts_with_text(sample, record);
}

static size_t count_possible_titles(const struct pg_csv_sample *sample)
{
    size_t fullest = 0, count = 0;
    for (size_t i = 0; i < sample->records.count; i++)
        if (record_at(sample, i)->cells == sample->width)
            fullest = PG_MAX(fullest, record_at(sample, i)->filled);
    while (count < sample->records.count && may_be_title(sample, count, fullest))
        count++;
    return count;
}

/* A title can happen to have as many cells as the table. It then takes a blank line, and a full
 * header over numbers after that, to tell. Returns that header's index, or 0. */
static size_t find_header_after_gap(const struct pg_csv_sample *sample)
{
    for (size_t i = 1; i < sample->records.count; i++) {
        const struct pg_csv_record *above = record_at(sample, i - 1), *record = above + 1;
        if (!starts_with_text(sample, above) ||
            (i > 1 && pg_csv_sample_tally(sample, above).of[PG_CSV_NUMBER]))
            break;
        bool has_numbers = false;
        if (above->text.end < record->text.start && record->cells == sample->width &&
            pg_csv_sample_tally(sample, record).of[PG_CSV_TEXT] == sample->width &&
            count_names(sample, record, i + 1, &has_numbers) > 0)
            return i;
    }
    return 0;
}

/* The most cells that any record from `body` on uses. */
static size_t cells_used(const struct pg_csv_sample *sample, size_t body)
{
    size_t used = 0;
    for (size_t i = body; i < sample->records.count; i++)
        if (record_at(sample, i)->cells == sample->width)
            used = PG_MAX(used, record_at(sample, i)->used);
    return used;
}

/* Whether the rows under a header that is one cell short start with row names or numbers. With
 * commas they must be quoted, as R does: a decimal comma would also make one cell more. */
static bool starts_with_index(const struct pg_csv_sample *sample, size_t body)
{
    const size_t rows = sample->records.count - body;
    bool quoted = true, named = sample->width > 2, counting = rows > 1;
    for (uint32_t i = 0, first = 0, count = 0; i < rows; i++) {
        const struct pg_csv_record *record = record_at(sample, body + i);
        struct pg_span cell = pg_csv_sample_first_cell(sample, record);
        named &= starts_with_text(sample, record);
        counting &=
            read_count(cell, i ? &count : &first) && first <= 1 && (!i || count == first + i);
        quoted &= pg_csv_unwrap(&cell);
    }
    return quoted || (sample->delimiter != ',' && (named || counting));
}

/* Take `header` as the header, and the rows' width from it unless they differ for a known reason:
 * an index column, or delimiters at the end of only the header or only the rows. */
static void set_header(const struct pg_csv_sample *sample, struct pg_csv_record header, size_t body,
                       struct pg_csv_layout *layout)
{
    *layout = (struct pg_csv_layout){
        .start = header.text.start, .header = header, .body = body, .cells = header.cells};
    const size_t used = cells_used(sample, body);
    if (body == sample->records.count || record_at(sample, body)->cells != sample->width)
        return;
    if (header.used <= sample->width && used <= header.cells) {
        layout->cells = sample->width;
    } else if (header.cells + 1 == sample->width && starts_with_index(sample, body)) {
        layout->cells = sample->width;
        layout->has_index = true;
    }
}

/* A line of names that is not as wide as the rows, but fits them. */
static bool try_uneven_header(const struct pg_csv_sample *sample, size_t body,
                              struct pg_csv_layout *layout)
{
    if (body == 0 || body == sample->records.count)
        return false;
    const struct pg_csv_record *header = record_at(sample, body - 1);
    if (header->cells == sample->width || pg_csv_sample_tally(sample, header).of[PG_CSV_NUMBER])
        return false;
    set_header(sample, *header, body, layout);
    return layout->cells == sample->width;
}

/* NumPy writes its header as a comment, and a first column may be named "#". */
static bool try_comment_header(const struct pg_csv_sample *sample, struct pg_csv_layout *layout)
{
    struct pg_span names = sample->comment;
    if (pg_span_size(names) < 2)
        return false;
    if (names.start[1] != sample->delimiter || sample->delimiter == PG_CSV_ALIGNED)
        names.start++;
    const struct pg_csv_record header = pg_csv_sample_record(sample, names);
    if (sample->records.count > 0 &&
        (header.cells != sample->width || judge(sample, &header, 0) != IS_HEADER ||
         judge(sample, record_at(sample, 0), 1) == IS_HEADER))
        return false;
    set_header(sample, header, 0, layout);
    layout->start = sample->comment.start;
    return true;
}

/* With no header to show where the table starts, a title must be unlike any row: one cell of text,
 * or words that an empty line sets apart. */
static size_t count_plain_titles(const struct pg_csv_sample *sample, size_t possible)
{
    if (sample->width > 1 && possible > 1 && possible < sample->records.count &&
        record_at(sample, 0)->filled == 1 && record_at(sample, possible - 1)->filled == 0)
        return possible;
    size_t count = 0;
    for (; sample->width > 1 && count + 1 < sample->records.count; count++) {
        const struct pg_csv_record *record = record_at(sample, count);
        const bool prose = sample->delimiter == PG_CSV_ALIGNED && record->cells > sample->width &&
                           !pg_csv_sample_tally(sample, record).of[PG_CSV_NUMBER] &&
                           record->text.end < record[1].text.start;
        if ((record->cells > 1 && !prose) || !starts_with_text(sample, record))
            break;
    }
    return count;
}

static bool start_at(const struct pg_csv_sample *sample, size_t index, struct pg_csv_layout *layout,
                     struct pg_error *error)
{
    const struct pg_csv_record *record = record_at(sample, index);
    const enum pg_csv_header told = sample->settings->header;
    enum verdict verdict = told == PG_CSV_HEADER_YES ? IS_HEADER : IS_ROW;
    if (told == PG_CSV_HEADER_UNKNOWN)
        verdict = judge(sample, record, index + 1);
    if (verdict == IS_EITHER)
        return pg_fail(error, PG_BAD_INPUT,
                       "%s line %" PRIu64 " can be read two ways: as the header or as a row; pass "
                       "--header yes or --header no, or --skip N to pass over N lines of titles",
                       sample->name, pg_csv_sample_line(sample, record->text.start));
    if (verdict == IS_HEADER)
        set_header(sample, *record, index + 1, layout);
    else
        *layout = (struct pg_csv_layout){
            .start = record->text.start, .body = index, .cells = record->cells};
    return true;
}

static bool find_start(const struct pg_csv_sample *sample, struct pg_csv_layout *layout,
                       struct pg_error *error)
{
    if (sample->settings->has_skip)
        return start_at(sample, 0, layout, error);
    if (sample->records.count == 0)
        return try_comment_header(sample, layout) ||
               pg_fail(error, PG_BAD_INPUT, "%s is empty: it has no header and no rows",
                       sample->name);
    const size_t titles = count_possible_titles(sample);
    if (sample->settings->header != PG_CSV_HEADER_NO) {
        const size_t after_gap = find_header_after_gap(sample);
        if (after_gap > titles)
            return start_at(sample, after_gap, layout, error);
        if (titles > 0 && titles < sample->records.count &&
            judge(sample, record_at(sample, titles), titles + 1) == IS_HEADER)
            return start_at(sample, titles, layout, error);
        if (try_uneven_header(sample, titles, layout) || try_comment_header(sample, layout))
            return true;
    }
    return start_at(sample, count_plain_titles(sample, titles), layout, error);
}

/* R quotes its row names, and pandas indents a header that it aligns. */
static bool is_index_evident(const struct pg_csv_sample *sample, const struct pg_csv_layout *layout)
{
    const struct pg_csv_record *row = record_at(sample, layout->body);
    struct pg_span cell = pg_csv_sample_first_cell(sample, row);
    return pg_csv_unwrap(&cell) ||
           (pg_span_starts(layout->header.text, " ") && !pg_span_starts(row->text, " "));
}

static bool counts_from_zero(const struct pg_csv_sample *sample, size_t index)
{
    const struct pg_csv_record *record = record_at(sample, index);
    const struct labels labels = find_labels(sample, record);
    return record->cells > 1 && labels.counts == record->cells && labels.first == 0 &&
           labels.consecutive;
}

static enum pg_csv_doubt find_doubt(const struct pg_csv_sample *sample,
                                    const struct pg_csv_layout *layout)
{
    if (layout->has_index)
        return is_index_evident(sample, layout) ? PG_CSV_SURE : PG_CSV_DOUBT_INDEX;
    if (layout->header.cells)
        return PG_CSV_SURE;
    if (sample->settings->header == PG_CSV_HEADER_UNKNOWN && counts_from_zero(sample, layout->body))
        return PG_CSV_DOUBT_FIRST_ROW;
    return layout->columns < layout->cells ? PG_CSV_DOUBT_LAST_COLUMN : PG_CSV_SURE;
}

bool pg_csv_find_layout(const struct pg_csv_sample *sample, struct pg_csv_layout *layout,
                        struct pg_error *error)
{
    if (!find_start(sample, layout, error))
        return false;
    const size_t named = layout->header.used + layout->has_index;
    const size_t used = PG_MAX(named, cells_used(sample, layout->body));
    layout->columns = used > 0 && layout->cells == sample->width ? used : layout->cells;
    layout->doubt = find_doubt(sample, layout);
    return true;
}
