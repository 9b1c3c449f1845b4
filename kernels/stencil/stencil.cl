/* The correlation of a grid with a matrix of weights, whose middle is the cell at half its rows
 * and half its columns, rounded down. A tile's cells are read again from the cache. */
#include "../lanes.h"

#pragma peergrid tune cpu local=16,8 tile=256,8
#pragma peergrid tune cpu local=4,8 tile=64,8
#pragma peergrid tune gpu local=32,8
#pragma peergrid tune gpu local=16,8
#pragma peergrid tune gpu local=8,8

kernel void stencil(global const float *grid, global const float *weights, global float *sums,
                    long n, int width, int weight_rows, int weight_columns)
{
    const long column = get_global_id(0) * LANES, row = get_global_id(1);
    if (column >= width || row >= n)
        return;
    floats sum = 0;
    for (int r = 0; r < weight_rows; r++) {
        global const float *cells = grid + clamp(row + r - weight_rows / 2, 0L, n - 1) * width;
        for (int c = 0; c < weight_columns; c++)
            sum += *weights++ * load_lanes(cells, column + c - weight_columns / 2, width);
    }
    store_lanes(sum, sums + row * width, column, width);
}
