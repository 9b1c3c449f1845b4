/* Smooth a signal with the weights 1 4 6 4 1. Beyond either end, the end value repeats. */
constant float weights[5] = {1, 4, 6, 4, 1};

kernel void blur(global const float *level, global float *smooth, long n)
{
    long i = get_global_id(0);
    float sum = 0.0f;

    for (int step = -2; step <= 2; step++)
        sum += weights[step + 2] * level[clamp(i + step, 0L, n - 1)];
    smooth[i] = sum / 16;
}
