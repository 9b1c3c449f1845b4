/* The method of put_float_fraction() in number_format.c, with a float in each lane. From 0.0001 to
 * 2^23 a float times its power of ten has at most 53 bits, so doubles hold every quantity exactly.
 */
#include "table/number_batch.h"

#include <math.h>

#include "table/decimal.h"
#include "table/scan.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi")))

enum { LANES = 8, FRACTION_BITS = FLT_MANT_DIG - 1 };

/* Four floats in units of their last decimal place. */
struct units {
    __m128i high, low; /* split before the last four digits */
    unsigned inexact;  /* a bit for each that was rounded */
};

/* Eight floats as sixteen digits each, with zeros in front. */
struct decimals {
    __m128i digits[LANES];
    uint32_t places[LANES];
    unsigned negative, declined; /* a bit for each */
};

/* Whole numbers over a power of ten, rounded down. The half outweighs the reciprocal's error. */
AVX2 PG_INLINE __m256d quotient(__m256d whole, double divisor)
{
    return _mm256_floor_pd((whole + 0.5) * (1 / divisor));
}

AVX2 PG_INLINE __m256d widen(__m256 floats, bool upper)
{
    return _mm256_cvtps_pd(upper ? _mm256_extractf128_ps(floats, 1)
                                 : _mm256_castps256_ps128(floats));
}

AVX2 PG_INLINE struct units shorten(__m256d magnitude, __m256d gap, __m256d power)
{
    const __m256d value = magnitude * power, half_gap = gap * power * 0.5;
    const __m256d tens = quotient(_mm256_floor_pd(value + half_gap), 10) * 10;
    const __m256d nearest = _mm256_round_pd(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    const __m256d units =
        _mm256_blendv_pd(nearest, tens, _mm256_cmp_pd(tens, value - half_gap, _CMP_GT_OQ));
    const __m256d high = quotient(units, 10000);
    return (struct units){_mm256_cvttpd_epi32(high), _mm256_cvttpd_epi32(units - high * 10000),
                          (unsigned)_mm256_movemask_pd(_mm256_cmp_pd(tens, value, _CMP_NEQ_UQ))};
}

/* Each 16-bit number below 100 as two digits. */
AVX2 PG_INLINE __m256i spread(__m256i pairs)
{
    const __m256i tens = _mm256_mulhi_epu16(pairs, _mm256_set1_epi16(6554));
    const __m256i ones = _mm256_sub_epi16(pairs, _mm256_mullo_epi16(tens, _mm256_set1_epi16(10)));
    return tens | _mm256_slli_epi16(ones, 8);
}

/* The units are below 10 * 2^24, so a ninth digit is a 1. */
AVX2 PG_INLINE void store_digits(__m256i high, __m256i low, __m128i to[LANES])
{
    const __m256i has_ninth = _mm256_cmpgt_epi32(high, _mm256_set1_epi32(9999));
    const __m256i ninth = has_ninth & _mm256_set1_epi32(1 << 24), zero = _mm256_setzero_si256();
    const __m256i fours =
        _mm256_sub_epi32(high, has_ninth & _mm256_set1_epi32(10000)) | _mm256_slli_epi32(low, 16);
    const __m256i hundreds =
        _mm256_srli_epi16(_mm256_mulhi_epu16(fours, _mm256_set1_epi16(5243)), 3);
    const __m256i rest =
        _mm256_sub_epi16(fours, _mm256_mullo_epi16(hundreds, _mm256_set1_epi16(100)));
    const __m256i fronts[] = {_mm256_unpacklo_epi32(zero, ninth),
                              _mm256_unpackhi_epi32(zero, ninth)};
    const __m256i backs[] = {spread(_mm256_unpacklo_epi16(hundreds, rest)),
                             spread(_mm256_unpackhi_epi16(hundreds, rest))};
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        _mm256_storeu2_m128i(&to[2 * i + 4], &to[2 * i],
                             _mm256_unpacklo_epi64(fronts[i], backs[i]));
        _mm256_storeu2_m128i(&to[2 * i + 5], &to[2 * i + 1],
                             _mm256_unpackhi_epi64(fronts[i], backs[i]));
    }
}

