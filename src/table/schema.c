#include "table/schema.h"

size_t pg_schema_columns(const struct pg_schema *schema)
{
    size_t columns = 0;
    PG_EACH (field, schema->fields)
        columns += field->columns;
    return columns;
}

void pg_schema_free(struct pg_schema *schema)
{
    PG_EACH (field, schema->fields)
        free(field->name);
    free(schema->fields.items);
    *schema = (struct pg_schema){0};
}

char *pg_field_header(const char *name, enum pg_field_kind kind, size_t column)
{
    if (kind == PG_FIELD_NUMBERED)
        return pg_format("%s_%zu", name, column + 1);
    return kind == PG_FIELD_LANES ? pg_format("%s_%c", name, "xyzw"[column]) : pg_strdup(name);
}
