// The k nearest points to each query, by exhaustive search. Of two at one distance the earlier
// comes first. Every device rounds fmaf() alike, so all of them choose the same points.
#include <math.h>

#pragma peergrid tune local=256
#pragma peergrid tune local=128
#pragma peergrid tune local=64

// Each coordinate of a query meets BATCH points, which a warp reads as one. The first KEPT
// coordinates are copied to the thread's own memory, where a warp's lie side by side.
constexpr int BATCH = 8, KEPT = 64;

// The list is the query's own output row, with squared distances. Returns the last of them.
__device__ float insert(int *index, float *squares, int k, int point, float square)
{
    int at = k - 1;
    for (; at > 0 && square < squares[at - 1]; at--) {
        index[at] = index[at - 1];
        squares[at] = squares[at - 1];
    }
    index[at] = point;
    squares[at] = square;
    return squares[k - 1];
}

__global__ void nearest(const float *__restrict__ queries, const float *__restrict__ points,
                        int *index, float *distance, long n, int count, int dimensions, int k)
{
    const long own = (long)blockIdx.x * blockDim.x + threadIdx.x;
    if (own >= n)
        return;
    queries += own * dimensions;
    index += own * k;
    distance += own * k;
    float kept[KEPT];
    for (int d = 0; d < min(dimensions, KEPT); d++)
        kept[d] = queries[d];
    for (int i = 0; i < k; i++) {
        index[i] = -1;
        distance[i] = INFINITY;
    }

    float worst = INFINITY;
    for (long first = 0; first < count; first += BATCH) {
        float squares[BATCH] = {};
        for (int d = 0; d < dimensions; d++) {
            const float at = d < KEPT ? kept[d] : queries[d];
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                const float gap = at - points[min(first + i, count - 1L) * dimensions + d];
                squares[i] = fmaf(gap, gap, squares[i]);
            }
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (first + i < count && squares[i] < worst)
                worst = insert(index, distance, k, first + i, squares[i]);
    }
    for (int i = 0; i < k; i++)
        distance[i] = sqrtf(distance[i]);
}
