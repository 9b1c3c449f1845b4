// Calls on the mean of `steps` prices under geometric Brownian motion. A block prices one option.
// Its paths are dealt to STREAMS sums, so they are added in one order whatever the block's size.
#include <math.h>

#define INLINE __device__ __forceinline__
#define high_product __umulhi
typedef unsigned uints;
#include "philox.h"

#pragma peergrid tune local=256 tile=1
#pragma peergrid tune local=128 tile=1
#pragma peergrid tune local=64 tile=1

constexpr int STREAMS = 256;

struct Walk {
    unsigned long seed;
    unsigned row, steps;
    float drift, spread; // of the price's logarithm, in one step
};

// Between 0 and 1, and never either.
INLINE float uniform_from(unsigned bits)
{
    return ((bits >> 9) + 0.5f) / (1 << 23);
}

// By Box and Muller's method.
INLINE void draw_normals(Walk walk, unsigned path, unsigned draw, float normals[4])
{
    unsigned words[4] = {path, draw, walk.row, 0};
    philox(words, walk.seed);
#pragma unroll
    for (int i = 0; i < 4; i += 2) {
        const float radius = sqrtf(-2 * logf(uniform_from(words[i])));
        float sine, cosine;
        sincospif(2 * uniform_from(words[i + 1]) - 1, &sine, &cosine);
        normals[i] = radius * cosine;
        normals[i + 1] = radius * sine;
    }
}

// The mean price along a path, over the first price.
INLINE float mean_growth(Walk walk, unsigned path)
{
    float logarithm = 0, sum = 0, normals[4];
    for (unsigned long done = 0; done < walk.steps; done += 4) {
        draw_normals(walk, path, done / 4, normals);
#pragma unroll
        for (int i = 0; i < 4; i++)
            if (done + i < walk.steps) {
                logarithm += walk.drift + walk.spread * normals[i];
                sum += expf(logarithm);
            }
    }
    return sum / walk.steps;
}

INLINE float payoff(Walk walk, unsigned path, float spot, float strike)
{
    const float gain = spot * mean_growth(walk, path) - strike;
    return gain < 0 ? 0 : gain;
}

__global__ void monte_carlo(const float *spot, const float *strike, const float *years,
                            const float *rate, const float *volatility, float *call, float *error,
                            unsigned paths, unsigned steps, unsigned long seed)
{
    __shared__ float sums[STREAMS], squares[STREAMS];
    const unsigned row = blockIdx.x;
    const float interval = years[row] / steps, spread = volatility[row] * sqrtf(interval);
    const Walk walk = {seed, row, steps, rate[row] * interval - spread * spread / 2, spread};

    // Payoffs are measured from one of their own, or a small variance would be lost in rounding.
    const float origin = payoff(walk, 0, spot[row], strike[row]);
    for (unsigned stream = threadIdx.x; stream < STREAMS; stream += blockDim.x) {
        float sum = 0, square = 0;
        for (unsigned long path = stream; path < paths; path += STREAMS) {
            const float gain = payoff(walk, path, spot[row], strike[row]) - origin;
            sum += gain;
            square += gain * gain;
        }
        sums[stream] = sum;
        squares[stream] = square;
    }
    __syncthreads();
    if (threadIdx.x != 0)
        return;

    float sum = 0, square = 0;
    for (int i = 0; i < STREAMS; i++) {
        sum += sums[i];
        square += squares[i];
    }
    const float discount = expf(-rate[row] * years[row]), mean = sum / paths;
    const float scatter = square - sum * mean;
    call[row] = discount * (origin + mean);
    error[row] = discount * sqrtf((scatter < 0 ? 0 : scatter) / (paths - 1.0f) / paths);
}
