/* The product on a GPU. A group copies DEPTH columns of a and rows of b to local memory at a time.
 * Each work-item keeps `quads` by `quads` blocks of 4 by 4 sums in registers. Its blocks lie a
 * group apart, so that neighbours read neighbouring vectors. */
#pragma peergrid tune gpu local = 16, 16 tile = 128, 128 quads = 2
#pragma peergrid tune gpu local = 16, 8 tile = 128, 64 quads = 2
#pragma peergrid tune gpu local = 8, 8 tile = 64, 64 quads = 2
#pragma peergrid tune gpu local = 16, 16 tile = 64, 64 quads = 1
#pragma peergrid tune gpu local = 8, 8 tile = 32, 32 quads = 1

/* A slab's rows have a vector to spare, which spreads a's transposed stores over the banks. */
enum { DEPTH = 16, QUADS_MAX = 2, PITCH = 128 / 4 + 1 };

/* Cells beyond the matrix are zeros. Cell (row, column) goes to `row * down + column * across`. */
INLINE void stage(global const float *matrix, long height, long width, long top, long left,
                  int rows, int columns, local float4 *slab, int down, int across)
{
    for (int r = get_local_id(1); r < rows; r += get_local_size(1))
        for (int c = get_local_id(0); c < columns; c += get_local_size(0))
            ((local float *)slab)[r * down + c * across] =
                top + r < height && left + c < width ? matrix[(top + r) * width + left + c] : 0;
}

/* `quads` must be a constant, so that the sums stay in registers. */
INLINE void add_slabs(local const float4 *a, local const float4 *b, int quads,
                      float4 sums[QUADS_MAX][QUADS_MAX][4])
{
#pragma unroll 4
    for (int k = 0; k < DEPTH; k++)
#pragma unroll
        for (int i = 0; i < quads; i++)
#pragma unroll
            for (int j = 0; j < quads; j++) {
                const float4 down = a[k * PITCH + i * (int)get_local_size(1)];
                const float4 across = b[k * PITCH + j * (int)get_local_size(0)];
                sums[i][j][0] += down.x * across;
                sums[i][j][1] += down.y * across;
                sums[i][j][2] += down.z * across;
                sums[i][j][3] += down.w * across;
            }
}

INLINE void store_quad(const float4 quad[4], global float *c, long n, long width, long top,
                       long left)
{
#pragma unroll
    for (int r = 0; r < 4; r++) {
        const float cells[4] = {quad[r].x, quad[r].y, quad[r].z, quad[r].w};
#pragma unroll
        for (int i = 0; i < 4; i++)
            if (top + r < n && left + i < width)
                c[(top + r) * width + left + i] = cells[i];
    }
}

kernel void matmul(global const float *a, global const float *b, global float *c, long n, int inner,
                   int width, int quads)
{
    local float4 a_slab[DEPTH * PITCH], b_slab[DEPTH * PITCH];
    const int x = get_local_id(0), y = get_local_id(1);
    const int columns = 4 * quads * get_local_size(0), rows = 4 * quads * get_local_size(1);
    const long left = get_group_id(0) * columns, top = get_group_id(1) * rows;
    float4 sums[QUADS_MAX][QUADS_MAX][4] = {{{0}}};

    for (int first = 0; first < inner; first += DEPTH) {
        stage(a, n, inner, top, first, rows, DEPTH, a_slab, 1, 4 * PITCH);
        stage(b, inner, width, first, left, DEPTH, columns, b_slab, 4 * PITCH, 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (quads == 2)
            add_slabs(a_slab + y, b_slab + x, 2, sums);
        else
            add_slabs(a_slab + y, b_slab + x, 1, sums);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int i = 0; i < QUADS_MAX; i++)
#pragma unroll
        for (int j = 0; j < QUADS_MAX; j++)
            if (i < quads && j < quads)
                store_quad(sums[i][j], c, n, width, top + 4 * (y + i * get_local_size(1)),
                           left + 4 * (x + j * get_local_size(0)));
}
