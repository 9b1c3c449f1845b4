/* The product on a processor. A work-item takes a strip of columns, `vectors` * 16 wide, through
 * TILE_ROWS rows. It copies b's part of the strip, `depth` rows at a time, to a dense panel that
 * stays in cache whatever b's width is, and passes the panel over a few rows of a at once, whose
 * sums stay in registers. Wide blocks need 32 vector registers, and the narrow one suits 16. */
#pragma peergrid tune cpu local = 1, 1 tile = 32, 128 vectors = 2 depth = 256
#pragma peergrid tune cpu local = 1, 1 tile = 32, 128 vectors = 2 depth = 128
#pragma peergrid tune cpu local = 1, 1 tile = 64, 128 vectors = 4 depth = 256
#pragma peergrid tune cpu local = 1, 1 tile = 64, 128 vectors = 4 depth = 96
#pragma peergrid tune cpu local = 1, 1 tile = 16, 128 vectors = 1 depth = 256

enum { TILE_ROWS = 128, VECTORS_MAX = 4, DEPTH_MAX = 256, BLOCK_ROWS_MAX = 8 };

struct strip {
    global const float *a, *b; /* at the first row of the tile; at the top of b */
    long inner, width, column;
    int rows;
};

INLINE void pack(const struct strip *strip, long first, int depth, int vectors, floats *panel)
{
    for (int k = 0; k < depth; k++) {
        global const float *row = strip->b + (first + k) * strip->width;
#pragma unroll
        for (int v = 0; v < vectors; v++)
            panel[k * vectors + v] = load_lanes(row, strip->column + v * LANES, strip->width);
    }
}

/* Rows beyond the last repeat it, and are never stored. */
INLINE void add_block(const struct strip *strip, long first, int depth, const floats *panel,
                      int top, int rows, int vectors, floats *sums)
{
    global const float *a[BLOCK_ROWS_MAX];
    floats block[BLOCK_ROWS_MAX][VECTORS_MAX];
#pragma unroll
    for (int r = 0; r < rows; r++) {
        a[r] = strip->a + min(top + r, strip->rows - 1) * strip->inner + first;
#pragma unroll
        for (int v = 0; v < vectors; v++)
            block[r][v] = first ? sums[(top + r) * vectors + v] : 0;
    }
    for (int k = 0; k < depth; k++)
#pragma unroll
        for (int r = 0; r < rows; r++)
#pragma unroll
            for (int v = 0; v < vectors; v++)
                block[r][v] += a[r][k] * panel[k * vectors + v];
#pragma unroll
    for (int r = 0; r < rows; r++)
#pragma unroll
        for (int v = 0; v < vectors; v++)
            sums[(top + r) * vectors + v] = block[r][v];
}

/* `rows` and `vectors` must be constants, so that the loops over them unroll. */
INLINE void add_strip(const struct strip *strip, int most, int rows, int vectors, floats *panel,
                      floats *sums)
{
    for (long first = 0; first < strip->inner; first += most) {
        const int depth = min((long)most, strip->inner - first);
        pack(strip, first, depth, vectors, panel);
        for (int top = 0; top < strip->rows; top += rows)
            add_block(strip, first, depth, panel, top, rows, vectors, sums);
    }
}

kernel void matmul(global const float *a, global const float *b, global float *c, long n, int inner,
                   int width, int vectors, int depth)
{
    const long top = get_global_id(1) * TILE_ROWS, column = get_global_id(0) * vectors * LANES;
    const struct strip strip = {a + top * inner, b,      inner,
                                width,           column, min(n - top, (long)TILE_ROWS)};
    floats panel[DEPTH_MAX * VECTORS_MAX], sums[TILE_ROWS * VECTORS_MAX];

    if (vectors == 4)
        add_strip(&strip, depth, 4, 4, panel, sums);
    else if (vectors == 2)
        add_strip(&strip, depth, 8, 2, panel, sums);
    else
        add_strip(&strip, depth, 4, 1, panel, sums);
    for (int r = 0; r < strip.rows; r++)
        for (int v = 0; v < vectors; v++)
            store_lanes(sums[r * vectors + v], c + (top + r) * width, column + v * LANES, width);
}
