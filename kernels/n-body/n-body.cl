/* Newton's gravity between all pairs. Bodies at the same place exert no force on each other. */
#include "../lanes.h"

#pragma peergrid tune cpu local=1 tile=16
#pragma peergrid tune cpu local=4 tile=64
#pragma peergrid tune gpu local=256
#pragma peergrid tune gpu local=128
#pragma peergrid tune gpu local=64

/* Bodies are summed a batch at a time, which keeps the rounding of long sums small. A GPU's group
 * shares each batch in local memory. */
enum { BATCH = 256 };

struct vectors {
    floats x, y, z;
};

/* The mass comes first, since the cube of a distance in metres may not fit a float. */
INLINE void add_pull(struct vectors *pull, struct vectors at, float4 other, float softening)
{
    const floats dx = other.x - at.x, dy = other.y - at.y, dz = other.z - at.z;
    const floats square = dx * dx + dy * dy + dz * dz + softening * softening;
    const floats inverse = square == 0 ? 0 : rsqrt(square);
    const floats strength = other.w * inverse * inverse * inverse;
    pull->x += strength * dx;
    pull->y += strength * dy;
    pull->z += strength * dz;
}

kernel void n_body(global const float4 *bodies, global float *fx, global float *fy,
                   global float *fz, long n, float gravity, float softening)
{
#if PEERGRID_GPU
    local float4 batch[BATCH];
#endif
    global const float *cells = (global const float *)bodies;
    const long own = get_global_id(0) * LANES;
    const struct vectors at = {gather_lanes(cells, 4, own, n), gather_lanes(cells + 1, 4, own, n),
                               gather_lanes(cells + 2, 4, own, n)};
    struct vectors total = {0, 0, 0};

    for (long first = 0; first < n; first += BATCH) {
        const int count = min(n - first, (long)BATCH);
#if PEERGRID_GPU
        for (int i = get_local_id(0); i < count; i += get_local_size(0))
            batch[i] = bodies[first + i];
#else
        global const float4 *batch = bodies + first;
#endif
        struct vectors pull = {0, 0, 0};
        wait_for_group();
        for (int i = 0; i < count; i++)
            add_pull(&pull, at, batch[i], softening);
        wait_for_group();
        total.x += pull.x;
        total.y += pull.y;
        total.z += pull.z;
    }
    const floats weight = gravity * gather_lanes(cells + 3, 4, own, n);
    store_lanes(weight * total.x, fx, own, n);
    store_lanes(weight * total.y, fy, own, n);
    store_lanes(weight * total.z, fz, own, n);
}
