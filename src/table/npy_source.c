/* A .npy file as a source: telling one, and opening it. */
#include "table/npy.h"

#include <assert.h>
#include <inttypes.h>

#include "table/file.h"
#include "table/npy_read.h"
#include "table/span.h"

/* A field that is an array repeats its name in each column's header. */
enum { HEADERS_SIZE_MAX = 64 << 20 };

struct npy_source {
    struct pg_source base;
    struct pg_npy_table table;
    char *name, *summary;
};

bool pg_npy_is_named(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && pg_span_spells(pg_span_of(extension), ".npy");
}

bool pg_npy_is_in(int fd)
{
    char start[sizeof PG_NPY_MAGIC - 1];
    return pg_file_read_at(fd, start, sizeof start, 0) &&
           memcmp(start, PG_NPY_MAGIC, sizeof start) == 0;
}

static struct pg_npy_table *table_of(struct pg_source *base)
{
    return &((struct npy_source *)base)->table;
}

static bool read_numbers(struct pg_source *base, uint64_t first, uint64_t rows,
                         const struct pg_column_read *reads, size_t count, struct pg_error *error)
{
    assert(first <= base->rows && rows <= base->rows - first);
    for (size_t i = 0; i < count; i++)
        assert(reads[i].column + reads[i].count <= base->columns);
    return rows == 0 || pg_npy_read(table_of(base), first, rows, reads, count, error);
}

static bool read_text(struct pg_source *base, uint64_t first, uint64_t rows,
                      const struct pg_text_read *reads, size_t count, struct pg_error *error)
{
    assert(first <= base->rows && rows <= base->rows - first);
    for (size_t i = 0; i < count; i++)
        assert(reads[i].column < base->columns);
    return pg_npy_read_text(table_of(base), first, rows, reads, count, error);
}

static struct pg_cells cells_of(struct pg_source *base, size_t column)
{
    const struct pg_npy_type *type = &pg_npy_field_of(&table_of(base)->header, column)->type;
    return (struct pg_cells){pg_npy_type_is_numeric(type) ? PG_CELLS_NUMBERS : PG_CELLS_TEXT,
                             type->number};
}

static void take_warnings(struct pg_source *base, struct pg_buf *lines)
{
    pg_warnings_take(&table_of(base)->warnings, lines);
}

static void close_source(struct pg_source *base)
{
    struct npy_source *source = (struct npy_source *)base;
    struct pg_npy_table *table = &source->table;
    for (size_t i = 0; table->headers && i < table->header.columns; i++)
        free(table->headers[i]);
    free(table->headers);
    pg_npy_header_free(&table->header);
    pg_warnings_take(&table->warnings, NULL);
    free(source->summary);
    free(source->name);
    free(source);
}

static const struct pg_source_ops npy_ops = {read_numbers, read_text, cells_of, take_warnings,
                                             close_source};

/* The first `size` bytes of the file, or all of a shorter one. */
static bool read_start(const struct pg_stamp *file, size_t size, struct pg_buf *to,
                       struct pg_error *error)
{
    size = (size_t)PG_MIN(size, file->size);
    to->size = 0;
    if (!pg_file_read_at(file->fd, pg_buf_reserve(to, size), size, 0))
        return pg_fail_errno(error, PG_FAILED, "cannot be read");
    to->size = size;
    return true;
}

static bool read_header(struct pg_npy_table *table, struct pg_error *error)
{
    struct pg_buf start = {0};
    size_t size;
    const bool ok = read_start(&table->file, PG_NPY_PREFIX_MAX, &start, error) &&
                    pg_npy_header_size(pg_buf_bytes(&start), &size, error) &&
                    read_start(&table->file, size, &start, error) &&
                    pg_npy_header_parse(pg_buf_bytes(&start), &table->header, error);
    pg_buf_free(&start);
    return ok || pg_fail(error, error->status, "%s %s", table->file.name, error->text);
}

static bool check_size(struct pg_npy_table *table, struct pg_error *error)
{
    const struct pg_npy_header *header = &table->header;
    const uint64_t wanted = header->rows * header->row_size;
    const uint64_t held = table->file.size - header->size;
    if (held > wanted)
        pg_warnings_raise(&table->warnings, PG_WARN_LAYOUT,
                          pg_format("%s has %" PRIu64 " bytes after its array, which are not read; "
                                    "if they are more arrays, save each in a file of its own",
                                    table->file.name, held - wanted));
    return held >= wanted ||
           pg_fail(error, PG_BAD_INPUT,
                   "%s is cut short: its %" PRIu64 " rows need %" PRIu64 " bytes, but it has "
                   "%" PRIu64 "; save or copy it again",
                   table->file.name, header->rows, wanted, held);
}

static bool name_columns(struct pg_npy_table *table, struct pg_error *error)
{
    if (!table->header.fields.items[0].name)
        return true;
    table->headers = pg_alloc(table->header.columns, sizeof *table->headers);
    size_t size = 0;
    PG_EACH (field, table->header.fields) {
        size += strlen(field->name) * field->count;
        if (size > HEADERS_SIZE_MAX)
            return pg_fail(error, PG_BAD_INPUT,
                           "the names of the columns of %s pass the limit of 64 MiB",
                           table->file.name);
        for (size_t i = 0; i < field->count; i++)
            table->headers[field->column + i] = pg_field_header(
                field->name, field->has_shape ? PG_FIELD_NUMBERED : PG_FIELD_SINGLE, i);
    }
    return true;
}

static void describe(struct npy_source *source)
{
    const struct pg_npy_header *header = &source->table.header;
    source->summary =
        pg_format("%s: %" PRIu64 " row%s, %zu column%s, NumPy %s%s", source->name, header->rows,
                  header->rows == 1 ? "" : "s", header->columns, header->columns == 1 ? "" : "s",
                  source->table.headers ? "records" : header->fields.items[0].type.name,
                  header->by_column ? " in Fortran order" : "");
    source->base = (struct pg_source){.ops = &npy_ops,
                                      .name = source->name,
                                      .rows = header->rows,
                                      .columns = header->columns,
                                      .headers = (const char *const *)source->table.headers,
                                      .is_array = true,
                                      .summary = source->summary};
}

struct pg_source *pg_npy_source(int fd, const char *name, struct pg_error *error)
{
    struct npy_source *source = pg_alloc(1, sizeof *source);
    struct pg_npy_table *table = &source->table;
    source->name = pg_strdup(name);
    if (!pg_stamp_take(&table->file, fd, source->name, error) || !read_header(table, error) ||
        !check_size(table, error) || !name_columns(table, error)) {
        close_source(&source->base);
        return NULL;
    }
    describe(source);
    return &source->base;
}
