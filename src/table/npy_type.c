#include "table/npy_type.h"

#include <math.h>
#include <stdio.h>

#include "table/decimal.h"
#include "table/encoding.h"

enum { SIZE_DIGITS_MAX = 9 };

static const char codes[PG_TYPE_COUNT][4] = {
    [PG_CHAR] = "|i1",  [PG_UCHAR] = "|u1", [PG_SHORT] = "<i2", [PG_USHORT] = "<u2",
    [PG_INT] = "<i4",   [PG_UINT] = "<u4",  [PG_LONG] = "<i8",  [PG_ULONG] = "<u8",
    [PG_FLOAT] = "<f4", [PG_DOUBLE] = "<f8"};

const char *pg_npy_type_code(enum pg_type type)
{
    return codes[type];
}

static void classify(char letter, struct pg_npy_type *type)
{
    type->kind = letter == 'S'   ? PG_NPY_BYTES
                 : letter == 'U' ? PG_NPY_UNICODE
                 : letter == 'O' ? PG_NPY_OBJECT
                                 : PG_NPY_OTHER;
    if (letter == 'b' && type->size == 1) {
        type->kind = PG_NPY_BOOL;
        type->number = PG_UCHAR;
    } else if (letter == 'f' && type->size == 2) {
        type->kind = PG_NPY_HALF;
        type->number = PG_FLOAT;
    }
    for (enum pg_type number = PG_CHAR; number <= PG_DOUBLE; number++) {
        if (codes[number][1] == letter && pg_type_size(number) == type->size) {
            type->kind = PG_NPY_NUMBER;
            type->number = number;
        }
    }
}

bool pg_npy_type_parse(const char *text, struct pg_npy_type *type)
{
    static const struct {
        const char *word;
        char letter;
        bool sized;
    } families[] = {{"int", 'i', true},     {"uint", 'u', true},     {"float", 'f', true},
                    {"complex", 'c', true}, {"datetime", 'M', true}, {"timedelta", 'm', true},
                    {"bool", 'b', false},   {"bytes", 'S', false},   {"str", 'U', false},
                    {"object", 'O', false}, {"void", 'V', false}};
    *type = (struct pg_npy_type){.big_endian = *text == '>'};
    text += *text && strchr("<>|=", *text);
    for (size_t i = 0; i < PG_COUNT(families); i++) {
        const char letter = families[i].letter;
        if (*text != letter)
            continue;
        const size_t digits = strspn(text + 1, "0123456789");
        const char after = text[1 + digits]; /* a date's unit is in brackets */
        if (digits > SIZE_DIGITS_MAX || (!digits && letter != 'O') ||
            (after && (after != '[' || (letter != 'M' && letter != 'm'))))
            return false;
        type->size = strtoul(text + 1, NULL, 10) * (letter == 'U' ? 4 : 1);
        type->big_endian &= type->size > 1;
        classify(letter, type);
        if (families[i].sized)
            snprintf(type->name, sizeof type->name, "%s%zu", families[i].word, 8 * type->size);
        else
            snprintf(type->name, sizeof type->name, "%s", families[i].word);
        return true;
    }
    return false;
}

bool pg_npy_type_is_numeric(const struct pg_npy_type *type)
{
    return type->kind == PG_NPY_NUMBER || type->kind == PG_NPY_HALF || type->kind == PG_NPY_BOOL;
}

bool pg_npy_type_is(const struct pg_npy_type *type, enum pg_type wanted)
{
    return type->kind == PG_NPY_NUMBER && type->number == wanted && !type->big_endian;
}

PG_INLINE void copy_each(struct pg_npy_run run, size_t size)
{
    for (size_t i = 0; i < run.count; i++)
        memcpy(run.to + i * run.to_step, run.from + i * run.from_step, size);
}

void pg_npy_copy(struct pg_npy_run run, size_t size)
{
    if (run.from_step == size && run.to_step == size)
        memcpy(run.to, run.from, run.count * size);
    else if (size == sizeof(uint32_t))
        copy_each(run, sizeof(uint32_t));
    else if (size == sizeof(uint64_t))
        copy_each(run, sizeof(uint64_t));
    else
        copy_each(run, size);
}

PG_INLINE uint64_t load_bits(const uint8_t *from, size_t size, bool big_endian)
{
    uint64_t bits = 0;
    if (size == 8)
        memcpy(&bits, from, 8);
    else if (size == 4)
        memcpy(&bits, from, 4);
    else
        bits = size == 2 ? (uint64_t)from[1] << 8 | from[0] : from[0];
    return big_endian ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
}

static double half_value(uint64_t bits)
{
    const unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                             : exponent == 0 ? fraction * 0x1p-24
                                             : (1024 + fraction) * 0x1p-25 * (1U << exponent);
    return pg_decimal_signed(magnitude, bits >> 15);
}

PG_INLINE double real_value(uint64_t bits, size_t size)
{
    float narrow;
    double wide;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return size == sizeof wide ? wide : size == sizeof narrow ? narrow : half_value(bits);
}

/* What the loops need to know of a kernel's type. */
struct target {
    size_t size;
    bool is_float, is_signed;
};

