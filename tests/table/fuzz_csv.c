/* Any bytes are read or refused as bad input. Any other failure means that the row counter and the
 * reader disagree. The input's length picks the overrides, so that seeds are plain CSV files. */
#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

#include "table/csv.h"
#include "table/file.h"

static void read_column(struct pg_source *source, size_t column, enum pg_type type)
{
    struct pg_error error;
    uint64_t *values = pg_alloc(source->rows, sizeof *values);
    const struct pg_column_read numbers = {column, 1, type, values, sizeof *values};
    if (!source->ops->read(source, 0, source->rows, &numbers, 1, &error))
        assert(error.status == PG_BAD_INPUT);
    free(values);

    struct pg_texts texts = {0};
    const uint64_t first = source->rows / 2, rows = source->rows - first;
    if (source->ops->read_text(source, first, rows, &(struct pg_text_read){column, &texts}, 1,
                               &error))
        assert(texts.ends.count == rows);
    else
        assert(error.status == PG_BAD_INPUT);
    pg_buf_free(&texts.bytes);
    free(texts.ends.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct pg_csv_options overrides[] = {
        {0},
        {0},
        {0},
        {.header = "no", .missing = "-9"},
        {.header = "yes", .decimal = ","},
        {.delimiter = "space", .encoding = "utf-8"},
        {.skip = "1"},
    };
    const int fd = memfd_create("csv", MFD_CLOEXEC);
    if (!pg_file_write(fd, data, size))
        abort();
    struct pg_error error;
    struct pg_source *source =
        pg_csv_source(fd, "fuzz.csv", &overrides[size % PG_COUNT(overrides)], "/tmp", &error);
    assert(source || error.status == PG_BAD_INPUT);
    for (size_t i = 0; source && i < PG_MIN(source->columns, 3); i++)
        read_column(source, i, i ? (enum pg_type)((size + i) % PG_TYPE_COUNT) : PG_FLOAT);
    if (source)
        source->ops->close(source);
    close(fd);
    return 0;
}
