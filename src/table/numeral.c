#include "table/numeral.h"

#include "base/alloc.h"

/* Text being checked, and copied as well if `to` is set. */
struct copy {
    struct pg_span rest;
    char *to;
    size_t size;
};

static void put(struct copy *copy, char byte)
{
    if (copy->to)
        copy->to[copy->size] = byte;
    copy->size++;
}

static bool skip(struct copy *copy, char byte)
{
    const bool found = copy->rest.start < copy->rest.end && *copy->rest.start == byte;
    copy->rest.start += found;
    return found;
}

static bool skip_text(struct copy *copy, const char *text)
{
    const bool found = pg_span_starts(copy->rest, text);
    if (found)
        copy->rest.start += strlen(text);
    return found;
}

static size_t copy_digits(struct copy *copy)
{
    const size_t before = copy->size;
    while (copy->rest.start < copy->rest.end && pg_is_digit(*copy->rest.start))
        put(copy, *copy->rest.start++);
    return copy->size - before;
}

static void copy_sign(struct copy *copy)
{
    if (skip(copy, '-') || skip_text(copy, "\u2212"))
        put(copy, '-');
    else
        skip(copy, '+');
}

/* Whatever follows the first one to three digits: groups of three, all after the same separator. */
static bool copy_groups(struct copy *copy, char mark)
{
    /* The lone byte is Windows-1252's no-break space. */
    static const char *const separators[] = {",",      ".",      " ",      "'",   "\u00a0",
                                             "\u202f", "\u2009", "\u2019", "\xa0"};
    if (copy->rest.start == copy->rest.end || *copy->rest.start == mark)
        return true;
    for (size_t i = 0; i < PG_COUNT(separators); i++) {
        if (!pg_span_starts(copy->rest, separators[i]))
            continue;
        while (skip_text(copy, separators[i]))
            if (copy_digits(copy) != 3)
                return false;
        break;
    }
    return true;
}

static bool copy_exponent(struct copy *copy)
{
    if (!skip(copy, 'e') && !skip(copy, 'E'))
        return true;
    put(copy, 'e');
    copy_sign(copy);
    return copy_digits(copy) > 0;
}

static bool copy_number(struct copy *copy, char mark)
{
    copy_sign(copy);
    const bool leading_zero = pg_span_starts(copy->rest, "0");
    size_t digits = copy_digits(copy);
    if (digits >= 1 && digits <= 3 && !leading_zero && !copy_groups(copy, mark))
        return false;
    if (skip(copy, mark)) {
        put(copy, '.');
        const size_t places = copy_digits(copy);
        if (places == 0 && mark == ',')
            return false; /* "1." is a number, but "1," is part of a list */
        digits += places;
    }
    return digits > 0 && copy_exponent(copy) && copy->rest.start == copy->rest.end;
}

size_t pg_numeral_plain(struct pg_span text, char mark, char *to)
{
    struct copy copy = {.rest = text, .to = to};
    return copy_number(&copy, mark) ? copy.size : 0;
}

unsigned pg_numeral_readings(struct pg_span text)
{
    return (pg_numeral_plain(text, '.', NULL) ? PG_NUMERAL_POINT : 0) |
           (pg_numeral_plain(text, ',', NULL) ? PG_NUMERAL_COMMA : 0);
}

bool pg_numeral_is_missing(struct pg_span text)
{
    /* "Na" is left out: it heads a column of sodium. */
    static const char *const exact[] = {"", "NA", "na", "<NA>", "#NA", "\\N"};
    static const char *const any_case[] = {"n/a", "#n/a", "nan", "-nan", "null", "none"};
    for (size_t i = 0; i < PG_COUNT(exact); i++)
        if (pg_span_is(text, exact[i]))
            return true;
    for (size_t i = 0; i < PG_COUNT(any_case); i++)
        if (pg_span_spells(text, any_case[i]))
            return true;
    return false;
}
