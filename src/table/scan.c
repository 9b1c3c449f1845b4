#include "table/scan.h"

#include "table/decimal.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { STEP = 64 };

/* A bit for each of STEP bytes, set where the byte is in the set. */
typedef uint64_t match_fn(const char *text, const char set[4]);

/* Four at a time whether or not there are so many, which keeps the branch predictable. */
PG_INLINE uint32_t *list_bits(uint64_t bits, uint32_t base, uint32_t *to)
{
    uint32_t *const end = to + __builtin_popcountll(bits);
    do {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            *to++ = base + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
            bits &= bits - 1;
        }
    } while (bits);
    return end;
}

PG_INLINE size_t scan_with(match_fn *match, const char *text, uint32_t size, const char set[4],
                           uint32_t *positions)
{
    const char own[4] = {set[0], set[1], set[2], set[3]}; /* so that stores cannot alias it */
    uint32_t *to = positions, at = 0;
    for (; size - at >= STEP; at += STEP)
        to = list_bits(match(text + at, own), at, to);
    to = list_bits(match(text + at, own) & ((UINT64_C(1) << (size - at)) - 1), at, to);
    return (size_t)(to - positions);
}

/* The compiler's own vectors, which become NEON on aarch64. */
PG_INLINE uint64_t match_portable(const char *text, const char set[4])
{
    typedef char sixteen __attribute__((vector_size(16)));
    uint64_t bits = 0;
    for (int i = 0; i < STEP; i += 16) {
        sixteen bytes;
        memcpy(&bytes, text + i, sizeof bytes);
        bytes = (sixteen)((bytes == set[0]) | (bytes == set[1]) | (bytes == set[2]) |
                          (bytes == set[3]));
        uint64_t halves[2];
        memcpy(halves, &bytes, sizeof halves);
        /* Keep bit n of byte n; the product adds up all the bytes in the top one. */
        for (int half = 0; half < 2; half++)
            bits |= ((halves[half] & UINT64_C(0x8040201008040201)) * PG_EACH_BYTE(1) >> 56)
                    << (i + 8 * half);
    }
    return bits;
}

#ifdef __x86_64__

#define AVX2 __attribute__((target("avx2,bmi,popcnt")))

PG_INLINE uint64_t match_sse2(const char *text, const char set[4])
{
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (int i = 0; i < STEP; i += 16) {
        const __m128i bytes = _mm_loadu_si128((const __m128i *)(text + i));
        __m128i found = _mm_setzero_si128();
#pragma GCC unroll 4
        for (int j = 0; j < 4; j++)
            found = _mm_or_si128(found, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(set[j])));
        bits |= (uint64_t)_mm_movemask_epi8(found) << i;
    }
    return bits;
}

AVX2 PG_INLINE uint64_t match_avx2(const char *text, const char set[4])
{
    uint64_t bits = 0;
#pragma GCC unroll 2
    for (int i = 0; i < STEP; i += 32) {
        const __m256i bytes = _mm256_loadu_si256((const __m256i *)(text + i));
        __m256i found = _mm256_setzero_si256();
#pragma GCC unroll 4
        for (int j = 0; j < 4; j++)
            found = _mm256_or_si256(found, _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(set[j])));
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(found) << i;
    }
    return bits;
}

AVX2 static size_t scan_avx2(const char *text, uint32_t size, const char set[4],
                             uint32_t *positions)
{
    return scan_with(match_avx2, text, size, set, positions);
}

#endif

enum pg_scan_level pg_scan_best(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") ? PG_SCAN_AVX2
                                                                           : PG_SCAN_SSE2;
#else
    return PG_SCAN_PORTABLE;
#endif
}

size_t pg_scan(enum pg_scan_level level, const char *text, uint32_t size, const char set[4],
               uint32_t *positions)
{
    switch (level) {
#ifdef __x86_64__
    case PG_SCAN_AVX2:
        return scan_avx2(text, size, set, positions);
    case PG_SCAN_SSE2:
        return scan_with(match_sse2, text, size, set, positions);
#endif
    default:
        return scan_with(match_portable, text, size, set, positions);
    }
}
