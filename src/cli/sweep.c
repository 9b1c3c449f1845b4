#include "cli/sweep.h"

#include <math.h>

#include "table/number.h"

enum { RUNS_MAX = 10000 };

/* A comma inside brackets is a distribution's own. */
static void split_list(struct pg_axis *axis, const char *text)
{
    int depth = 0;
    for (const char *start = text, *at = text;; at++) {
        depth += (*at == '(') - (*at == ')');
        if (*at && (*at != ',' || depth > 0))
            continue;
        PG_PUSH(axis->values, pg_memdup(start, (size_t)(at - start)));
        start = at + 1;
        if (!*at)
            return;
    }
}

/* The three may have a unit, which is then the same. */
static bool split_range(struct pg_axis *axis, const char *text, struct pg_error *error)
{
    const char *at = text, *unit = NULL;
    size_t unit_length = 0;
    double bounds[3];
    for (size_t i = 0; i < PG_COUNT(bounds); i++) {
        const size_t digits = strspn(at, "0123456789.eE+-"), length = strcspn(at + digits, ":");
        if (pg_number_parse(at, digits, PG_DOUBLE, &bounds[i]) != PG_NUMBER_OK ||
            (unit && (length != unit_length || strncmp(unit, at + digits, length) != 0)) ||
            (at[digits + length] == ':') != (i < 2))
            return pg_fail(error, PG_BAD_INPUT,
                           "write a range as FROM:TO:STEP in one unit, like 10m:60m:10m");
        unit = at + digits;
        unit_length = length;
        at += digits + length + 1;
    }
    const double steps = floor((bounds[1] - bounds[0]) / bounds[2] + 1e-9);
    if (!(bounds[2] > 0 && steps >= 0 && steps < RUNS_MAX))
        return pg_fail(error, PG_BAD_INPUT, "a range rises, by 0 to %d steps", RUNS_MAX - 1);
    for (size_t i = 0; i <= (size_t)steps; i++)
        PG_PUSH(axis->values,
                pg_format("%.15g%.*s", bounds[0] + (double)i * bounds[2], (int)unit_length, unit));
    return true;
}

static bool read_axis(struct pg_axis *axis, struct pg_error *error)
{
    const char *text = axis->flag->value, *equals = strchr(text, '=');
    if (strcmp(axis->flag->name, "seed") == 0) {
        axis->key = pg_strdup("seed");
    } else if (equals) {
        axis->key = pg_memdup(text, (size_t)(equals - text));
        text = equals + 1;
    } else {
        return pg_fail(error, PG_BAD_INPUT, "write KEY=VALUE, like hosts=1000");
    }
    if (strchr(text, ':') && strspn(text, "0123456789.") > 0)
        return split_range(axis, text, error);
    split_list(axis, text);
    return true;
}

bool pg_sweep_read(struct pg_sweep *sweep, const struct pg_args *args, struct pg_error *error)
{
    sweep->runs = 1;
    PG_EACH (flag, args->flags) {
        if (strcmp(flag->name, "set") != 0 && strcmp(flag->name, "seed") != 0)
            continue;
        PG_PUSH(sweep->axes, (struct pg_axis){.flag = flag});
        struct pg_axis *axis = &sweep->axes.items[sweep->axes.count - 1];
        if (!read_axis(axis, error))
            return pg_fail(error, PG_BAD_INPUT, "--%s %s: %s", flag->name, flag->value,
                           error->text);
        for (const struct pg_axis *earlier = sweep->axes.items; earlier < axis; earlier++)
            if (strcmp(earlier->key, axis->key) == 0 && earlier->values.count > 1)
                return pg_fail(error, PG_BAD_INPUT, "%s is swept and then set again; give it once",
                               axis->key);
        sweep->runs *= axis->values.count;
        if (sweep->runs > RUNS_MAX)
            return pg_fail(error, PG_BAD_INPUT, "the sweep has more than %d runs", RUNS_MAX);
    }
    return true;
}

void pg_sweep_free(struct pg_sweep *sweep)
{
    PG_EACH (axis, sweep->axes) {
        PG_EACH (value, axis->values)
            free(*value);
        free(axis->values.items);
        free(axis->key);
    }
    free(sweep->axes.items);
}

const char *pg_sweep_value(const struct pg_sweep *sweep, size_t run, const struct pg_axis *axis)
{
    for (const struct pg_axis *later = axis + 1; later < sweep->axes.items + sweep->axes.count;
         later++)
        run /= later->values.count;
    return axis->values.items[run % axis->values.count];
}