AVX2 PG_INLINE void find_digits(__m256 floats, struct decimals *to)
{
    const __m256 one = _mm256_set1_ps(1), any = _mm256_andnot_ps(_mm256_set1_ps(-0.0F), floats);
    const __m256 in_range = _mm256_and_ps(_mm256_cmp_ps(any, _mm256_set1_ps(1e-4F), _CMP_GE_OQ),
                                          _mm256_cmp_ps(any, _mm256_set1_ps(0x1p23F), _CMP_LT_OQ));
    const __m256 magnitude = _mm256_and_ps(any, in_range); /* the others pass for zero */
    const __m256 binade =
        _mm256_and_ps(_mm256_blendv_ps(one, any, in_range), _mm256_set1_ps(INFINITY));
    const __m256i halvings =
        _mm256_sub_epi32(_mm256_set1_epi32(FLT_MAX_EXP - 1 + FRACTION_BITS),
                         _mm256_srli_epi32(_mm256_castps_si256(binade), FRACTION_BITS));
    const __m256i places = _mm256_add_epi32(
        _mm256_srli_epi32(_mm256_mullo_epi16(halvings, _mm256_set1_epi32(1233)), 12),
        _mm256_set1_epi32(1));

    /* A float cannot hold the larger powers, so each comes as two factors. */
    const __m256 powers = _mm256_setr_ps(1, 1e1F, 1e2F, 1e3F, 1e4F, 1e5F, 1e6F, 1e7F);
    const __m256i half = _mm256_srli_epi32(places, 1);
    const __m256 a = _mm256_permutevar8x32_ps(powers, half);
    const __m256 b = _mm256_permutevar8x32_ps(powers, _mm256_sub_epi32(places, half));
    const __m256 gap = binade * FLT_EPSILON;
    const struct units lower =
        shorten(widen(magnitude, false), widen(gap, false), widen(a, false) * widen(b, false));
    const struct units upper =
        shorten(widen(magnitude, true), widen(gap, true), widen(a, true) * widen(b, true));
    store_digits(_mm256_set_m128i(upper.high, lower.high), _mm256_set_m128i(upper.low, lower.low),
                 to->digits);
    _mm256_storeu_si256((__m256i *)to->places, places);

    /* The neighbours of a power of two are unevenly far, which matters only if it is rounded. */
    const unsigned uneven = (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(any, binade, _CMP_EQ_OQ));
    to->negative = (unsigned)_mm256_movemask_ps(floats);
    to->declined = (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(any, magnitude, _CMP_NEQ_UQ)) |
                   (uneven & (lower.inexact | upper.inexact << 4));
}

AVX2 PG_INLINE __m128i load(const void *from)
{
    return _mm_loadu_si128(from);
}

/* One shuffle drops the zeros in front and leaves room for the point. */
AVX2 PG_INLINE void put_decimal(__m128i digits, unsigned places, bool negative,
                                struct pg_number_text *to)
{
    enum { SIZE = sizeof digits };
    static const int8_t sources[2 * SIZE] = {0, 1,  2,  3,  4,  5,  6,  7, 8,
                                             9, 10, 11, 12, 13, 14, 15, 16};
    static const int8_t moves[2 * SIZE] = {
        [SIZE] = INT8_MIN, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    static const char characters[] = "0000000000000000.000000000000000";

    const unsigned point = SIZE - places;
    const unsigned shown =
        (unsigned)_mm_movemask_epi8(_mm_cmpgt_epi8(digits, _mm_setzero_si128())) |
        0x8000U >> places;
    const unsigned first = (unsigned)__builtin_ctz(shown),
                   end = 32 - (unsigned)__builtin_clz(shown);
    const __m128i order = _mm_add_epi8(load(sources + first), load(moves + places + first));
    to->text[0] = '-';
    _mm_storeu_si128((__m128i *)(to->text + negative),
                     _mm_shuffle_epi8(digits, order) | load(characters + places + first));
    to->size = negative + end - first + (end > point);
}

AVX2 PG_INLINE __m256 gather(const char *from, size_t step)
{
    if (step == sizeof(float))
        return _mm256_loadu_ps((const void *)from);
    float lanes[LANES];
#pragma GCC unroll 8
    for (size_t i = 0; i < LANES; i++)
        memcpy(&lanes[i], from + i * step, sizeof(float));
    return _mm256_setr_ps(lanes[0], lanes[1], lanes[2], lanes[3], lanes[4], lanes[5], lanes[6],
                          lanes[7]);
}

AVX2 PG_INLINE void put_eight(const struct decimals *decimals, const char *from, size_t from_step,
                              struct pg_number_text *to, size_t to_step)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < LANES; i++)
        put_decimal(decimals->digits[i], decimals->places[i], decimals->negative >> i & 1,
                    &to[i * to_step]);
    for (unsigned rest = decimals->declined; rest; rest &= rest - 1) {
        const size_t i = (size_t)__builtin_ctz(rest);
        to[i * to_step].size =
            pg_number_format(PG_FLOAT, from + i * from_step, to[i * to_step].text);
    }
}

/* Returns how many it did. Finding the digits is one long chain of steps, so it is done for several
 * groups at once, which the processor can overlap. */
AVX2 static size_t batch_avx2(const char *from, size_t from_step, size_t count,
                              struct pg_number_text *to, size_t to_step)
{
    enum { GROUPS = 8 };
    struct decimals decimals[GROUPS];
    size_t done = 0;
    while (count - done >= LANES) {
        const size_t left = (count - done) / LANES, groups = left < GROUPS ? left : GROUPS;
        for (size_t i = 0; i < groups; i++)
            find_digits(gather(from + (done + i * LANES) * from_step, from_step), &decimals[i]);
        for (size_t i = 0; i < groups; i++, done += LANES)
            put_eight(&decimals[i], from + done * from_step, from_step, to + done * to_step,
                      to_step);
    }
    return done;
}
#endif

void pg_number_batch(enum pg_type type, const void *from, size_t from_step, size_t count,
                     struct pg_number_text *to, size_t to_step)
{
    size_t done = 0;
#ifdef __x86_64__
    if (type == PG_FLOAT && pg_scan_best() == PG_SCAN_AVX2)
        done = batch_avx2(from, from_step, count, to, to_step);
#endif
    for (; done < count; done++)
        to[done * to_step].size =
            pg_number_format(type, (const char *)from + done * from_step, to[done * to_step].text);
}
