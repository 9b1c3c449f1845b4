#include "exec/cuda/library.h"

#include <dlfcn.h>

#include "base/alloc.h"
#include "exec/drivers.h"

/* 11.2 is the first that lists its architectures, and all later 11s have its name. */
enum { OLDEST_MAJOR = 11 };

struct symbol {
    const char *name;
    size_t offset;
};

#define DRIVER(member, name)                                                                       \
    {                                                                                              \
        name, offsetof(struct pg_cuda_api, member)                                                 \
    }
#define NVRTC(member, name)                                                                        \
    {                                                                                              \
        name, offsetof(struct pg_nvrtc_api, member)                                                \
    }

static const struct symbol DRIVER_SYMBOLS[] = {
    DRIVER(init, "cuInit"),
    DRIVER(version, "cuDriverGetVersion"),
    DRIVER(error_name, "cuGetErrorName"),
    DRIVER(device_count, "cuDeviceGetCount"),
    DRIVER(device_at, "cuDeviceGet"),
    DRIVER(device_name, "cuDeviceGetName"),
    DRIVER(device_attribute, "cuDeviceGetAttribute"),
    DRIVER(device_memory, "cuDeviceTotalMem_v2"),
    DRIVER(device_uuid, "cuDeviceGetUuid_v2"),
    DRIVER(set_context_flags, "cuDevicePrimaryCtxSetFlags_v2"),
    DRIVER(retain_context, "cuDevicePrimaryCtxRetain"),
    DRIVER(use_context, "cuCtxSetCurrent"),
    DRIVER(load_module, "cuModuleLoadData"),
    DRIVER(find_function, "cuModuleGetFunction"),
    DRIVER(find_global, "cuModuleGetGlobal_v2"),
    DRIVER(function_attribute, "cuFuncGetAttribute"),
    DRIVER(create_stream, "cuStreamCreate"),
    DRIVER(wait_for_stream, "cuStreamSynchronize"),
    DRIVER(hold_stream, "cuStreamWaitEvent"),
    DRIVER(create_event, "cuEventCreate"),
    DRIVER(record_event, "cuEventRecord"),
    DRIVER(wait_for_event, "cuEventSynchronize"),
    DRIVER(allocate, "cuMemAlloc_v2"),
    DRIVER(release, "cuMemFree_v2"),
    DRIVER(allocate_pinned, "cuMemHostAlloc"),
    DRIVER(upload, "cuMemcpyHtoDAsync_v2"),
    DRIVER(download, "cuMemcpyDtoHAsync_v2"),
    DRIVER(fill, "cuMemsetD8Async"),
    DRIVER(launch, "cuLaunchKernel"),
    {0},
};

static const struct symbol NVRTC_SYMBOLS[] = {
    NVRTC(version, "nvrtcVersion"),
    NVRTC(architecture_count, "nvrtcGetNumSupportedArchs"),
    NVRTC(architectures, "nvrtcGetSupportedArchs"),
    NVRTC(create, "nvrtcCreateProgram"),
    NVRTC(destroy, "nvrtcDestroyProgram"),
    NVRTC(compile, "nvrtcCompileProgram"),
    NVRTC(log_size, "nvrtcGetProgramLogSize"),
    NVRTC(log, "nvrtcGetProgramLog"),
    NVRTC(ptx_size, "nvrtcGetPTXSize"),
    NVRTC(ptx, "nvrtcGetPTX"),
    NVRTC(cubin_size, "nvrtcGetCUBINSize"),
    NVRTC(cubin, "nvrtcGetCUBIN"),
    {0},
};

static void *open_library(const char *name)
{
    const char *const folders[] = {getenv(PG_CUDA_LIBRARIES), "", "/usr/local/cuda/lib64"};
    void *library = NULL;
    for (size_t i = 0; i < PG_COUNT(folders) && !library; i++) {
        if (!folders[i])
            continue;
        char *path = pg_format("%s%s%s", folders[i], folders[i][0] ? "/" : "", name);
        library = dlopen(path, RTLD_LAZY);
        free(path);
    }
    return library;
}

static bool find_all(void *library, const struct symbol *symbol, void *api,
                     struct pg_failure *failure)
{
    for (; symbol->name; symbol++) {
        void *function = dlsym(library, symbol->name);
        if (!function)
            return pg_blame(failure, PG_FAULT_MACHINE,
                            "this CUDA has no %s: install version 11.4 or later", symbol->name);
        memcpy((char *)api + symbol->offset, &function, sizeof function);
    }
    return true;
}

bool pg_cuda_load(struct pg_cuda_api *api, struct pg_failure *failure)
{
    void *library = open_library("libcuda.so.1");
    return library ? find_all(library, DRIVER_SYMBOLS, api, failure)
                   : pg_blame(failure, PG_FAULT_MACHINE,
                              "there is no libcuda.so.1: install NVIDIA's driver");
}

/* Its list is in rising order, and a driver finishes the PTX of any earlier architecture. */
static bool compiles_for(const struct pg_nvrtc_api *api, int architecture)
{
    int count = 0;
    if (api->architecture_count(&count) != PG_CUDA_SUCCESS || count <= 0)
        return false;
    int *supported = pg_alloc((size_t)count, sizeof *supported);
    const bool does =
        api->architectures(supported) == PG_CUDA_SUCCESS && supported[0] <= architecture;
    free(supported);
    return does;
}

/* NVRTC asks for this by name alone, so finds it outside the system's folders only if it is loaded
 * already. */
static void open_builtins(const struct pg_nvrtc_api *api)
{
    int major = 0, minor = 0;
    api->version(&major, &minor);
    char *name = pg_format("libnvrtc-builtins.so.%d.%d", major, minor);
    open_library(name);
    free(name);
}

bool pg_nvrtc_load(struct pg_nvrtc_api *api, int driver_major, int architecture,
                   struct pg_failure *failure)
{
    bool found = false;
    for (int major = driver_major; major >= OLDEST_MAJOR; major--) {
        char *name = pg_format("libnvrtc.so.%d%s", major, major == OLDEST_MAJOR ? ".2" : "");
        void *library = open_library(name);
        free(name);
        if (library && !find_all(library, NVRTC_SYMBOLS, api, failure))
            return false;
        found |= library != NULL;
        if (library && compiles_for(api, architecture))
            break;
    }
    if (found) {
        open_builtins(api);
        return true;
    }
    return pg_blame(failure, PG_FAULT_MACHINE,
                    "there is no NVRTC of version %d or earlier to compile with: install the CUDA "
                    "toolkit, or name the folder of libnvrtc in $" PG_CUDA_LIBRARIES,
                    driver_major);
}
