#include "table/npy_header.h"

#include "table/encoding.h"
#include "table/literal.h"

#define CUT_SHORT "ends inside its header; save or copy it again"

enum { VERSION_AT = sizeof PG_NPY_MAGIC - 1, LENGTH_AT = VERSION_AT + 2 };

struct shape {
    size_t dimensions;
    uint64_t first, others; /* the second is the product of the rest, and stops at UINT64_MAX */
};

/* A function that fails with no error set has met bad syntax. */
struct parser {
    struct pg_span rest;
    bool is_utf8;
    struct pg_buf string; /* the last that was taken */
    struct pg_npy_header *header;
    struct shape shape;
    struct pg_error *error;
};

static size_t prefix_size(struct pg_bytes start)
{
    return LENGTH_AT + (start.data[VERSION_AT] == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
}

bool pg_npy_header_size(struct pg_bytes start, size_t *size, struct pg_error *error)
{
    if (start.size < VERSION_AT || memcmp(start.data, PG_NPY_MAGIC, VERSION_AT) != 0)
        return pg_fail(error, PG_BAD_INPUT,
                       "is not a NumPy array; write it with numpy.save, or if it is CSV, give it "
                       "another extension");
    if (start.size < PG_NPY_PREFIX_MAX)
        return pg_fail(error, PG_BAD_INPUT, CUT_SHORT);
    const unsigned major = start.data[VERSION_AT], minor = start.data[VERSION_AT + 1];
    if (major < 1 || major > 3 || minor != 0)
        return pg_fail(error, PG_BAD_INPUT,
                       "is in version %u.%u of the .npy format; save it in version 1.0, 2.0 or 3.0",
                       major, minor);
    uint32_t length = 0;
    memcpy(&length, start.data + LENGTH_AT, prefix_size(start) - LENGTH_AT);
    *size = PG_MAX(prefix_size(start) + length, PG_NPY_PREFIX_MAX);
    return length <= PG_NPY_HEADER_MAX ||
           pg_fail(error, PG_BAD_INPUT, "has a header longer than the limit of 16 MiB");
}

static bool take(struct parser *parser, const char *token)
{
    return pg_literal_take(&parser->rest, token);
}

static bool take_string(struct parser *parser)
{
    return pg_literal_take_string(&parser->rest, parser->is_utf8, &parser->string);
}

static uint64_t times(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* After its opening parenthesis. */
static bool take_shape(struct parser *parser, struct shape *shape)
{
    *shape = (struct shape){.first = 1, .others = 1};
    while (!take(parser, ")")) {
        uint64_t length;
        if (!pg_literal_take_count(&parser->rest, &length) ||
            !pg_literal_take_comma(&parser->rest, ")"))
            return false;
        if (shape->dimensions++ == 0)
            shape->first = length;
        else
            shape->others = times(shape->others, length);
    }
    return true;
}

static bool take_type(struct parser *parser, struct pg_npy_type *type)
{
    if (take(parser, "[") || take(parser, "("))
        return pg_fail(parser->error, PG_BAD_INPUT,
                       "has fields inside a field; save it with one level of them");
    if (!take_string(parser))
        return false;
    const char *text = pg_buf_text(&parser->string);
    if (!pg_npy_type_parse(text, type))
        return pg_fail(parser->error, PG_BAD_INPUT,
                       "has the unknown type '%s'; convert it with astype() and save it again",
                       pg_excerpt(pg_span_of(text)).text);
    return type->kind != PG_NPY_OBJECT ||
           pg_fail(parser->error, PG_BAD_INPUT,
                   "holds pickled Python objects, which are never loaded; convert them to numbers "
                   "or str with astype() and save it again");
}

/* Give `field` the next `count` cells of the row. Padding makes no columns. */
static bool place(struct parser *parser, struct pg_npy_field *field, uint64_t count, bool padding)
{
    struct pg_npy_header *header = parser->header;
    if (!padding && count > PG_NPY_COLUMNS_MAX - header->columns)
        return pg_fail(parser->error, PG_BAD_INPUT,
                       "has more than the limit of 1,000,000 columns; if it is one long list, save "
                       "it with one dimension");
    if (times(count, field->type.size) > PG_NPY_ROW_MAX - header->row_size)
        return pg_fail(parser->error, PG_BAD_INPUT, "has rows longer than the limit of 64 MiB");
    field->column = header->columns;
    field->count = padding ? 0 : count;
    field->offset = header->row_size;
    header->columns += field->count;
    header->row_size += count * field->type.size;
    return true;
}

/* 'NAME', or ('TITLE', 'NAME'). */
static bool take_name(struct parser *parser)
{
    if (!take(parser, "("))
        return take_string(parser);
    return take_string(parser) && take(parser, ",") && take_string(parser) && take(parser, ")");
}

/* What follows a field's name: its type, and perhaps a shape. */
static bool take_layout(struct parser *parser, struct pg_npy_field *field)
{
    struct shape shape = {.first = 1, .others = 1};
    if (!take(parser, ",") || !take_type(parser, &field->type) ||
        !pg_literal_take_comma(&parser->rest, ")"))
        return false;
    if (take(parser, "(") &&
        !(take_shape(parser, &shape) && pg_literal_take_comma(&parser->rest, ")")))
        return false;
    field->has_shape = shape.dimensions > 0;
    return take(parser, ")") && place(parser, field, times(shape.first, shape.others),
                                      !field->name[0] && field->type.kind == PG_NPY_OTHER);
}

static bool take_field(struct parser *parser)
{
    if (!take(parser, "(") || !take_name(parser))
        return false;
    struct pg_npy_field field = {.name = pg_strdup(pg_buf_text(&parser->string))};
    const bool ok = take_layout(parser, &field);
    if (ok && field.count)
        PG_PUSH(parser->header->fields, field);
    else
        free(field.name);
    return ok;
}

/* A plain array's one field is placed once the shape is known. */
static bool take_description(struct parser *parser)
{
    if (!take(parser, "[")) {
        PG_PUSH(parser->header->fields, (struct pg_npy_field){0});
        return take_type(parser, &parser->header->fields.items[0].type);
    }
    while (!take(parser, "]"))
        if (!take_field(parser) || !pg_literal_take_comma(&parser->rest, "]"))
            return false;
    return true;
}

static bool take_order(struct parser *parser)
{
    parser->header->by_column = take(parser, "True");
    return parser->header->by_column || take(parser, "False");
}

static bool take_array_shape(struct parser *parser)
{
    return take(parser, "(") && take_shape(parser, &parser->shape);
}

/* Each key once, in any order. */
static bool take_dictionary(struct parser *parser)
{
    static const struct {
        const char *key;
        bool (*take_value)(struct parser *parser);
    } entries[] = {
        {"descr", take_description}, {"fortran_order", take_order}, {"shape", take_array_shape}};
    bool seen[PG_COUNT(entries)] = {0};
    if (!take(parser, "{"))
        return false;
    for (size_t count = 0; count < PG_COUNT(entries); count++) {
        if (!take_string(parser) || !take(parser, ":"))
            return false;
        size_t i = 0;
        while (i < PG_COUNT(entries) && strcmp(entries[i].key, pg_buf_text(&parser->string)) != 0)
            i++;
        if (i == PG_COUNT(entries) || seen[i] || !entries[i].take_value(parser) ||
            !pg_literal_take_comma(&parser->rest, "}"))
            return false;
        seen[i] = true;
    }
    return take(parser, "}") && take(parser, "") && pg_span_size(parser->rest) == 0;
}

static bool make_table(struct parser *parser)
{
    struct pg_npy_header *header = parser->header;
    const struct shape shape = parser->shape;
    const bool plain = header->fields.count && !header->fields.items[0].name;
    if (shape.dimensions == 0)
        return pg_fail(parser->error, PG_BAD_INPUT,
                       "holds one value, not a table; pass it with --set, or save it after "
                       "reshape(1)");
    if (shape.dimensions > (plain ? 2 : 1))
        return pg_fail(parser->error, PG_BAD_INPUT, "has %zu dimensions, but %s; save it after %s",
                       shape.dimensions, plain ? "a table has one or two" : "records need one",
                       plain ? "reshape(len(a), -1)" : "ravel()");
    if (plain && !place(parser, &header->fields.items[0], shape.others, false))
        return false;
    if (header->row_size == 0 || header->columns == 0)
        return pg_fail(parser->error, PG_BAD_INPUT, "has no columns; save an array that has some");
    header->rows = shape.first;
    header->by_column &= plain && header->columns > 1 && header->rows > 1;
    return times(header->rows, header->row_size) <= INT64_MAX ||
           pg_fail(parser->error, PG_BAD_INPUT,
                   "claims more rows than a file can hold; save or copy it again");
}

bool pg_npy_header_parse(struct pg_bytes start, struct pg_npy_header *header,
                         struct pg_error *error)
{
    *header = (struct pg_npy_header){0};
    if (!pg_npy_header_size(start, &header->size, error))
        return false;
    if (start.size < header->size)
        return pg_fail(error, PG_BAD_INPUT, CUT_SHORT);

    const char *text = (const char *)start.data;
    struct parser parser = {.rest = {text + prefix_size(start), text + header->size},
                            .is_utf8 = start.data[VERSION_AT] >= 3,
                            .header = header,
                            .error = error};
    error->status = PG_OK;
    const bool ok = take_dictionary(&parser) && make_table(&parser);
    if (!ok && error->status == PG_OK)
        pg_error_set(error, PG_BAD_INPUT, "has a damaged header at byte %td; save or copy it again",
                     parser.rest.start - text + 1);
    pg_buf_free(&parser.string);
    return ok;
}

void pg_npy_header_free(struct pg_npy_header *header)
{
    PG_EACH (field, header->fields)
        free(field->name);
    free(header->fields.items);
}
