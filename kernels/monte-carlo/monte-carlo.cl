/* Calls on the mean of `steps` prices under geometric Brownian motion. A group prices one option.
 * Its paths are dealt to STREAMS sums, so they are added in one order whatever the group's size. */
#include "../lanes.h"
#include "philox.h"

#pragma peergrid tune cpu local=1 tile=1
#pragma peergrid tune gpu local=256 tile=1
#pragma peergrid tune gpu local=128 tile=1
#pragma peergrid tune gpu local=64 tile=1

enum { STREAMS = 256 };

struct walk {
    ulong row, seed;
    uint steps;
    float drift, spread; /* of the price's logarithm, in one step */
};

/* Between 0 and 1, and never either. */
INLINE floats uniform_from(uints bits)
{
    return (to_floats(bits >> 9) + 0.5f) * 0x1p-23f;
}

/* By Box and Muller's method. */
INLINE void draw_normals(struct walk walk, uints path, uint draw, floats normals[4])
{
    uints words[4] = {path, draw, (uint)walk.row, (uint)(walk.row >> 32)};
    philox(words, walk.seed);
#pragma unroll
    for (int i = 0; i < 4; i += 2) {
        const floats radius = sqrt(-2 * log(uniform_from(words[i])));
        const floats angle = 2 * M_PI_F * (uniform_from(words[i + 1]) - 0.5f);
        normals[i] = radius * cos(angle);
        normals[i + 1] = radius * sin(angle);
    }
}

/* The mean price along a path, over the first price. */
INLINE floats mean_growth(struct walk walk, uints path)
{
    floats logarithm = 0, sum = 0, normals[4];
    for (ulong done = 0; done < walk.steps; done += 4) {
        draw_normals(walk, path, done / 4, normals);
#pragma unroll
        for (int i = 0; i < 4; i++)
            if (done + i < walk.steps) {
                logarithm += walk.drift + walk.spread * normals[i];
                sum += exp(logarithm);
            }
    }
    return sum / (float)walk.steps;
}

INLINE floats payoff(struct walk walk, uints path, float spot, float strike)
{
    const floats gain = spot * mean_growth(walk, path) - strike;
    return gain < 0 ? 0 : gain;
}

kernel void monte_carlo(global const float *spot, global const float *strike,
                        global const float *years, global const float *rate,
                        global const float *volatility, global float *call, global float *error,
                        uint paths, uint steps, ulong seed)
{
    local union lanes sums[STREAMS / LANES], squares[STREAMS / LANES];
    const size_t row = get_group_id(0);
    const float interval = years[row] / steps, spread = volatility[row] * sqrt(interval);
    const struct walk walk = {row, seed, steps, rate[row] * interval - spread * spread / 2, spread};

    /* Payoffs are measured from one of their own, or a small variance would be lost in rounding. */
    const floats origin = payoff(walk, 0, spot[row], strike[row]);
    for (uint stream = get_local_id(0); stream < STREAMS / LANES; stream += get_local_size(0)) {
        floats sum = 0, square = 0;
        for (ulong first = stream * LANES; first < paths; first += STREAMS) {
            const uints path = (uint)first + LANE_NUMBERS;
            const floats gain = payoff(walk, path, spot[row], strike[row]) - origin;
            sum += path < paths ? gain : 0;
            square += path < paths ? gain * gain : 0;
        }
        sums[stream].all = sum;
        squares[stream].all = square;
    }
    wait_for_group();
    if (get_local_id(0) != 0)
        return;

    float sum = 0, square = 0;
    for (int i = 0; i < STREAMS; i++) {
        sum += sums[i / LANES].each[i % LANES];
        square += squares[i / LANES].each[i % LANES];
    }
    const float discount = exp(-rate[row] * years[row]), mean = sum / paths;
    const float scatter = square - sum * mean;
    call[row] = discount * ((union lanes){origin}.each[0] + mean);
    error[row] = discount * sqrt((scatter < 0 ? 0 : scatter) / (paths - 1.0f) / paths);
}
