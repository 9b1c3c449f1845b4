// The correlation of a grid with a matrix of weights, whose middle is the cell at half its rows
// and half its columns, rounded down. A block's cells are read again from the cache.
#pragma peergrid tune local=32,8
#pragma peergrid tune local=16,8
#pragma peergrid tune local=8,8

__global__ void stencil(const float *__restrict__ grid, const float *__restrict__ weights,
                        float *__restrict__ sums, long n, int width, int weight_rows,
                        int weight_columns)
{
    const int column = blockIdx.x * blockDim.x + threadIdx.x;
    const long row = (long)blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= width || row >= n)
        return;
    float sum = 0;
    for (int r = 0; r < weight_rows; r++) {
        const float *cells = grid + min(max(row + r - weight_rows / 2, 0L), n - 1) * width;
        for (int c = 0; c < weight_columns; c++)
            sum += *weights++ * cells[min(max(column + c - weight_columns / 2, 0), width - 1)];
    }
    sums[row * width + column] = sum;
}
