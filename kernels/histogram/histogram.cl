/* Counts of values in equal bins. A group counts its `share` of the values in local memory, so the
 * groups contend only once for each bin. With more bins than fit there, contention is rare anyway. */
#include "../lanes.h"

#pragma OPENCL FP_CONTRACT OFF

#pragma peergrid tune cpu local=1 tile=4096 share=4096
#pragma peergrid tune cpu local=1 tile=1024 share=1024
#pragma peergrid tune gpu local=256 tile=4096 share=4096
#pragma peergrid tune gpu local=256 tile=1024 share=1024
#pragma peergrid tune gpu local=64 tile=1024 share=1024

enum { LOCAL_BINS = 4096 };

#if PEERGRID_GPU
#define count_in_group atomic_inc
#else
#define count_in_group(bin) ++*(bin)
#endif

/* Devices round a quotient differently, so it is only a guess, which products then settle. */
INLINE int bin_of(float value, float low, float high, int bins)
{
    const float range = high - low, scaled = (value - low) * bins;
    int bin = fmin(scaled / range, (float)bins);
    while (bin > 0 && scaled < bin * range)
        bin--;
    while (bin < bins && scaled >= (bin + 1) * range)
        bin++;
    return min(bin, bins - 1);
}

kernel void histogram(global const float *value, global uint *count, long n, int bins, float low,
                      float high, int share)
{
    local uint own[LOCAL_BINS];
    const int own_bins = bins <= LOCAL_BINS ? bins : 0;
    const long first = get_group_id(0) * share, end = min(first + share, n);

    for (int bin = get_local_id(0); bin < own_bins; bin += get_local_size(0))
        own[bin] = 0;
    wait_for_group();
    for (long i = first + get_local_id(0); i < end; i += get_local_size(0)) {
        if (!(value[i] >= low && value[i] <= high))
            continue;
        const int bin = bin_of(value[i], low, high, bins);
        if (own_bins)
            count_in_group(&own[bin]);
        else
            atomic_inc(&count[bin]);
    }
    wait_for_group();
    for (int bin = get_local_id(0); bin < own_bins; bin += get_local_size(0))
        if (own[bin])
            atomic_add(&count[bin], own[bin]);
}
