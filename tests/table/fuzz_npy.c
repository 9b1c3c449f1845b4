/* Any bytes are read or refused as bad input. The input's length picks the types that are asked
 * for, so that seeds are plain .npy files. */
#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

#include "table/encoding.h"
#include "table/file.h"
#include "table/npy.h"
#include "table/texts.h"

static void read_numbers(struct pg_source *source, size_t column, enum pg_type type)
{
    struct pg_error error;
    const size_t count = source->columns - column, stride = count * pg_type_size(type);
    void *values = pg_alloc(source->rows, stride);
    const struct pg_column_read read = {column, count, type, values, stride};
    if (!source->ops->read(source, 0, source->rows, &read, 1, &error))
        assert(error.status == PG_BAD_INPUT);
    free(values);
}

static void read_text(struct pg_source *source, size_t column)
{
    struct pg_error error;
    struct pg_texts texts = {0};
    const uint64_t first = source->rows / 2, rows = source->rows - first;
    if (source->ops->read_text(source, first, rows, &(struct pg_text_read){column, &texts}, 1,
                               &error))
        assert(texts.ends.count == rows);
    else
        assert(error.status == PG_BAD_INPUT);
    for (size_t row = 0; row < texts.ends.count; row++)
        assert(pg_encoding_is_utf8(pg_texts_at(&texts, row)));
    pg_buf_free(&texts.bytes);
    free(texts.ends.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int fd = memfd_create("npy", MFD_CLOEXEC);
    if (!pg_file_write(fd, data, size))
        abort();
    struct pg_error error;
    struct pg_source *source = pg_npy_source(fd, "fuzz.npy", &error);
    assert(source || error.status == PG_BAD_INPUT);
    /* Cells of no bytes let a small file have a great many. */
    const bool is_small = source && source->rows * source->columns <= size;
    for (size_t i = 0; is_small && i < PG_MIN(source->columns, 4); i++) {
        read_numbers(source, i, (enum pg_type)((size + i) % PG_TYPE_COUNT));
        read_text(source, i);
    }
    if (source)
        source->ops->close(source);
    close(fd);
    return 0;
}
