#include "tables.h"

#include <sys/mman.h>
#include <unistd.h>

#include "table/file.h"

int memory_file(const void *bytes, size_t size)
{
    const int fd = memfd_create("table", MFD_CLOEXEC);
    assert_true(fd >= 0 && pg_file_write(fd, bytes, size));
    return fd;
}

struct table open_bytes(const void *bytes, size_t size, const struct pg_csv_options *options)
{
    struct table table = {.fd = memory_file(bytes, size)};
    table.source = pg_csv_source(table.fd, "t.csv", options, "/tmp", &table.error);
    return table;
}

struct table open_text(const char *text)
{
    struct table table = open_bytes(text, strlen(text), NULL);
    assert_ok(table.source, &table.error);
    return table;
}

void close_table(struct table *table)
{
    if (table->source)
        table->source->ops->close(table->source);
    close(table->fd);
}

bool read_column(struct table *table, size_t column, enum pg_type type, void *to)
{
    const struct pg_column_read read = {column, 1, type, to, pg_type_size(type)};
    return table->source->ops->read(table->source, 0, table->source->rows, &read, 1, &table->error);
}

bool read_cells(struct table *table, size_t column, uint64_t first, uint64_t rows,
                struct pg_buf *to)
{
    struct pg_texts texts = {0};
    const struct pg_text_read read = {column, &texts};
    const bool ok =
        table->source->ops->read_text(table->source, first, rows, &read, 1, &table->error);
    const char *bytes = pg_buf_text(&texts.bytes);
    for (size_t i = 0, start = 0; i < texts.ends.count; start = texts.ends.items[i++]) {
        pg_buf_add(to, bytes + start, texts.ends.items[i] - start);
        pg_buf_add_text(to, "|");
    }
    pg_buf_free(&texts.bytes);
    free(texts.ends.items);
    return ok;
}

char *take_warnings(struct table *table)
{
    struct pg_buf lines = {0};
    table->source->ops->take_warnings(table->source, &lines);
    return pg_buf_take(&lines);
}
