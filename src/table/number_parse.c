#include "table/number.h"

#include <math.h>

#include "table/charconv.h"
#include "table/decimal.h"

/* Further than any text is long, so that stopping here changes no verdict. */
static const int64_t exponent_cap = INT64_C(1) << 48;

/* WHOLE.FRACTIONeEXPONENT */
struct parts {
    struct pg_span whole, fraction;
    int64_t exponent;
};

static bool take_sign(struct pg_span *text)
{
    const bool negative = pg_span_starts(*text, "-");
    text->start += negative || pg_span_starts(*text, "+");
    return negative;
}

static bool read_exponent(struct pg_span text, int64_t *exponent)
{
    const bool negative = take_sign(&text);
    if (text.start == text.end || pg_skip_digits(text.start, text.end) != text.end)
        return false;
    for (; text.start < text.end && *exponent < exponent_cap; text.start++)
        *exponent = *exponent * 10 + (*text.start - '0');
    if (negative)
        *exponent = -*exponent;
    return true;
}

static bool take_apart(struct pg_span text, struct parts *parts)
{
    const char *at = pg_skip_digits(text.start, text.end);
    *parts = (struct parts){.whole = {text.start, at}, .fraction = {at, at}};
    if (at < text.end && *at == '.')
        parts->fraction = (struct pg_span){at + 1, pg_skip_digits(at + 1, text.end)};
    if (pg_span_size(parts->whole) + pg_span_size(parts->fraction) == 0)
        return false;
    at = parts->fraction.end;
    return at == text.end || ((*at == 'e' || *at == 'E') &&
                              read_exponent((struct pg_span){at + 1, text.end}, &parts->exponent));
}

/* The integer part of the magnitude. The verdict says whether anything was left over. */
static enum pg_number_verdict integer_part(const struct parts *parts, uint64_t *value)
{
    int64_t places = (int64_t)pg_span_size(parts->whole) + parts->exponent;
    *value = 0;
    for (const char *at = parts->whole.start; at < parts->fraction.end; at++) {
        if (*at == '.')
            continue;
        if (places-- <= 0) {
            if (*at != '0')
                return PG_NUMBER_FRACTION;
        } else if (__builtin_mul_overflow(*value, 10, value) ||
                   __builtin_add_overflow(*value, *at - '0', value)) {
            return PG_NUMBER_RANGE;
        }
    }
    for (; places > 0 && *value; places--)
        if (__builtin_mul_overflow(*value, 10, value))
            return PG_NUMBER_RANGE;
    return PG_NUMBER_OK;
}

static enum pg_number_verdict parse_integer(struct pg_span text, enum pg_type type, void *to)
{
    const bool negative = take_sign(&text);
    struct parts parts;
    if (!take_apart(text, &parts))
        return PG_NUMBER_MALFORMED;
    uint64_t magnitude;
    const enum pg_number_verdict verdict = integer_part(&parts, &magnitude);
    if (verdict != PG_NUMBER_OK)
        return verdict;
    return pg_decimal_store_whole(magnitude, negative, pg_type_size(type), pg_type_is_signed(type),
                                  to)
               ? PG_NUMBER_OK
               : PG_NUMBER_RANGE;
}

/* A float is returned widened, which is exact. */
static enum pg_number_verdict parse_magnitude(struct pg_span text, enum pg_type type, double *to)
{
    struct parts parts;
    if (!take_apart(text, &parts)) {
        const bool infinite = pg_span_spells(text, "inf") || pg_span_spells(text, "infinity");
        *to = infinite ? INFINITY : NAN;
        return infinite || pg_span_spells(text, "nan") ? PG_NUMBER_OK : PG_NUMBER_MALFORMED;
    }
    float narrow;
    if (type == PG_DOUBLE && pg_double_from_chars(text.start, text.end, to))
        return PG_NUMBER_OK;
    if (type == PG_FLOAT && pg_float_from_chars(text.start, text.end, &narrow)) {
        *to = narrow;
        return PG_NUMBER_OK;
    }
    /* Too large is an error; too small is correctly rounded to zero. */
    uint64_t whole;
    *to = 0;
    return integer_part(&parts, &whole) == PG_NUMBER_RANGE ? PG_NUMBER_RANGE : PG_NUMBER_OK;
}

enum pg_number_verdict pg_number_parse(const char *text, size_t length, enum pg_type type, void *to)
{
    struct pg_span span = {text, text + length};
    if (!pg_type_is_float(type))
        return parse_integer(span, type, to);

    const bool negative = take_sign(&span);
    double value;
    const enum pg_number_verdict verdict = parse_magnitude(span, type, &value);
    if (verdict != PG_NUMBER_OK)
        return verdict;
    if (negative && !isnan(value))
        value = -value;
    if (type == PG_FLOAT)
        memcpy(to, &(float){(float)value}, sizeof(float));
    else
        memcpy(to, &value, sizeof value);
    return PG_NUMBER_OK;
}
