/* The k nearest points to each query, by exhaustive search. Of two at one distance the earlier
 * comes first. Every device rounds fma() alike, so all of them choose the same points. */
#include "../lanes.h"

#pragma peergrid tune cpu local=1 tile=16
#pragma peergrid tune cpu local=4 tile=64
#pragma peergrid tune gpu local=256
#pragma peergrid tune gpu local=128
#pragma peergrid tune gpu local=64

/* Each coordinate of a query meets BATCH points, which a GPU's lanes read as one. The first
 * KEPT coordinates are copied to private memory, where the lanes' lie side by side. */
enum { BATCH = 8, KEPT = 64 };

/* The list is the query's own output row, with squared distances. Returns the last of them. */
INLINE float insert(global int *index, global float *squares, int k, int point, float square)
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

kernel void nearest(global const float *queries, global const float *points, global int *index,
                    global float *distance, long n, int count, int dimensions, int k)
{
    const long own = get_global_id(0) * LANES;
    if (own >= n)
        return;
    const int lanes = min(n - own, (long)LANES);
    floats kept[KEPT];
    for (int d = 0; d < min(dimensions, (int)KEPT); d++)
        kept[d] = gather_lanes(queries + d, dimensions, own, n);
    for (long i = own * k; i < (own + lanes) * k; i++) {
        index[i] = -1;
        distance[i] = INFINITY;
    }

    union lanes worst = {to_floats(LANE_NUMBERS) < lanes ? (floats)INFINITY : 0};
    for (long first = 0; first < count; first += BATCH) {
        floats squares[BATCH] = {0};
        for (int d = 0; d < dimensions; d++) {
            const floats at = d < KEPT ? kept[d] : gather_lanes(queries + d, dimensions, own, n);
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                const floats gap = at - points[min(first + i, count - 1L) * dimensions + d];
                squares[i] = fma(gap, gap, squares[i]);
            }
        }
        floats least = worst.all;
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            least = squares[i] < least ? squares[i] : least;
        if (!in_any_lane(least < worst.all))
            continue;
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            const union lanes square = {squares[i]};
            for (int lane = 0; lane < lanes && first + i < count; lane++)
                if (square.each[lane] < worst.each[lane])
                    worst.each[lane] = insert(index + (own + lane) * k, distance + (own + lane) * k,
                                              k, first + i, square.each[lane]);
        }
    }
    for (long i = own * k; i < (own + lanes) * k; i++)
        distance[i] = sqrt(distance[i]);
}
