#include "job/total.h"

#include <math.h>

#include "job/columns.h"

/* Holds the sum of 2^62 values of any integer type. */
__extension__ typedef __int128 wide;

union cell {
    wide whole;
    double real;
};

struct pg_total {
    const struct pg_arg *arg;
    size_t count;
    union cell *cells;
};

static union cell load(enum pg_type type, const uint8_t *from)
{
    union {
        float single;
        double real;
        uint64_t bits;
    } value = {.bits = 0};
    memcpy(&value, from, pg_type_size(type));
    if (pg_type_is_float(type))
        return (union cell){.real = type == PG_FLOAT ? value.single : value.real};

    const size_t width = 8 * pg_type_size(type);
    const bool negative = pg_type_is_signed(type) && value.bits >> (width - 1);
    return (union cell){.whole = (wide)value.bits - (negative ? (wide)1 << width : 0)};
}

/* False if the value does not fit. */
static bool store(enum pg_type type, union cell cell, uint8_t *to)
{
    if (type == PG_FLOAT)
        memcpy(to, &(float){(float)cell.real}, sizeof(float));
    else if (type == PG_DOUBLE)
        memcpy(to, &cell.real, sizeof(double));
    else
        memcpy(to, &cell.whole, pg_type_size(type));
    return pg_type_is_float(type) || load(type, to).whole == cell.whole;
}

struct pg_total *pg_total_new(const struct pg_arg *arg)
{
    struct pg_total *total = pg_alloc(1, sizeof *total);
    *total = (struct pg_total){.arg = arg, .count = arg->count * arg->element.lanes};
    total->cells = pg_alloc(total->count, sizeof *total->cells);

    uint8_t identity[sizeof(double)];
    const struct pg_arg one = {.role = PG_ROLE_REDUCE,
                               .element = {arg->element.type, 1},
                               .count = 1,
                               .reduce = arg->reduce};
    pg_arg_fill_identity(&one, identity);
    for (size_t i = 0; i < total->count; i++)
        total->cells[i] = load(arg->element.type, identity);
    return total;
}

/* A NaN that a kernel let through stays, wherever the chunks end. */
static double combine_real(enum pg_reduce reduce, double a, double b)
{
    if (reduce == PG_SUM)
        return a + b;
    return isnan(b) || (reduce == PG_MINIMUM ? b < a : b > a) ? b : a;
}

static wide combine_whole(enum pg_reduce reduce, wide a, wide b)
{
    return reduce == PG_SUM ? a + b : reduce == PG_MINIMUM ? PG_MIN(a, b) : PG_MAX(a, b);
}

void pg_total_add(struct pg_total *total, const void *array)
{
    const struct pg_arg *arg = total->arg;
    const bool real = pg_type_is_float(arg->element.type);
    for (size_t i = 0; i < total->count; i++) {
        union cell *sum = &total->cells[i];
        const union cell part =
            load(arg->element.type, (const uint8_t *)array + pg_cell_offset(arg->element, i));
        if (real)
            sum->real = combine_real(arg->reduce, sum->real, part.real);
        else
            sum->whole = combine_whole(arg->reduce, sum->whole, part.whole);
    }
}

bool pg_total_store(const struct pg_total *total, const char *name, void *array,
                    struct pg_error *error)
{
    const struct pg_element element = total->arg->element;
    for (size_t i = 0; i < total->count; i++)
        if (!store(element.type, total->cells[i], (uint8_t *)array + pg_cell_offset(element, i)))
            return pg_fail(
                error, PG_BAD_INPUT,
                "the sum in %s[%zu] is about %.6g, which overflows its type, %s; "
                "declare '%s' as %s",
                name, i / element.lanes, (double)total->cells[i].whole, pg_type_name(element.type),
                name, pg_type_size(element.type) < sizeof(int64_t) ? "long or ulong" : "double");
    return true;
}

void pg_total_free(struct pg_total *total)
{
    if (total)
        free(total->cells);
    free(total);
}
