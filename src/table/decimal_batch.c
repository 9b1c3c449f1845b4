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

/* `words` have their last character in their last byte and zeros before their first. */
AVX2 PG_INLINE __m256d convert(__m256i words, char mark)
{
    const __m256i zero = _mm256_setzero_si256(), ones = _mm256_set1_epi64x(-1);
    const __m256i marks = _mm256_cmpeq_epi8(words, _mm256_set1_epi8((char)(mark ^ '0')));
    const __m256i unit = _mm256_and_si256(marks, _mm256_set1_epi8(1));
    const __m256i before = _mm256_add_epi64(unit, ones);
    const __m256i moved =
        _mm256_andnot_si256(_mm256_cmpeq_epi64(unit, zero), _mm256_or_si256(before, marks));
    const __m256i digits = _mm256_blendv_epi8(words, _mm256_slli_epi64(words, 8), moved);

    /* Read as digits, a 1 in the mark's place is the power of ten to divide by. */
    const __m256d whole = _mm256_cvtepi32_pd(join(digits));
    const __m256d power = _mm256_cvtepi32_pd(_mm_max_epi32(join(unit), _mm_set1_epi32(1)));

    const __m256i no_digit = _mm256_subs_epu8(digits, _mm256_set1_epi8(9));
    const __m256i bad_mark =
        _mm256_or_si256(_mm256_and_si256(unit, before), _mm256_srli_epi64(unit, 56));
    const __m256i good = _mm256_cmpeq_epi64(_mm256_or_si256(no_digit, bad_mark), zero);
    const __m256d declined = _mm256_or_pd(_mm256_castsi256_pd(_mm256_xor_si256(good, ones)),
                                          _mm256_cmp_pd(whole, _mm256_set1_pd(0x1p24), _CMP_GE_OQ));
    return _mm256_or_pd(_mm256_div_pd(whole, power), declined); /* all ones is a NaN */
}

AVX2 static size_t batch_avx2(const char *text, const uint32_t *bounds, const uint32_t *rows,
                              size_t count, char mark, double *values)
{
    size_t done = 0;
    for (; count - done >= 4; done += 4) {
        long long words[4], sizes[4], signs[4];
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            const uint32_t *bound = bounds + rows[done + i];
            const char *start = text + (uint32_t)(bound[0] + 1);
            signs[i] = *start == '-';
            memcpy(&words[i], start + signs[i], sizeof words[i]);
            sizes[i] = text + bound[1] - start;
        }
        const __m256i sign = _mm256_setr_epi64x(signs[0], signs[1], signs[2], signs[3]);
        const __m256i size =
            _mm256_sub_epi64(_mm256_setr_epi64x(sizes[0], sizes[1], sizes[2], sizes[3]), sign);
        const __m256i spare = _mm256_sub_epi64(_mm256_set1_epi64x(8), size);
        const __m256i wrong_size = _mm256_cmpgt_epi64(_mm256_srli_epi64(spare, 3),
                                                      _mm256_setzero_si256()); /* not 1 to 8 */
        const __m256i word = _mm256_xor_si256(
            _mm256_setr_epi64x(words[0], words[1], words[2], words[3]), _mm256_set1_epi8('0'));
        const __m256d value = convert(_mm256_sllv_epi64(word, _mm256_slli_epi64(spare, 3)), mark);
        const __m256i flags = _mm256_or_si256(wrong_size, _mm256_slli_epi64(sign, 63));
        _mm256_storeu_pd(values + done, _mm256_or_pd(value, _mm256_castsi256_pd(flags)));
    }
    return done;
}
#endif

size_t pg_decimal_batch(const char *text, const uint32_t *bounds, const uint32_t *rows,
                        size_t count, char mark, double *values)
{
#ifdef __x86_64__
    if (count >= 4 && pg_scan_best() == PG_SCAN_AVX2)
        return batch_avx2(text, bounds, rows, count, mark, values);
#else
    (void)text, (void)bounds, (void)rows, (void)count, (void)mark, (void)values;
#endif
    return 0;
}
