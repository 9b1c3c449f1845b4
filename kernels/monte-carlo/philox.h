/* Philox4x32-10, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3"
 * (2011). It has no state: the same counter and key give the same bits, on whichever peer.
 *
 * For OpenCL and CUDA alike. Define INLINE, the type `uints` and high_product() first. */
#ifndef PHILOX_H
#define PHILOX_H

/* Turns a counter into four random words. */
INLINE void philox(uints words[4], unsigned long key)
{
    const uints first_factor = 0xD2511F53U, second_factor = 0xCD9E8D57U;
    unsigned low_key = key, high_key = key >> 32;
#pragma unroll
    for (int i = 0; i < 10; i++) {
        const uints first = words[0], third = words[2];
        words[0] = high_product(third, second_factor) ^ words[1] ^ low_key;
        words[1] = third * second_factor;
        words[2] = high_product(first, first_factor) ^ words[3] ^ high_key;
        words[3] = first * first_factor;
        low_key += 0x9E3779B9U;
        high_key += 0xBB67AE85U;
    }
}

#endif
