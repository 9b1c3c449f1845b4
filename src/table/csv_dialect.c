#include "table/csv_dialect.h"

#include <inttypes.h>

#include "table/csv_sample.h"
#include "table/file.h"
#include "table/scan.h"

enum {
    SAMPLE_SIZE = 64 * 1024,
    WIDE_SAMPLE_SIZE = 256 * 1024,
    HUGE_SAMPLE_SIZE = 8 << 20,
    SAMPLE_SIZE_MAX = PG_CSV_LINE_MAX + SAMPLE_SIZE,
};

bool pg_csv_file_read(const struct pg_csv_file *file, uint64_t offset, size_t size,
                      struct pg_buf *to, struct pg_error *error)
{
    to->size = 0;
    char *text = (char *)pg_buf_reserve(to, size + 1 + PG_SCAN_SLACK);
    if (!pg_file_read_at(file->fd, text, size, offset))
        return pg_fail_errno(error, PG_FAILED, "cannot read %s", file->name);
    if (size > 0 && offset + size == file->size && !pg_csv_is_line_end(text[size - 1]))
        text[size++] = '\n';
    memset(text + size, 0, PG_SCAN_SLACK);
    to->size = size;
    return true;
}

/* One detection in progress. */
struct detector {
    const struct pg_csv_file *file;
    struct pg_csv_settings settings; /* with the delimiter of any sep= line */
    uint64_t offset;                 /* of the sample */
    struct pg_buf text;
    struct pg_csv_sample sample;
};

static bool load(struct detector *detector, size_t size, struct pg_error *error)
{
    const uint64_t left = detector->file->size - detector->offset;
    if (!pg_csv_file_read(detector->file, detector->offset, (size_t)PG_MIN(size, left),
                          &detector->text, error))
        return false;
    detector->sample.text = pg_span_of_buf(&detector->text);
    detector->sample.is_whole = size >= left || size == SAMPLE_SIZE_MAX;
    return true;
}

/* Excel's first line, sep=; which it may save again in quotes or padded with delimiters. */
static char declared_delimiter(struct pg_span text)
{
    text.start += pg_span_starts(text, "\"");
    if (pg_span_size(text) < 6 ||
        !pg_span_spells((struct pg_span){text.start, text.start + 4}, "sep=") ||
        !pg_csv_can_delimit(text.start[4]))
        return '\0';
    const char *rest = text.start + 5 + strspn(text.start + 5, "\",; \t");
    return (char)(pg_csv_is_line_end(*rest) ? text.start[4] : '\0');
}

static bool skip_lines(struct detector *detector, uint64_t lines, struct pg_error *error)
{
    struct pg_csv_sample *sample = &detector->sample;
    while (sample->line <= lines && detector->offset < detector->file->size) {
        if (!load(detector, SAMPLE_SIZE, error))
            return false;
        struct pg_span rest = sample->text;
        if (!sample->is_whole && rest.end[-1] == '\r')
            rest.end--; /* it may be half of a CRLF */
        while (sample->line <= lines && rest.start < rest.end) {
            rest.start = pg_csv_next_line(rest);
            sample->line += pg_csv_is_line_end(rest.start[-1]);
        }
        detector->offset = PG_MIN(detector->offset + (uint64_t)(rest.start - sample->text.start),
                                  detector->file->size);
    }
    return true;
}

static bool skip_preamble(struct detector *detector, struct pg_error *error)
{
    if (!load(detector, 4096, error))
        return false;
    if (pg_encoding_looks_binary(detector->sample.text))
        return pg_fail(error, PG_BAD_INPUT,
                       "%s holds binary data, not CSV; export it as CSV, or if it is text, name "
                       "its encoding with --encoding",
                       detector->file->name);
    const char declared = declared_delimiter(detector->sample.text);
    if (!detector->settings.delimiter)
        detector->settings.delimiter = declared;
    return skip_lines(detector, PG_MAX(detector->settings.skip, (uint64_t)(declared != 0)), error);
}

/* The longer the records, the fewer will do. */
static bool is_enough(const struct pg_csv_sample *sample)
{
    const size_t size = pg_span_size(sample->text);
    const size_t wanted = size >= HUGE_SAMPLE_SIZE ? 1 : size >= WIDE_SAMPLE_SIZE ? 2 : 16;
    return sample->is_whole || sample->records.count >= wanted;
}

