/* A mock of the CUDA driver, with one GPU, which is the processor: see cuda_on_cpu.inc.
 *
 * It aborts on a call that is out of order or out of bounds, or that would spin. Its streams are
 * those of queues.h. The call that $CUDA_MOCK_FAILS names fails. */
#include <cuda.h>
#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "queues.h"

enum { MOST = 4096, MOST_THREADS = 1024, MOST_BLOCKS_Y = 65535, MOST_SHARED = 48 << 10 };

struct region {
    char *bytes;
    size_t size;
    bool is_pinned;
};

struct event {
    struct mock_point point;
    bool blocks;
};

static struct {
    bool started, blocks, has_context, has_barriers;
    CUresult sticky;
    struct region regions[MOST];
    struct event events[MOST];
    size_t region_count, event_count;
    void *module;
    const char *constant;
} mock;

static CUresult outcome(const char *function)
{
    const char *failing = getenv("CUDA_MOCK_FAILS");
    mock_require(mock.started, "cuInit", function);
    if (failing && strncmp(function, failing, strlen(failing)) == 0)
        return strstr(function, "Alloc") ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN;
    return mock.sticky;
}

static CUresult outcome_in_context(const char *function)
{
    mock_require(mock.has_context, "a current context", function);
    return outcome(function);
}

CUresult cuInit(unsigned Flags)
{
    REQUIRE(Flags == 0);
    mock.started = true;
    return outcome(__func__);
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_OUT_OF_MEMORY   ? "CUDA_ERROR_OUT_OF_MEMORY"
            : error == CUDA_ERROR_LAUNCH_FAILED ? "CUDA_ERROR_LAUNCH_FAILED"
                                                : "CUDA_ERROR_UNKNOWN";
    return CUDA_SUCCESS;
}

/* Devices */

enum { DEVICE = 7 }; /* a handle, and not its ordinal */

CUresult cuDeviceGetCount(int *count)
{
    *count = 1;
    return outcome(__func__);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    REQUIRE(ordinal == 0);
    *device = DEVICE;
    return outcome(__func__);
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    REQUIRE(dev == DEVICE);
    snprintf(name, (size_t)len, "Mock CUDA GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    static const int known[][2] = {{CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, MOST_THREADS},
                                   {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, MOST_THREADS},
                                   {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, MOST_SHARED},
                                   {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1500000},
                                   {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 3},
                                   {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 0},
                                   {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 1},
                                   {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 0},
                                   {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 8},
                                   {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 6}};
    size_t i = 0;
    while (known[i][0] != (int)attrib)
        REQUIRE(++i < sizeof known / sizeof known[0]);
    REQUIRE(dev == DEVICE);
    *pi = known[i][1];
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    REQUIRE(dev == DEVICE);
    *bytes = 1 << 30;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev)
{
    memset(uuid, dev, sizeof *uuid);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice dev, unsigned flags)
{
    REQUIRE(dev == DEVICE && !mock.has_context);
    mock.blocks = flags == CU_CTX_SCHED_BLOCKING_SYNC;
    return outcome(__func__);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    REQUIRE(dev == DEVICE && mock.blocks);
    *pctx = (CUcontext)&mock;
    return outcome(__func__);
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    mock.has_context = ctx == (CUcontext)&mock;
    return outcome(__func__);
}

/* Memory */

static char *add_region(char *bytes, size_t size, bool is_pinned)
{
    REQUIRE(size > 0 && mock.region_count < MOST);
    mock.regions[mock.region_count++] = (struct region){bytes, size, is_pinned};
    return bytes;
}

static struct region *region_of(uintptr_t address, size_t size, bool is_pinned)
{
    struct region *region = mock.regions;
    while (region->is_pinned != is_pinned || address < (uintptr_t)region->bytes ||
           address + size > (uintptr_t)region->bytes + region->size)
        mock_require(++region < mock.regions + mock.region_count, "memory that is its own",
                     "a copy");
    return region;
}

static char *on_device(CUdeviceptr address, size_t size)
{
    char *bytes = region_of(address, size, false)->bytes;
    return bytes + (address - (uintptr_t)bytes);
}

/* What lies after it is checked after each launch. */
enum { FENCE = 1 << 16, POISON = 0xa5 };

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    REQUIRE(!mock_is_computing());
    void *bytes = NULL;
    REQUIRE(posix_memalign(&bytes, 256, bytesize + FENCE) == 0); /* as NVIDIA promises */
    memset(bytes, POISON, bytesize + FENCE);
    *dptr = (uintptr_t)add_region(bytes, bytesize, false);
    return outcome_in_context(__func__);
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    struct region *region = region_of(dptr, 1, false);
    REQUIRE((uintptr_t)region->bytes == dptr);
    REQUIRE(!mock_is_computing() && !mock_is_in_use(region->bytes, region->size));
    free(region->bytes);
    *region = mock.regions[--mock.region_count];
    return outcome_in_context(__func__);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    REQUIRE(Flags == 0);
    *pp = add_region(malloc(bytesize), bytesize, true);
    return outcome_in_context(__func__);
}

/* Modules */

