#include "sim/etc_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/alloc.h"
#include "table/file.h"
#include "table/number.h"

enum { TIMES_MAX = 50000000, FILE_MAX = 1 << 30, QUOTED_MAX = 40 };

struct reader {
    struct pg_bytes text;
    size_t at, line;
};

struct word {
    const char *text;
    size_t size, line; /* of size 0 at the end of the text, on the line of the last word */
};

bool pg_etc_check_size(uint64_t tasks, uint64_t peers, struct pg_error *error)
{
    if (tasks < 1 || peers < 1 || tasks > PG_ETC_SIDE_MAX || peers > PG_ETC_SIDE_MAX ||
        tasks * peers > TIMES_MAX)
        return pg_fail(error, PG_BAD_INPUT,
                       "%" PRIu64 " tasks on %" PRIu64
                       " peers: give 1 to %d of each, and at most %d times in all",
                       tasks, peers, PG_ETC_SIDE_MAX, TIMES_MAX);
    return true;
}

static bool is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static struct word next_word(struct reader *reader)
{
    const struct pg_bytes text = reader->text;
    size_t start = reader->at, line = reader->line;
    for (; start < text.size && is_space(text.data[start]); start++)
        line += text.data[start] == '\n';
    if (start == text.size)
        return (struct word){"", 0, reader->line};
    size_t end = start;
    while (end < text.size && !is_space(text.data[end]))
        end++;
    *reader = (struct reader){text, end, line};
    return (struct word){(const char *)text.data + start, end - start, line};
}

static bool is_header_count(struct word word, uint64_t *count)
{
    return word.size && word.line == 1 &&
           pg_number_parse(word.text, word.size, PG_ULONG, count) == PG_NUMBER_OK;
}

/* Other copies of the benchmark leave out the 0. */
static bool parse_header(struct reader *reader, struct pg_etc *etc, struct pg_error *error)
{
    uint64_t tasks, peers, third;
    bool valid =
        is_header_count(next_word(reader), &tasks) && is_header_count(next_word(reader), &peers);
    struct reader ahead = *reader;
    const struct word word = next_word(&ahead);
    if (valid && word.size && word.line == 1) {
        valid = is_header_count(word, &third) && third == 0;
        *reader = ahead;
    }
    if (!valid)
        return pg_fail(error, PG_BAD_INPUT,
                       "line 1: start with the counts of tasks and peers, like `512 16 0`");
    if (!pg_etc_check_size(tasks, peers, error))
        return pg_fail(error, PG_BAD_INPUT, "line 1: %s", error->text);
    *etc = (struct pg_etc){.tasks = (uint32_t)tasks, .peers = (uint32_t)peers};
    return true;
}

static bool parse_time(struct word word, double *time, struct pg_error *error)
{
    if (pg_number_parse(word.text, word.size, PG_DOUBLE, time) == PG_NUMBER_OK &&
        *time >= PG_ETC_LEAST && *time <= PG_ETC_MOST)
        return true;
    return pg_fail(error, PG_BAD_INPUT,
                   "line %zu: '%.*s' is not a time; give a number from %g to %g", word.line,
                   (int)PG_MIN(word.size, QUOTED_MAX), word.text, PG_ETC_LEAST, PG_ETC_MOST);
}

static bool parse_times(struct reader *reader, double *times, size_t count, struct pg_error *error)
{
    for (size_t i = 0; i < count; i++) {
        const struct word word = next_word(reader);
        if (!word.size)
            return pg_fail(
                error, PG_BAD_INPUT,
                "line %zu: the file ends after %zu of the %zu times that line 1 promises",
                word.line, i, count);
        if (!parse_time(word, &times[i], error))
            return false;
    }
    const struct word extra = next_word(reader);
    return !extra.size ||
           pg_fail(error, PG_BAD_INPUT, "line %zu: more than the %zu times that line 1 promises",
                   extra.line, count);
}

double *pg_etc_parse(struct pg_bytes text, struct pg_etc *etc, struct pg_error *error)
{
    const bool has_bom = text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0;
    struct reader reader = {text, has_bom ? 3 : 0, 1};
    if (!parse_header(&reader, etc, error))
        return NULL;
    /* A text holds fewer times than bytes, whatever its header says. */
    const size_t count = (size_t)etc->tasks * etc->peers;
    double *times = pg_alloc(PG_MIN(count, text.size), sizeof *times);
    if (!parse_times(&reader, times, count, error)) {
        free(times);
        return NULL;
    }
    etc->times = times;
    return times;
}

double *pg_etc_read(const char *path, struct pg_etc *etc, struct pg_error *error)
{
    struct pg_buf text = {0};
    double *times = NULL;
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || !pg_file_slurp(fd, FILE_MAX, &text))
        pg_error_set_errno(error, PG_BAD_INPUT, "cannot read %s", path);
    else if (!(times = pg_etc_parse(pg_buf_bytes(&text), etc, error)))
        pg_error_set(error, PG_BAD_INPUT, "%s, %s", path, error->text);
    if (fd >= 0)
        close(fd);
    pg_buf_free(&text);
    return times;
}
