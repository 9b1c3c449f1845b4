#include "table/number.h"

#include <math.h>

#include "table/charconv.h"
#include "table/decimal.h"

enum { EIGHT_DIGITS = 100000000, FRACTION_BITS = FLT_MANT_DIG - 1 };

/* Magnitudes from the first and below the second are written with no exponent. */
static const double plain_from = 1e-4, plain_below = 1e16;

/* The eight digits of `value` as 0 to 9, the first in the lowest byte. Each step halves every
 * group at once, dividing by multiplication. */
PG_INLINE uint64_t spread(uint32_t value)
{
    const uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    const uint64_t hundreds = (fours * 5243 >> 19) & UINT64_C(0x0000007f0000007f);
    const uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    const uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (pairs - tens * 10) << 8;
}

PG_INLINE char *put_eight(char *to, uint64_t digits)
{
    digits |= PG_EACH_BYTE('0');
    memcpy(to, &digits, sizeof digits);
    return to + sizeof digits;
}

/* Up to eight digits, with no leading zeros. */
PG_INLINE char *put_leading(char *to, uint32_t value)
{
    if (value < 10) {
        *to = (char)('0' + value);
        return to + 1;
    }
    const uint64_t digits = spread(value);
    const int zeros = __builtin_ctzll(digits) / 8;
    return put_eight(to, digits >> 8 * zeros) - zeros;
}

static char *put_whole(char *to, uint64_t value)
{
    if (value < EIGHT_DIGITS)
        return put_leading(to, (uint32_t)value);
    return put_eight(put_whole(to, value / EIGHT_DIGITS), spread(value % EIGHT_DIGITS));
}

/* Sixteen decimal places, not all zero, without the zeros at their end. */
PG_INLINE char *put_places(char *to, uint64_t places)
{
    const uint64_t first = spread((uint32_t)(places / EIGHT_DIGITS));
    const uint64_t second = spread((uint32_t)(places % EIGHT_DIGITS));
    put_eight(put_eight(to, first), second);
    return to + (second ? 16 : 8) - __builtin_clzll(second ? second : first) / 8;
}

/* The shortest digits of a float that is not whole, not below plain_from and not a power of two
 * (whose neighbours are unevenly far). Here 64-bit integers hold every quantity exactly.
 *
 * Take so many decimal places that the gap between floats spans 1 to 10 units of the last. Within
 * half a gap of the value there is then at most one multiple of ten, which is the shortest text if
 * it exists; otherwise the nearest unit is. */
PG_INLINE char *put_float_fraction(char *to, float magnitude, uint32_t bits)
{
    static const uint64_t fives[] = {
        1,      5,       25,      125,      625,       3125,       15625,      78125,
        390625, 1953125, 9765625, 48828125, 244140625, 1220703125, 6103515625, 30517578125};
    const uint64_t mantissa = (bits & ((1U << FRACTION_BITS) - 1)) | 1U << FRACTION_BITS;
    const unsigned halvings = FLT_MAX_EXP - 1 + FRACTION_BITS - (bits >> FRACTION_BITS);
    const unsigned places = (halvings * 1233 >> 12) + 1; /* 1233 / 4096 is log10(2) */

    /* In units of the last place, with `shift` bits after the binary point. */
    const unsigned shift = halvings - places + 1;
    const uint64_t half_gap = fives[places], value = 2 * mantissa * half_gap;
    const uint64_t tens = ((value + half_gap) >> shift) / 10 * 10;
    const uint64_t odd = value >> shift & 1;
    const uint64_t nearest = (value + (UINT64_C(1) << (shift - 1)) - 1 + odd) >> shift;
    const uint64_t take_tens = 0 - (uint64_t)(tens << shift > value - half_gap);
    const uint64_t units = (tens & take_tens) | (nearest & ~take_tens);

    const uint32_t whole = (uint32_t)magnitude;
    const uint64_t fraction = units - whole * (fives[places] << places);
    to = put_leading(to, whole);
    *to++ = '.';
    return put_places(to, fraction * (fives[16 - places] << (16 - places)));
}

static char *put_word(char *to, const char word[3])
{
    return (char *)memcpy(to, word, 3) + 3;
}

PG_INLINE char *put_real(char *to, double value, bool is_float)
{
    char *const end = to + PG_NUMBER_TEXT_MAX;
    if (isnan(value))
        return put_word(to, "NaN");
    *to = '-';
    to += signbit(value) != 0;
    value = fabs(value);
    if (value < plain_below && value == (double)(int64_t)value)
        return put_whole(to, (uint64_t)(int64_t)value);
    if (isinf(value))
        return put_word(to, "Inf");
    if (!is_float)
        return pg_double_to_chars(to, end, value, value < plain_from || value >= plain_below);

    const float narrow = (float)value;
    const bool exponent = narrow < (float)plain_from || value >= plain_below;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    if (exponent || bits % (1U << FRACTION_BITS) == 0)
        return pg_float_to_chars(to, end, narrow, exponent);
    return put_float_fraction(to, narrow, bits);
}

PG_INLINE char *put_signed(char *to, int64_t value)
{
    *to = '-';
    return put_whole(to + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

/* `from` need not be aligned. */
#define LOAD(type, from) (*(type *)memcpy(&(type){0}, from, sizeof(type)))

static char *put_integer(char *to, enum pg_type type, const void *from)
{
    switch (type) {
    case PG_CHAR:
        return put_signed(to, LOAD(int8_t, from));
    case PG_UCHAR:
        return put_whole(to, LOAD(uint8_t, from));
    case PG_SHORT:
        return put_signed(to, LOAD(int16_t, from));
    case PG_USHORT:
        return put_whole(to, LOAD(uint16_t, from));
    case PG_INT:
        return put_signed(to, LOAD(int32_t, from));
    case PG_UINT:
        return put_whole(to, LOAD(uint32_t, from));
    case PG_LONG:
        return put_signed(to, LOAD(int64_t, from));
    default:
        return put_whole(to, LOAD(uint64_t, from));
    }
}

size_t pg_number_format(enum pg_type type, const void *from, char to[PG_NUMBER_TEXT_MAX])
{
    if (type == PG_FLOAT)
        return (size_t)(put_real(to, LOAD(float, from), true) - to);
    if (type == PG_DOUBLE)
        return (size_t)(put_real(to, LOAD(double, from), false) - to);
    return (size_t)(put_integer(to, type, from) - to);
}
