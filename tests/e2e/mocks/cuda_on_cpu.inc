// What the mock CUDA driver puts round a kernel's source, so that g++ can compile it. The threads
// of a block run in turn, and each gives way at a barrier.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ thread_local

#define PAIR(T, name) struct name##2 { T x, y; };
#define VECTORS(T, name) PAIR(T, name) struct name##4 { T x, y, z, w; };
VECTORS(signed char, char) VECTORS(unsigned char, uchar) VECTORS(short, short)
VECTORS(unsigned short, ushort) VECTORS(int, int) VECTORS(unsigned, uint) VECTORS(float, float)
PAIR(long, long) PAIR(unsigned long, ulong) PAIR(long long, longlong)
PAIR(unsigned long long, ulonglong) PAIR(double, double)

struct uint3 { unsigned x, y, z; };
struct dim3 {
    unsigned x, y, z;
    dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
static uint3 make_uint3(unsigned x, unsigned y, unsigned z) { return {x, y, z}; }

template <class T> T min(T a, T b) { return b < a ? b : a; }
template <class T> T max(T a, T b) { return b > a ? b : a; }
template <class T, class U> T atomicAdd(T *to, U more) { T old = *to; *to += more; return old; }
static unsigned __umulhi(unsigned a, unsigned b) { return 1UL * a * b >> 32; }
static float rsqrtf(float a) { return 1 / sqrtf(a); }
static void sincospif(float a, float *sine, float *cosine) { sincosf(a * M_PI, sine, cosine); }
static int __popcll(unsigned long long a) { return __builtin_popcountll(a); }

static uint3 threadIdx, blockIdx;
static dim3 blockDim, gridDim;
thread_local float dynamic[12288]; // the one name that an `extern __shared__` array may have

static bool mock_trapped;
static ucontext_t mock_home, *mock_thread;
static void __trap() { mock_trapped = true; }
static void __syncthreads() { swapcontext(mock_thread, &mock_home); }

struct mock_call {
    virtual void run() = 0;
};
static mock_call *mock_current;
static bool mock_ended[1024];

static void mock_run_thread(int index) { mock_current->run(); mock_ended[index] = true; }

static void mock_run_block(bool has_barriers)
{
    enum { STACK = 1 << 15 };
    static ucontext_t threads[1024];
    static char stacks[1024][STACK];
    const unsigned count = blockDim.x * blockDim.y;
    for (unsigned i = 0; i < count && has_barriers; i++) {
        getcontext(&threads[i]);
        threads[i].uc_stack = {stacks[i], 0, STACK};
        threads[i].uc_link = &mock_home;
        makecontext(&threads[i], (void (*)())mock_run_thread, 1, i);
        mock_ended[i] = false;
    }
    for (bool more = true; more;) {
        more = false;
        for (unsigned i = 0; i < count; i++) {
            threadIdx = {i % blockDim.x, i / blockDim.x, 0};
            if (!has_barriers)
                mock_current->run();
            else if (!mock_ended[i])
                swapcontext(&mock_home, mock_thread = &threads[i]);
            more |= has_barriers && !mock_ended[i];
        }
    }
}

// Returns whether a thread trapped.
extern "C" bool mock_run(mock_call *call, const unsigned shape[4], bool has_barriers)
{
    mock_current = call;
    gridDim = {shape[0], shape[1]};
    blockDim = {shape[2], shape[3]};
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++)
        for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++)
            mock_run_block(has_barriers);
    free(call);
    return mock_trapped;
}

// The arguments are copied at the launch, as the real driver copies them.
template <class F> mock_call *mock_keep(F function)
{
    struct kept : mock_call {
        F function;
        kept(F function) : function(function) {}
        void run() override { function(); }
        static void *operator new(size_t size) { return malloc(size); }
    };
    return new kept(function);
}
template <class... T> mock_call *mock_copy(void (*entry)(T...), void **params)
{
    struct in_order {
        mock_call *call;
        in_order(void (*entry)(T...), T... values) : call(mock_keep([=] { entry(values...); })) {}
    };
    return in_order{entry, *(T *)*params++...}.call;
}

#include "kernel.cu"

extern "C" mock_call *mock_bind(void **params) { return mock_copy(peergrid_entry, params); }
