/* A mock OpenCL driver. It computes with PoCL, and what else it does is in the name of its file:
 *
 *   hangs, crashes   as soon as it is asked for its platform
 *   amd, nvidia      it claims to be such a GPU, and fails a clFinish() that would have to wait
 *   nvidia           it also has memory of its own: see discrete.c
 *   discrete         with amd, it only claims to have, and PoCL's own queues do the work
 *   twice            it lists its device twice
 *   other            it claims another version, as a second driver for one card would */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "discrete.h"

enum { PCI_BUS_INFO_KHR = 0x410F, PCI_BUS_NV = 0x4008 };

static cl_icd_dispatch pocl;
static cl_platform_id taken_over;
static cl_event last_launch;

static bool is(const char *word)
{
    Dl_info own;
    return dladdr(&pocl, &own) && strstr(strrchr(own.dli_fname, '/'), word);
}

static cl_int give(const void *value, size_t size, void *to, size_t *given)
{
    if (to)
        memcpy(to, value, size);
    if (given)
        *given = size;
    return CL_SUCCESS;
}

static cl_int describe(cl_device_id device, cl_device_info what, size_t room, void *to,
                       size_t *size)
{
    static const cl_device_type gpu = CL_DEVICE_TYPE_GPU;
    static const cl_uint amd_address[] = {0, 3, 0, 0}, nvidia_bus = 1;
    const char *vendor = is("amd") ? "Advanced Micro Devices, Inc." : "NVIDIA Corporation";
    if (what == CL_DEVICE_TYPE)
        return give(&gpu, sizeof gpu, to, size);
    if (what == CL_DEVICE_HOST_UNIFIED_MEMORY)
        return give(&(cl_bool){is("amd") && !is("discrete")}, sizeof(cl_bool), to, size);
    if (what == CL_DEVICE_VENDOR)
        return give(vendor, strlen(vendor) + 1, to, size);
    if (what == CL_DRIVER_VERSION && is("other"))
        return give("other", sizeof "other", to, size);
    if (what == PCI_BUS_INFO_KHR && is("amd"))
        return give(amd_address, sizeof amd_address, to, size);
    if (what == PCI_BUS_NV && is("nvidia"))
        return give(&nvidia_bus, sizeof nvidia_bus, to, size);
    return pocl.clGetDeviceInfo(device, what, room, to, size);
}

static cl_int list_twice(cl_platform_id of, cl_device_type type, cl_uint room,
                         cl_device_id *devices, cl_uint *count)
{
    if (room >= 2 && pocl.clGetDeviceIDs(of, type, 1, devices, NULL) == CL_SUCCESS)
        devices[1] = devices[0];
    if (count)
        *count = 2;
    return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *first, const size_t *size, const size_t *local, cl_uint count,
                     const cl_event *after, cl_event *event)
{
    (void)event;
    if (last_launch)
        pocl.clReleaseEvent(last_launch);
    return pocl.clEnqueueNDRangeKernel(queue, kernel, dimensions, first, size, local, count, after,
                                       &last_launch);
}

static cl_int finish(cl_command_queue queue)
{
    cl_int state = CL_COMPLETE;
    if (last_launch)
        pocl.clGetEventInfo(last_launch, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                            NULL);
    return state == CL_COMPLETE ? pocl.clFinish(queue) : CL_INVALID_OPERATION;
}

static void *load_pocl(void)
{
    char name[256] = "";
    FILE *registration = fopen("/etc/OpenCL/vendors/pocl.icd", "re");
    if (registration && fgets(name, sizeof name, registration))
        name[strcspn(name, "\n")] = '\0';
    if (registration)
        fclose(registration);
    return dlopen(name, RTLD_NOW);
}

/* Each of PoCL's objects points to one table, which is changed in place. */
static void take_over(void)
{
    void *(*find)(const char *) = NULL;
    cl_int (*list)(cl_uint, cl_platform_id *, cl_uint *) = NULL;
    *(void **)&find = dlsym(load_pocl(), "clGetExtensionFunctionAddress");
    *(void **)&list = find("clIcdGetPlatformIDsKHR");
    list(1, &taken_over, NULL);

    cl_icd_dispatch *table = *(cl_icd_dispatch **)taken_over;
    const size_t offset = (size_t)table % (size_t)getpagesize();
    mprotect((char *)table - offset, offset + sizeof *table, PROT_READ | PROT_WRITE);
    memcpy(&pocl, table, offsetof(cl_icd_dispatch, clEnqueueMigrateMemObjects));
    if (is("twice"))
        table->clGetDeviceIDs = list_twice;
    if (!is("amd") && !is("nvidia"))
        return;
    table->clGetDeviceInfo = describe;
    table->clEnqueueNDRangeKernel = launch;
    table->clFinish = finish;
    if (is("nvidia"))
        mock_make_discrete(table, &pocl);
}

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
                              cl_uint *num_platforms)
{
    while (is("hangs"))
        sleep(1);
    if (is("crashes"))
        abort();
    if (!taken_over)
        take_over();
    if (num_entries)
        platforms[0] = taken_over;
    if (num_platforms)
        *num_platforms = 1;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                         size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    return pocl.clGetPlatformInfo(platform, param_name, param_value_size, param_value,
                                  param_value_size_ret);
}

void *clGetExtensionFunctionAddress(const char *name)
{
    Dl_info own;
    dladdr(&pocl, &own);
    return dlsym(dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD), name);
}
