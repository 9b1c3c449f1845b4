/* The method of pg_decimal_scan_short(), with a cell in each 64-bit lane and no branch. */
#include "table/decimal_batch.h"

#include "table/decimal.h"
#include "table/scan.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

/* Eight digits in each lane, as four 32-bit numbers. */
AVX2 PG_INLINE __m128i join(__m256i digits)
{
    const __m256i pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
    const __m256i fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
    const __m128i packed =
        _mm_packus_epi32(_mm256_castsi256_si128(fours), _mm256_extracti128_si256(fours, 1));
    return _mm_madd_epi16(packed, _mm_set1_epi32(1 << 16 | 10000));
}

AVX2 PG_INLINE __m256i lanes_of(long long value)
{
    return _mm256_set1_epi64x(value);
}

/* Four cells. A word has its last character in its last byte and zeros before its first. */
struct quad {
    __m256i words;
    __m256i negative, wrong_size; /* all ones or none */
};

AVX2 PG_INLINE struct quad load(const struct pg_decimal_cells *cells, size_t first)
{
    __m128i starts[4], bounds[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        const uint32_t *bound = cells->bounds + cells->rows[first + i];
        starts[i] = _mm_loadu_si128((const __m128i *)(cells->text + (uint32_t)(bound[0] + 1)));
        bounds[i] = _mm_loadu_si64(bound);
    }
    const __m256i even = _mm256_set_m128i(starts[2], starts[0]);
    const __m256i odd = _mm256_set_m128i(starts[3], starts[1]);
    const __m256i front = _mm256_unpacklo_epi64(even, odd), back = _mm256_unpackhi_epi64(even, odd);
    const __m256i negative = _mm256_cmpeq_epi64(front & lanes_of(0xff), lanes_of('-'));
    const __m256i unsigned_word = _mm256_blendv_epi8(
        front, _mm256_srli_epi64(front, 8) | _mm256_slli_epi64(back, 56), negative);

    /* The bounds are one further apart than the cell is long. */
    const __m256i pairs = _mm256_set_m128i(_mm_unpacklo_epi64(bounds[2], bounds[3]),
                                           _mm_unpacklo_epi64(bounds[0], bounds[1]));
    const __m256i apart =
        _mm256_srli_epi64(_mm256_sub_epi32(pairs, _mm256_slli_epi64(pairs, 32)), 32);
    const __m256i spare = lanes_of(8 + 1) - apart - negative;
    return (struct quad){
        .words =
            _mm256_sllv_epi64(unsigned_word ^ _mm256_set1_epi8('0'), _mm256_slli_epi64(spare, 3)),
        .negative = negative,
        .wrong_size = _mm256_cmpgt_epi64(_mm256_srli_epi64(spare, 3), _mm256_setzero_si256())};
}

/* NaN for a cell that is declined. */
AVX2 PG_INLINE __m256d convert(struct quad quad, char mark)
{
    const __m256i zero = _mm256_setzero_si256(), ones = lanes_of(-1), words = quad.words;
    const __m256i marks =
        mark == '0' ? zero : _mm256_cmpeq_epi8(words, _mm256_set1_epi8((char)(mark ^ '0')));
    const __m256i unit = marks & _mm256_set1_epi8(1);
    const __m256i before = _mm256_add_epi64(unit, ones);
    const __m256i moved = _mm256_andnot_si256(_mm256_cmpeq_epi64(unit, zero), before | marks);
    const __m256i digits = _mm256_blendv_epi8(words, _mm256_slli_epi64(words, 8), moved);

    /* Read as digits, a 1 in the mark's place is the power of ten to divide by. */
    const __m256d whole = _mm256_cvtepi32_pd(join(digits));
    const __m256d power = _mm256_cvtepi32_pd(_mm_max_epi32(join(unit), _mm_set1_epi32(1)));

    const __m256i no_digit = _mm256_subs_epu8(digits, _mm256_set1_epi8(9));
    const __m256i bad_mark = (unit & before) | _mm256_srli_epi64(unit, 56);
    const __m256i good = _mm256_cmpeq_epi64(no_digit | bad_mark | quad.wrong_size, zero);
    const __m256d too_large = _mm256_cmp_pd(whole, _mm256_set1_pd(0x1p24), _CMP_GE_OQ);
    const __m256i flags = ~good | _mm256_slli_epi64(quad.negative, 63); /* all ones is a NaN */
    return _mm256_or_pd(whole / power, _mm256_or_pd(too_large, _mm256_castsi256_pd(flags)));
}

PG_INLINE void scatter(const void *four, size_t size, char *to, size_t stride)
{
    if (stride == size) {
        memcpy(to, four, 4 * size);
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        memcpy(to + i * stride, (const char *)four + i * size, size);
}

/* Returns a bit for each cell that was converted. */
AVX2 PG_INLINE uint64_t convert_as(struct pg_decimal_cells cells, enum pg_type type, char *to,
                                   size_t stride)
{
    uint64_t converted = 0;
    for (size_t i = 0; cells.count - i >= 4; i += 4, to += 4 * stride) {
        __m256d values = convert(load(&cells, i), (char)(type == PG_INT ? '0' : cells.mark));
        if (type == PG_FLOAT) {
            const __m128 floats = _mm256_cvtpd_ps(values);
            scatter(&floats, sizeof(float), to, stride);
            values = _mm256_cvtps_pd(floats);
        } else if (type == PG_INT) {
            const __m128i integers = _mm256_cvttpd_epi32(values);
            scatter(&integers, sizeof(int32_t), to, stride);
        } else {
            scatter(&values, sizeof(double), to, stride);
        }
        const __m256d good =
            _mm256_and_pd(_mm256_cmp_pd(values, values, _CMP_ORD_Q),
                          _mm256_cmp_pd(values, _mm256_set1_pd(cells.missing), _CMP_NEQ_UQ));
        converted |= (uint64_t)_mm256_movemask_pd(good) << i;
    }
    return converted;
}

AVX2 static uint64_t batch_avx2(const struct pg_decimal_cells *cells, enum pg_type type, char *to,
                                size_t stride)
{
    if (type == PG_FLOAT)
        return convert_as(*cells, PG_FLOAT, to, stride);
    if (type == PG_DOUBLE)
        return convert_as(*cells, PG_DOUBLE, to, stride);
    return type == PG_INT ? convert_as(*cells, PG_INT, to, stride) : 0;
}
#endif

uint64_t pg_decimal_batch(const struct pg_decimal_cells *cells, enum pg_type type, char *to,
                          size_t stride)
{
    const uint64_t all = UINT64_MAX >> (PG_DECIMAL_BATCH_MAX - cells->count);
#ifdef __x86_64__
    if (cells->count >= 4 && pg_scan_best() == PG_SCAN_AVX2)
        return all & ~batch_avx2(cells, type, to, stride);
#else
    (void)type, (void)to, (void)stride;
#endif
    return all;
}
