/* Escape times of z -> z * z + c. The iteration is chaotic, so it uses only what every device
 * rounds alike: sums and products, unfused. */
#include "../lanes.h"

#pragma OPENCL FP_CONTRACT OFF

#pragma peergrid tune cpu local=4,8 tile=64,8
#pragma peergrid tune cpu local=1,8 tile=16,8
#pragma peergrid tune gpu local=32,8
#pragma peergrid tune gpu local=16,8
#pragma peergrid tune gpu local=8,8

enum { STRIDE = 8 }; /* steps between two looks at whether every lane has escaped */

INLINE ints escape_times(floats cx, float cy, int limit)
{
    floats x = 0, y = 0;
    ints steps = 0, inside = x == 0;
    for (long done = 0; done < limit && in_any_lane(inside); done += STRIDE)
#pragma unroll
        for (int i = 0; i < STRIDE; i++) {
            const floats xx = x * x, yy = y * y;
            inside &= xx + yy <= 4;
            steps += inside & 1;
            y = (x + x) * y + cy;
            x = xx - yy + cx;
        }
    return min(steps, (ints)limit);
}

kernel void mandelbrot(global int *iterations, long n, int width, int height, float x, float y,
                       float span, int limit)
{
    const long column = get_global_id(0) * LANES, row = get_global_id(1);
    if (column >= width || row >= n)
        return;
    const float pixel = span * ((float)((1L << 62) / width) * 0x1p-62f);
    const floats cx = x + (to_floats((uint)column + LANE_NUMBERS) - (width - 1) * 0.5f) * pixel;
    const float cy = y - (row - (height - 1) * 0.5f) * pixel;

    const union lanes steps = {.all_ints = escape_times(cx, cy, limit)};
    for (int i = 0; i < LANES && column + i < width; i++)
        iterations[row * width + column + i] = steps.each_int[i];
}