static bool build(const char *image)
{
    FILE *file = fopen("kernel.cu", "we");
    REQUIRE(file && fputs(image, file) >= 0 && fclose(file) == 0);
    /* NOLINTNEXTLINE(cert-env33-c): the command is a constant */
    return system(
               "g++ -w -O1 -shared -fPIC -fno-rtti -I. -I\"$PEERGRID_CUDA_LIBRARIES\" -o kernel.so "
               "-x c++ \"$PEERGRID_CUDA_LIBRARIES\"/cuda_on_cpu.inc") == 0;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    REQUIRE(strstr(image, "--gpu-architecture=sm_86") && build(image));
    mock.has_barriers = !strstr(image, "if (peergrid_is_wanted())");
    *module = mock.module = dlopen("./kernel.so", RTLD_NOW);
    return outcome_in_context(__func__);
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    *hfunc = dlsym(hmod, name);
    REQUIRE(hmod == mock.module && *hfunc);
    return outcome(__func__);
}

CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name)
{
    Dl_info found;
    const ElfW(Sym) *symbol = NULL;
    char *global = dlsym(hmod, name);
    REQUIRE(dladdr1(global, &found, (void **)&symbol, RTLD_DL_SYMENT) && symbol);
    *bytes = symbol->st_size;
    *dptr = (uintptr_t)add_region(global, *bytes, false);
    mock.constant = global;
    return outcome(__func__);
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc)
{
    REQUIRE(hfunc && (attrib == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ||
                      attrib == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
    *pi = attrib == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES ? 0 : MOST_THREADS;
    return CUDA_SUCCESS;
}

/* Streams */

static struct mock_queue *queue_of(CUstream stream)
{
    mock_require(stream != NULL, "a stream other than the default", "any work");
    return (struct mock_queue *)stream;
}

static void check_fences(void)
{
    for (const struct region *each = mock.regions; each < mock.regions + mock.region_count;
         each++) {
        const char *fence = each->bytes + each->size;
        if (!each->is_pinned && each->bytes != mock.constant &&
            (fence[0] != (char)POISON || memcmp(fence, fence + 1, FENCE - 1) != 0))
            mock.sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
    }
}

static void run(const struct mock_work *work)
{
    bool (*run_kernel)(void *call, const unsigned *shape, bool has_barriers) = NULL;
    *(void **)&run_kernel = dlsym(mock.module, "mock_run");
    const unsigned shape[] = {(unsigned)work->shape[0][0], (unsigned)work->shape[0][1],
                              (unsigned)work->shape[1][0], (unsigned)work->shape[1][1]};
    if (mock.sticky)
        return;
    if (work->kind == MOCK_UPLOAD)
        memcpy(work->device, work->host, work->size);
    else if (work->kind == MOCK_DOWNLOAD)
        memcpy(work->host, work->device, work->size);
    else if (work->kind == MOCK_FILL)
        memset(work->device, 0, work->size);
    else if (run_kernel(work->call, shape, mock.has_barriers))
        mock.sticky = CUDA_ERROR_LAUNCH_FAILED;
    else
        check_fences();
}

static CUresult enqueue(const char *function, CUstream stream, enum mock_kind kind,
                        const void *host, CUdeviceptr device, size_t size)
{
    if (kind != MOCK_FILL)
        region_of((uintptr_t)host, size, true);
    mock_give(queue_of(stream),
              (struct mock_work){kind, run, (void *)host, on_device(device, size), .size = size});
    return outcome_in_context(function);
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    REQUIRE(Flags == CU_STREAM_NON_BLOCKING);
    *phStream = (CUstream)mock_queue_new(false);
    return outcome_in_context(__func__);
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    mock_reach(mock_end_of(queue_of(hStream)));
    return outcome_in_context(__func__);
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags)
{
    const struct event *event = (struct event *)hEvent;
    REQUIRE(Flags == CU_EVENT_WAIT_DEFAULT && event->point.queue);
    mock_hold(queue_of(hStream), event->point);
    return outcome_in_context(__func__);
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    REQUIRE((Flags & ~CU_EVENT_BLOCKING_SYNC) == CU_EVENT_DISABLE_TIMING);
    mock.events[mock.event_count].blocks = Flags & CU_EVENT_BLOCKING_SYNC;
    *phEvent = (CUevent)&mock.events[mock.event_count++];
    return outcome_in_context(__func__);
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    ((struct event *)hEvent)->point = mock_end_of(queue_of(hStream));
    return outcome_in_context(__func__);
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    const struct event *event = (struct event *)hEvent;
    REQUIRE(event->blocks);
    mock_reach(event->point);
    return outcome(__func__);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream)
{
    return enqueue(__func__, hStream, MOCK_UPLOAD, srcHost, dstDevice, ByteCount);
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    return enqueue(__func__, hStream, MOCK_DOWNLOAD, dstHost, srcDevice, ByteCount);
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    REQUIRE(uc == 0);
    return enqueue(__func__, hStream, MOCK_FILL, NULL, dstDevice, N);
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    void *(*bind)(void **params) = NULL;
    *(void **)&bind = dlsym(mock.module, "mock_bind");
    REQUIRE(f && !extra && gridDimZ == 1 && blockDimZ == 1 && sharedMemBytes <= MOST_SHARED);
    REQUIRE(gridDimX > 0 && gridDimY > 0 && gridDimY <= MOST_BLOCKS_Y);
    REQUIRE(blockDimX * blockDimY > 0 && blockDimX * blockDimY <= MOST_THREADS);
    mock_give(queue_of(hStream),
              (struct mock_work){MOCK_LAUNCH, run, .call = bind(kernelParams),
                                 .shape = {{gridDimX, gridDimY}, {blockDimX, blockDimY}}});
    return outcome_in_context(__func__);
}
