#include "job/formats.h"

#include "job/survey.h"
#include "table/npy.h"

/* A job that states its header truly may have an array in place of its CSV file. */
static const char *misplaced_option(const struct pg_source *array,
                                    const struct pg_csv_options *options)
{
    if (options->header && strcmp(options->header, array->headers ? "yes" : "no") != 0)
        return "header";
    return options->delimiter  ? "delimiter"
           : options->decimal  ? "decimal"
           : options->skip     ? "skip"
           : options->missing  ? "missing"
           : options->encoding ? "encoding"
                               : NULL;
}

struct pg_source *pg_format_source(int fd, const char *name, const struct pg_csv_options *options,
                                   const char *scratch_dir, struct pg_error *error)
{
    if (!pg_npy_is_in(fd) && !pg_npy_is_named(name))
        return pg_csv_source(fd, name, options, scratch_dir, error);

    struct pg_source *array = pg_npy_source(fd, name, error);
    const char *option = array ? misplaced_option(array, options) : NULL;
    if (!option)
        return array;
    pg_error_set(error, PG_BAD_INPUT, "%s is a NumPy array, so --%s does not apply; remove it",
                 name, option);
    array->ops->close(array);
    return NULL;
}

static struct pg_sink *csv_sink(int fd, const char *name, const struct pg_schema *schema)
{
    PG_VEC(char *) headers = {0};
    PG_EACH (field, schema->fields)
        for (size_t i = 0; schema->has_header && i < field->columns; i++)
            PG_PUSH(headers, pg_field_header(field->name, field->kind, i));
    const struct pg_csv_output output = {(const char *const *)headers.items,
                                         pg_schema_columns(schema), schema->keep_formulas};
    struct pg_sink *sink = pg_csv_sink(fd, name, &output);
    PG_EACH (header, headers)
        free(*header);
    free(headers.items);
    return sink;
}

struct pg_sink *pg_format_sink(int fd, const char *name, struct pg_schema *schema,
                               struct pg_source *source, const struct pg_columns *kept,
                               struct pg_error *error)
{
    if (!pg_npy_is_named(name))
        return csv_sink(fd, name, schema);
    return pg_survey(schema, source, kept, error) ? pg_npy_sink(fd, name, schema, error) : NULL;
}
