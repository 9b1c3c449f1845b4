#include "table/csv_sample.h"

#include "table/numeral.h"

struct pg_csv_cells pg_csv_sample_cells(const struct pg_csv_sample *sample,
                                        const struct pg_csv_record *record)
{
    return (struct pg_csv_cells){.rest = record->text, .delimiter = sample->delimiter};
}

struct pg_span pg_csv_sample_first_cell(const struct pg_csv_sample *sample,
                                        const struct pg_csv_record *record)
{
    struct pg_csv_cells cells = pg_csv_sample_cells(sample, record);
    struct pg_span cell;
    pg_csv_next_cell(&cells, &cell);
    return cell;
}

struct pg_csv_record pg_csv_sample_record(const struct pg_csv_sample *sample, struct pg_span text)
{
    struct pg_csv_record record = {.text = text};
    struct pg_csv_cells cells = pg_csv_sample_cells(sample, &record);
    for (struct pg_span cell; pg_csv_next_cell(&cells, &cell);) {
        record.cells++;
        if (pg_span_size(pg_csv_value(cell)) > 0) {
            record.filled++;
            record.used = record.cells;
        }
    }
    record.text.end = cells.rest.start;
    return record;
}

enum pg_csv_kind pg_csv_sample_kind(const struct pg_csv_sample *sample, struct pg_span cell)
{
    const struct pg_span value = pg_csv_value(cell);
    const char *missing = sample->settings->missing;
    if (pg_span_size(value) == 0)
        return PG_CSV_EMPTY;
    if (pg_numeral_plain(value, '.', NULL) || pg_numeral_plain(value, ',', NULL))
        return PG_CSV_NUMBER;
    /* An infinity could as well be a name, so like a marker it proves nothing. */
    const struct pg_span word = {value.start + (*value.start == '-' || *value.start == '+'),
                                 value.end};
    if (pg_numeral_is_missing(value) || (missing && pg_span_is(value, missing)) ||
        pg_span_spells(word, "inf") || pg_span_spells(word, "infinity"))
        return PG_CSV_MISSING;
    return PG_CSV_TEXT;
}

struct pg_csv_tally pg_csv_sample_tally(const struct pg_csv_sample *sample,
                                        const struct pg_csv_record *record)
{
    struct pg_csv_tally tally = {0};
    struct pg_csv_cells cells = pg_csv_sample_cells(sample, record);
    for (struct pg_span cell; pg_csv_next_cell(&cells, &cell);)
        tally.of[pg_csv_sample_kind(sample, cell)]++;
    return tally;
}

uint64_t pg_csv_sample_line(const struct pg_csv_sample *sample, const char *at)
{
    return sample->line + pg_csv_count_line_ends((struct pg_span){sample->text.start, at});
}

/* Rows can start with # too: #N/A, or #ff0000,255,0,0. */
static bool is_comment(const struct pg_csv_sample *sample, struct pg_span line)
{
    if (sample->settings->has_skip || !pg_span_starts(line, "#"))
        return false;
    if (pg_span_starts(line, "# ") || pg_span_starts(line, "##"))
        return true;
    const struct pg_csv_record record = {.text = line};
    return pg_csv_sample_kind(sample, pg_csv_sample_first_cell(sample, &record)) == PG_CSV_TEXT &&
           pg_csv_sample_tally(sample, &record).of[PG_CSV_NUMBER] == 0;
}

static int compare_sizes(const void *a, const void *b)
{
    const size_t left = *(const size_t *)a, right = *(const size_t *)b;
    return (left > right) - (left < right);
}

/* Lines of one text cell above wider records have no say, or they could outvote a short table. */
static size_t count_headings(const struct pg_csv_sample *sample)
{
    for (size_t i = 0; i + 2 <= sample->records.count; i++) {
        const struct pg_csv_record *record = &sample->records.items[i];
        if (record->cells > 1)
            return i;
        if (pg_csv_sample_kind(sample, pg_csv_sample_first_cell(sample, record)) != PG_CSV_TEXT)
            break;
    }
    return 0;
}

/* Of equally common counts the last record's wins, since titles come first; else the largest. */
static void find_width(struct pg_csv_sample *sample)
{
    size_t widths[PG_CSV_SAMPLE_RECORDS];
    const size_t first = count_headings(sample), count = sample->records.count - first;
    for (size_t i = 0; i < count; i++)
        widths[i] = sample->records.items[first + i].cells;
    const size_t last = count ? widths[count - 1] : 0;
    qsort(widths, count, sizeof widths[0], compare_sizes);

    sample->width = sample->agreeing = 0;
    for (size_t i = 0, run = 0; i < count; i++) {
        run = i > 0 && widths[i] == widths[i - 1] ? run + 1 : 1;
        if (run > sample->agreeing || (run == sample->agreeing && sample->width != last)) {
            sample->width = widths[i];
            sample->agreeing = run;
        }
    }
}

void pg_csv_sample_split(struct pg_csv_sample *sample, char delimiter)
{
    sample->delimiter = delimiter;
    sample->records.count = 0;
    sample->comment = (struct pg_span){sample->text.start, sample->text.start};
    struct pg_span rest = sample->text;
    while (rest.start < rest.end && sample->records.count < PG_CSV_SAMPLE_RECORDS) {
        const char *first = pg_csv_skip_padding(rest.start, rest.end, delimiter);
        if (first == rest.end || pg_csv_is_line_end(*first)) {
            rest.start = pg_csv_next_line(rest);
        } else if (sample->records.count == 0 && *first == '#' &&
                   is_comment(sample, (struct pg_span){first, pg_csv_next_line(rest)})) {
            sample->comment = (struct pg_span){first, pg_csv_next_line(rest)};
            rest.start = sample->comment.end;
        } else {
            const struct pg_csv_record record = pg_csv_sample_record(sample, rest);
            if (record.text.end < rest.end || sample->is_whole)
                PG_PUSH(sample->records, record);
            rest.start = record.text.end;
        }
    }
    find_width(sample);
}
