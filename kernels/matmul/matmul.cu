// c = a * b, all row-major: a is n by inner, and b is inner by width.
//
// A block copies DEPTH columns of a and rows of b to shared memory at a time. Each thread keeps
// `quads` by `quads` squares of 4 by 4 sums in registers. Its squares lie a block apart, so that
// neighbours read neighbouring vectors.
#pragma peergrid tune local=16,16 tile=128,128 quads=2
#pragma peergrid tune local=16,8 tile=128,64 quads=2
#pragma peergrid tune local=8,8 tile=64,64 quads=2
#pragma peergrid tune local=16,16 tile=64,64 quads=1
#pragma peergrid tune local=8,8 tile=32,32 quads=1

// A slab's rows have a vector to spare, which spreads a's transposed stores over the banks.
constexpr int DEPTH = 16, QUADS_MAX = 2, PITCH = 128 + 4;

typedef float Sums[4 * QUADS_MAX][4 * QUADS_MAX];

// Cells beyond the matrix are zeros. Cell (row, column) goes to `row * down + column * across`.
__device__ __forceinline__ void stage(const float *__restrict__ matrix, long height, long width,
                                      long top, long left, int rows, int columns, float *slab,
                                      int down, int across)
{
    for (int r = threadIdx.y; r < rows; r += blockDim.y)
        for (int c = threadIdx.x; c < columns; c += blockDim.x)
            slab[r * down + c * across] =
                top + r < height && left + c < width ? matrix[(top + r) * width + left + c] : 0;
}

template <int QUADS>
__device__ __forceinline__ void read_quads(const float *row, int thread, int threads, float *cells)
{
#pragma unroll
    for (int i = 0; i < QUADS; i++) {
        const float4 quad = reinterpret_cast<const float4 *>(row)[thread + i * threads];
        cells[4 * i] = quad.x;
        cells[4 * i + 1] = quad.y;
        cells[4 * i + 2] = quad.z;
        cells[4 * i + 3] = quad.w;
    }
}

template <int QUADS>
__device__ __forceinline__ void add_slabs(const float *a, const float *b, Sums &sums)
{
#pragma unroll 4
    for (int k = 0; k < DEPTH; k++) {
        float down[4 * QUADS], across[4 * QUADS];
        read_quads<QUADS>(a + k * PITCH, threadIdx.y, blockDim.y, down);
        read_quads<QUADS>(b + k * PITCH, threadIdx.x, blockDim.x, across);
#pragma unroll
        for (int i = 0; i < 4 * QUADS; i++)
#pragma unroll
            for (int j = 0; j < 4 * QUADS; j++)
                sums[i][j] += down[i] * across[j];
    }
}

// Where a thread's sum number `i` lies along one side of the tile.
__device__ __forceinline__ int place(int i, int thread, int threads)
{
    return 4 * (thread + i / 4 * threads) + i % 4;
}

__global__ void __launch_bounds__(256, 2)
    matmul(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c, long n,
           int inner, int width, int quads)
{
    __shared__ __align__(16) float a_slab[DEPTH * PITCH], b_slab[DEPTH * PITCH];
    const int columns = 4 * quads * blockDim.x, rows = 4 * quads * blockDim.y;
    const long left = (long)blockIdx.x * columns, top = (long)blockIdx.y * rows;
    Sums sums = {};

    for (int first = 0; first < inner; first += DEPTH) {
        stage(a, n, inner, top, first, rows, DEPTH, a_slab, 1, PITCH);
        stage(b, inner, width, first, left, DEPTH, columns, b_slab, PITCH, 1);
        __syncthreads();
        if (quads == 2)
            add_slabs<2>(a_slab, b_slab, sums);
        else
            add_slabs<1>(a_slab, b_slab, sums);
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 4 * QUADS_MAX; i++)
#pragma unroll
        for (int j = 0; j < 4 * QUADS_MAX; j++) {
            const long row = top + place(i, threadIdx.y, blockDim.y);
            const long column = left + place(j, threadIdx.x, blockDim.x);
            if (i < 4 * quads && j < 4 * quads && row < n && column < width)
                c[row * width + column] = sums[i][j];
        }
}
