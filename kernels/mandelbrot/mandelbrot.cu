// Escape times of z -> z * z + c. The iteration is chaotic, so it uses only what every device
// rounds alike: sums and products, which job.xml keeps from being fused.
#pragma peergrid tune local=32,8
#pragma peergrid tune local=16,8
#pragma peergrid tune local=8,8

__device__ int escape_time(float cx, float cy, int limit)
{
    float x = 0, y = 0;
    for (int steps = 0; steps < limit; steps++) {
        const float xx = x * x, yy = y * y;
        if (!(xx + yy <= 4))
            return steps;
        y = (x + x) * y + cy;
        x = xx - yy + cx;
    }
    return limit;
}

__global__ void mandelbrot(int *iterations, long n, int width, int height, float x, float y,
                           float span, int limit)
{
    const int column = blockIdx.x * blockDim.x + threadIdx.x;
    const long row = (long)blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= width || row >= n)
        return;
    const float pixel = span * ((float)((1L << 62) / width) / (1L << 62));
    const float cx = x + (column - (width - 1) * 0.5f) * pixel;
    const float cy = y - (row - (height - 1) * 0.5f) * pixel;
    iterations[row * width + column] = escape_time(cx, cy, limit);
}
