/* Which decimal mark? 1.5 and 1,5 speak for themselves, and settle the 1.234 and 1,234 of their
 * column. A column with no such cell follows the rest of the file, as far as that is safe. */
#include "table/csv_sample.h"

#include "table/numeral.h"

/* The mark that a cell proves, or 0. */
static char proven_mark(struct pg_span cell)
{
    const unsigned readings = pg_numeral_readings(pg_csv_value(cell));
    if (readings == PG_NUMERAL_POINT)
        return '.';
    return readings == PG_NUMERAL_COMMA ? ',' : '\0';
}

/* For a column that shows nothing itself. Semicolons go with decimal commas and commas with
 * points; against that custom, another column is too weak a reason to multiply by a thousand. */
static struct pg_csv_marks inherit(char delimiter, size_t points, size_t commas)
{
    if (points && !commas)
        return (struct pg_csv_marks){.decimal = '.', .grouped = delimiter != ';', .guessed = true};
    if (commas && !points)
        return (struct pg_csv_marks){.decimal = ',', .grouped = delimiter != ',', .guessed = true};
    if (delimiter == ';' || (commas && delimiter != ','))
        return (struct pg_csv_marks){0};
    return (struct pg_csv_marks){.decimal = '.', .guessed = true};
}

static void read_marks(const struct pg_csv_sample *sample, const struct pg_csv_record *record,
                       struct pg_csv_dialect *dialect)
{
    struct pg_csv_cells cells = pg_csv_sample_cells(sample, record);
    struct pg_span cell;
    for (size_t i = 0; i < dialect->columns && pg_csv_next_cell(&cells, &cell); i++)
        if (!dialect->marks[i].decimal)
            dialect->marks[i] =
                (struct pg_csv_marks){.decimal = proven_mark(cell), .grouped = true};
}

void pg_csv_find_marks(const struct pg_csv_sample *sample, size_t body,
                       struct pg_csv_dialect *dialect)
{
    const char told = sample->settings->decimal;
    dialect->marks = pg_alloc(dialect->columns, sizeof *dialect->marks);
    for (size_t i = body; !told && i < sample->records.count; i++)
        read_marks(sample, &sample->records.items[i], dialect);

    size_t points = 0, commas = 0;
    for (size_t i = 0; i < dialect->columns; i++) {
        points += dialect->marks[i].decimal == '.';
        commas += dialect->marks[i].decimal == ',';
    }
    const struct pg_csv_marks others = told
                                           ? (struct pg_csv_marks){.decimal = told, .grouped = true}
                                           : inherit(sample->delimiter, points, commas);
    for (size_t i = 0; i < dialect->columns; i++)
        if (!dialect->marks[i].decimal)
            dialect->marks[i] = others;
    dialect->decimal_points = points > 0 || others.decimal == '.';
    dialect->decimal_commas = commas > 0 || others.decimal == ',';
}