PG_INLINE enum pg_number_verdict store_whole(uint64_t magnitude, bool negative,
                                             struct target target, void *to)
{
    const bool fits =
        target.size == 4   ? pg_decimal_store_whole(magnitude, negative, 4, target.is_signed, to)
        : target.size == 8 ? pg_decimal_store_whole(magnitude, negative, 8, target.is_signed, to)
        : target.size == 2 ? pg_decimal_store_whole(magnitude, negative, 2, target.is_signed, to)
                           : pg_decimal_store_whole(magnitude, negative, 1, target.is_signed, to);
    return fits ? PG_NUMBER_OK : PG_NUMBER_RANGE;
}

PG_INLINE enum pg_number_verdict store_real(double value, struct target target, void *to)
{
    if (target.is_float && target.size == sizeof value) {
        memcpy(to, &value, sizeof value);
        return PG_NUMBER_OK;
    }
    if (target.is_float) {
        const float narrow = (float)value;
        memcpy(to, &narrow, sizeof narrow);
        return isinf(narrow) && !isinf(value) ? PG_NUMBER_RANGE : PG_NUMBER_OK;
    }
    if (isnan(value))
        return PG_NUMBER_MALFORMED;
    if (fabs(value) >= 0x1p64)
        return PG_NUMBER_RANGE;
    const uint64_t magnitude = (uint64_t)fabs(value);
    return (double)magnitude == fabs(value) ? store_whole(magnitude, value < 0, target, to)
                                            : PG_NUMBER_FRACTION;
}

PG_INLINE struct pg_npy_outcome convert_reals(size_t size, bool big_endian, struct target target,
                                              struct pg_npy_run run)
{
    for (size_t i = 0; i < run.count; i++) {
        const uint64_t bits = load_bits(run.from + i * run.from_step, size, big_endian);
        const enum pg_number_verdict verdict =
            store_real(real_value(bits, size), target, run.to + i * run.to_step);
        if (verdict != PG_NUMBER_OK)
            return (struct pg_npy_outcome){i, verdict, SIZE_MAX};
    }
    return (struct pg_npy_outcome){run.count, PG_NUMBER_OK, SIZE_MAX};
}

/* Whether it is exact. A float is not made by way of a double, which would round twice. */
PG_INLINE bool store_as_real(uint64_t magnitude, bool negative, struct target target, void *to)
{
    const double value = target.size == sizeof(float) ? (float)magnitude : (double)magnitude;
    store_real(pg_decimal_signed(value, negative), target, to);
    return value < 0x1p64 && (uint64_t)value == magnitude;
}

static struct pg_npy_outcome convert_integers(struct pg_npy_type type, struct target target,
                                              struct pg_npy_run run)
{
    const uint64_t sign = (uint64_t)pg_type_is_signed(type.number) << (8 * type.size - 1);
    struct pg_npy_outcome outcome = {.rounded = SIZE_MAX};
    for (; outcome.done < run.count; outcome.done++) {
        const size_t i = outcome.done;
        const uint64_t bits = load_bits(run.from + i * run.from_step, type.size, type.big_endian);
        const bool negative = bits & sign;
        const uint64_t magnitude = type.kind == PG_NPY_BOOL ? bits != 0
                                   : negative               ? 2 * sign - bits
                                                            : bits;
        uint8_t *to = run.to + i * run.to_step;
        if (!target.is_float)
            outcome.verdict = store_whole(magnitude, negative, target, to);
        else if (!store_as_real(magnitude, negative, target, to))
            outcome.rounded = PG_MIN(outcome.rounded, i);
        if (outcome.verdict != PG_NUMBER_OK)
            break;
    }
    return outcome;
}

struct pg_npy_outcome pg_npy_convert(const struct pg_npy_type *type, enum pg_type wanted,
                                     struct pg_npy_run run)
{
    if (pg_npy_type_is(type, wanted)) {
        pg_npy_copy(run, type->size);
        return (struct pg_npy_outcome){run.count, PG_NUMBER_OK, SIZE_MAX};
    }
    /* NumPy's usual type and a kernel's get a loop of their own. */
    if (pg_npy_type_is(type, PG_DOUBLE) && wanted == PG_FLOAT)
        return convert_reals(sizeof(double), false, (struct target){sizeof(float), true, true},
                             run);

    const struct target target = {pg_type_size(wanted), pg_type_is_float(wanted),
                                  pg_type_is_signed(wanted)};
    return pg_type_is_float(type->number) ? convert_reals(type->size, type->big_endian, target, run)
                                          : convert_integers(*type, target, run);
}

static void add_number(const struct pg_npy_type *type, const uint8_t *cell, struct pg_buf *to)
{
    uint8_t value[sizeof(uint64_t)];
    char text[PG_NUMBER_TEXT_MAX];
    pg_npy_convert(type, type->number, (struct pg_npy_run){cell, value, .count = 1});
    pg_buf_add(to, text, pg_number_format(type->number, value, text));
}

void pg_npy_add_text(const struct pg_npy_type *type, const uint8_t *cell, struct pg_buf *to)
{
    if (pg_npy_type_is_numeric(type)) {
        add_number(type, cell, to);
        return;
    }
    size_t size = type->size;
    while (size > 0 && cell[size - 1] == 0)
        size--;
    const struct pg_span bytes = {(const char *)cell, (const char *)cell + size};
    if (type->kind == PG_NPY_UNICODE)
        for (size_t at = 0; at < size; at += 4)
            pg_encoding_add_code(to, (uint32_t)load_bits(cell + at, 4, type->big_endian));
    else if (pg_encoding_is_utf8(bytes))
        pg_buf_add(to, cell, size);
    else
        pg_encoding_add_1252(to, bytes);
}