static bool take_sample(struct detector *detector, struct pg_error *error)
{
    struct pg_csv_sample *sample = &detector->sample;
    size_t size = SAMPLE_SIZE;
    do {
        if (!load(detector, size, error))
            return false;
        size = PG_MIN(4 * size, SAMPLE_SIZE_MAX);
        sample->delimiter = '\0';
        if (detector->settings.delimiter)
            pg_csv_sample_split(sample, detector->settings.delimiter);
        else if (!pg_csv_choose_delimiter(sample, error))
            return false;
    } while (!is_enough(sample));

    if (sample->records.count == 0 && detector->settings.has_skip)
        return pg_fail(error, PG_BAD_INPUT, "%s has nothing left after --skip %" PRIu64,
                       sample->name, detector->settings.skip);
    return true;
}

/* Python on Windows can end every line with CR CR LF, which only looks like a blank line. */
static bool is_double_spaced(const struct pg_csv_sample *sample, const char *start)
{
    const char *second = pg_csv_next_line((struct pg_span){start, sample->text.end});
    return second[-1] == '\r' && pg_span_starts((struct pg_span){second, sample->text.end}, "\r\n");
}

static bool sample_is_utf8(const struct pg_csv_sample *sample)
{
    struct pg_span text = sample->text;
    while (text.start < text.end && !pg_csv_is_line_end(text.end[-1]))
        text.end--; /* the last character may be cut */
    return pg_encoding_is_utf8(text);
}

static bool read_sample(const struct detector *detector, struct pg_csv_dialect *dialect,
                        struct pg_error *error)
{
    const struct pg_csv_sample *sample = &detector->sample;
    struct pg_csv_layout layout;
    if (!pg_csv_find_layout(sample, &layout, error))
        return false;
    const bool blank_is_row = layout.cells == 1 && !is_double_spaced(sample, layout.start);
    /* With no header either, blank lines at the very top are missing values like any other. */
    if (blank_is_row && !layout.header.cells && layout.body == 0)
        layout.start = sample->comment.end;
    *dialect = (struct pg_csv_dialect){
        .delimiter = sample->delimiter,
        .offset = detector->offset + (uint64_t)(layout.start - sample->text.start),
        .line = pg_csv_sample_line(sample, layout.start),
        .cells = layout.cells,
        .columns = layout.columns,
        .doubt = layout.doubt,
        .has_header = layout.header.cells > 0,
        .has_index = layout.has_index,
        .blank_is_row = blank_is_row,
        .is_utf8 = sample_is_utf8(sample),
    };
    if (dialect->cells > PG_CSV_COLUMNS_MAX)
        return pg_fail(error, PG_BAD_INPUT,
                       "%s line %" PRIu64 " has more than the limit of 1,000,000 columns",
                       sample->name, dialect->line);
    if (dialect->has_header)
        pg_buf_add(&dialect->header, layout.header.text.start, pg_span_size(layout.header.text));
    pg_csv_find_marks(sample, layout.body, dialect);
    return true;
}

bool pg_csv_dialect_detect(struct pg_csv_dialect *dialect, const struct pg_csv_file *file,
                           const struct pg_csv_settings *settings, struct pg_error *error)
{
    struct detector detector = {.file = file, .settings = *settings, .offset = file->start};
    detector.sample =
        (struct pg_csv_sample){.name = file->name, .settings = &detector.settings, .line = 1};
    const bool ok = skip_preamble(&detector, error) && take_sample(&detector, error) &&
                    read_sample(&detector, dialect, error);
    free(detector.sample.records.items);
    pg_buf_free(&detector.text);
    return ok;
}

static void describe_delimiter(char delimiter, struct pg_buf *to)
{
    static const char *const names[128] = {
        [','] = "comma", [';'] = "semicolon", ['\t'] = "tab", [PG_CSV_ALIGNED] = "space"};
    const char *name = names[(uint8_t)delimiter];
    if (name)
        pg_buf_printf(to, "%s-separated, ", name);
    else
        pg_buf_printf(to, "separated by '%c', ", delimiter);
}

void pg_csv_dialect_describe(const struct pg_csv_dialect *dialect, struct pg_buf *to)
{
    if (dialect->cells > 1)
        describe_delimiter(dialect->delimiter, to);
    if (dialect->decimal_commas)
        pg_buf_add_text(to, dialect->decimal_points ? "decimal comma in some columns, "
                                                    : "decimal comma, ");
    pg_buf_add_text(to, dialect->has_header ? "header" : "no header");
    if (dialect->line > 1)
        pg_buf_printf(to, "%s line %" PRIu64, dialect->has_header ? " on" : ", rows from",
                      dialect->line);
    if (dialect->has_index)
        pg_buf_add_text(to, ", unnamed first column");
}

void pg_csv_dialect_free(struct pg_csv_dialect *dialect)
{
    pg_buf_free(&dialect->header);
    free(dialect->marks);
}
