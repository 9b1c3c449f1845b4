// Newton's gravity between all pairs. Bodies at the same place exert no force on each other.
#pragma peergrid tune local=256
#pragma peergrid tune local=128
#pragma peergrid tune local=64

// A block shares a batch of bodies at a time. Summing by batches also keeps rounding small.
constexpr int BATCH = 256;

struct Vector {
    float x, y, z;
};

// The mass comes first, since the cube of a distance in metres may not fit a float.
__device__ __forceinline__ void add_pull(Vector &pull, float4 at, float4 other, float softening)
{
    const float dx = other.x - at.x, dy = other.y - at.y, dz = other.z - at.z;
    const float square = dx * dx + dy * dy + dz * dz + softening * softening;
    const float inverse = square == 0 ? 0 : rsqrtf(square);
    const float strength = other.w * inverse * inverse * inverse;
    pull.x += strength * dx;
    pull.y += strength * dy;
    pull.z += strength * dz;
}

__global__ void n_body(const float4 *__restrict__ bodies, float *fx, float *fy, float *fz, long n,
                       float gravity, float softening)
{
    __shared__ float4 batch[BATCH];
    const long own = (long)blockIdx.x * blockDim.x + threadIdx.x;
    const float4 at = bodies[min(own, n - 1)];
    Vector total = {};

    for (long first = 0; first < n; first += BATCH) {
        const int count = min(n - first, (long)BATCH);
        for (int i = threadIdx.x; i < count; i += blockDim.x)
            batch[i] = bodies[first + i];
        __syncthreads();
        Vector pull = {};
#pragma unroll 8
        for (int i = 0; i < count; i++)
            add_pull(pull, at, batch[i], softening);
        __syncthreads();
        total.x += pull.x;
        total.y += pull.y;
        total.z += pull.z;
    }
    if (own < n) {
        fx[own] = gravity * at.w * total.x;
        fy[own] = gravity * at.w * total.y;
        fz[own] = gravity * at.w * total.z;
    }
}
