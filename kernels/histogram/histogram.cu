// Counts of values in equal bins. A block counts its `share` of the values in shared memory, so the
// blocks contend only once for each bin. With more bins than fit there, contention is rare anyway.
#pragma peergrid tune local=256 tile=4096 share=4096
#pragma peergrid tune local=256 tile=1024 share=1024
#pragma peergrid tune local=64 tile=1024 share=1024

constexpr int SHARED_BINS = 4096;

// Devices round a quotient differently, so it is only a guess, which products then settle.
__device__ int bin_of(float value, float low, float high, int bins)
{
    const float range = high - low, scaled = (value - low) * bins;
    int bin = fminf(scaled / range, bins);
    while (bin > 0 && scaled < bin * range)
        bin--;
    while (bin < bins && scaled >= (bin + 1) * range)
        bin++;
    return min(bin, bins - 1);
}

__global__ void histogram(const float *__restrict__ value, unsigned *count, long n, int bins,
                          float low, float high, int share)
{
    __shared__ unsigned own[SHARED_BINS];
    const int own_bins = bins <= SHARED_BINS ? bins : 0;
    const long first = (long)blockIdx.x * share, end = min(first + share, n);

    for (int bin = threadIdx.x; bin < own_bins; bin += blockDim.x)
        own[bin] = 0;
    __syncthreads();
    for (long i = first + threadIdx.x; i < end; i += blockDim.x) {
        if (!(value[i] >= low && value[i] <= high))
            continue;
        const int bin = bin_of(value[i], low, high, bins);
        if (own_bins)
            atomicAdd(&own[bin], 1U);
        else
            atomicAdd(&count[bin], 1U);
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < own_bins; bin += blockDim.x)
        if (own[bin])
            atomicAdd(&count[bin], own[bin]);
}
