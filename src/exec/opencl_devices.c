/* Loading the OpenCL library, and listing its devices. */
#include "exec/opencl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/text.h"

enum { PLATFORMS_MAX = 16, INFO_TEXT_MAX = 1024, STACK_SIZE = 64 << 20 };

/* Queries from extensions, which older headers lack. A driver that lacks one refuses it. */
enum {
    UUID_KHR = 0x106A,
    PCI_BUS_NV = 0x4008,
    PCI_SLOT_NV = 0x4009,
    PCI_DOMAIN_NV = 0x400A,
    TOPOLOGY_AMD = 0x4037,
    PCI_BUS_INFO_KHR = 0x410F,
};

struct pci_address {
    cl_uint domain, bus, device, function;
};

#define WHAT_TO_INSTALL                                                                            \
    "install your GPU's OpenCL driver, or PoCL to use the CPU (on Debian and Ubuntu: "             \
    "apt install pocl-opencl-icd)"

/* Drivers write only in the scratch folder, and keep no cache: the worker has its own. */
static void configure_drivers(const char *scratch_dir)
{
    setenv("TMPDIR", scratch_dir, 1);
    setenv("XDG_CACHE_HOME", scratch_dir, 1);
    setenv("POCL_CACHE_DIR", scratch_dir, 1);
    setenv("POCL_KERNEL_CACHE", "0", 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    /* Otherwise PoCL compiles and links at each new local size, long after the sandbox closed. */
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 1);
}

/* A CPU driver keeps the private arrays of a whole work-group on one thread's stack. */
static void enlarge_stacks(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

static bool load_library(struct pg_driver *cl, struct pg_failure *failure)
{
#define SYMBOL(name) {"cl" #name, offsetof(struct pg_driver, name)},
    static const struct {
        const char *name;
        size_t offset;
    } symbols[] = {PG_OPENCL_FUNCTIONS(SYMBOL)};
#undef SYMBOL

    void *library = dlopen("libOpenCL.so.1", RTLD_LAZY);
    if (!library)
        return pg_blame(failure, PG_FAULT_MACHINE,
                        "there is no OpenCL library (%s): " WHAT_TO_INSTALL, dlerror());
    for (size_t i = 0; i < PG_COUNT(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return pg_blame(failure, PG_FAULT_MACHINE,
                            "libOpenCL.so.1 has no %s: install one for OpenCL 1.2 or later",
                            symbols[i].name);
        memcpy((char *)cl + symbols[i].offset, &function, sizeof function);
    }
    return true;
}

static void read_text(const struct pg_driver *cl, cl_device_id id, cl_device_info what,
                      char to[PG_DEVICE_TEXT_MAX])
{
    char text[INFO_TEXT_MAX] = "";
    cl->GetDeviceInfo(id, what, sizeof text - 1, text, NULL);
    pg_text_copy_line(to, PG_DEVICE_TEXT_MAX, text + strspn(text, " "));
}

static uint32_t read_32(const struct pg_driver *cl, cl_device_id id, cl_device_info what)
{
    cl_uint value = 0;
    cl->GetDeviceInfo(id, what, sizeof value, &value, NULL);
    return value;
}

static uint64_t read_64(const struct pg_driver *cl, cl_device_id id, cl_device_info what)
{
    cl_ulong value = 0;
    cl->GetDeviceInfo(id, what, sizeof value, &value, NULL);
    return value;
}

/* Row numbers need 64 bits, and columns travel as little-endian bytes. */
static bool is_usable(const struct pg_driver *cl, cl_device_id id)
{
    return read_32(cl, id, CL_DEVICE_AVAILABLE) && read_32(cl, id, CL_DEVICE_COMPILER_AVAILABLE) &&
           read_32(cl, id, CL_DEVICE_ENDIAN_LITTLE) &&
           read_32(cl, id, CL_DEVICE_ADDRESS_BITS) == 64;
}

static bool find_address(const struct pg_driver *cl, cl_device_id id, struct pci_address *at)
{
    struct {
        cl_uint type; /* 1 for PCI Express */
        cl_uchar unused[17], bus, device, function;
    } amd = {0};
    if (cl->GetDeviceInfo(id, PCI_BUS_INFO_KHR, sizeof *at, at, NULL) == CL_SUCCESS)
        return true;
    if (cl->GetDeviceInfo(id, PCI_BUS_NV, sizeof at->bus, &at->bus, NULL) == CL_SUCCESS) {
        const uint32_t slot = read_32(cl, id, PCI_SLOT_NV);
        *at = (struct pci_address){read_32(cl, id, PCI_DOMAIN_NV), at->bus, slot >> 3, slot & 7};
        return true;
    }
    cl->GetDeviceInfo(id, TOPOLOGY_AMD, sizeof amd, &amd, NULL);
    *at = (struct pci_address){0, amd.bus, amd.device, amd.function};
    return amd.type == 1;
}

static void identify(const struct pg_driver *cl, cl_device_id id, struct pg_device *device)
{
    struct pci_address at;
    cl->GetDeviceInfo(id, UUID_KHR, sizeof device->uuid, device->uuid, NULL);
    if (find_address(cl, id, &at))
        snprintf(device->pci, sizeof device->pci, "%04x:%02x:%02x.%x", at.domain & 0xfffff,
                 at.bus & 0xff, at.device & 0x1f, at.function & 7);
}

static struct pg_device describe(const struct pg_driver *cl, cl_device_id id)
{
    struct pg_device device = {
        .is_gpu = !(read_64(cl, id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU),
        .has_double = read_64(cl, id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
        .languages = 1U << PG_OPENCL,
        .compute_units = read_32(cl, id, CL_DEVICE_MAX_COMPUTE_UNITS),
        .mhz = read_32(cl, id, CL_DEVICE_MAX_CLOCK_FREQUENCY),
        .memory = read_64(cl, id, CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_buffer = read_64(cl, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
    };
    read_text(cl, id, CL_DEVICE_NAME, device.name);
    read_text(cl, id, CL_DEVICE_VENDOR, device.vendor);
    read_text(cl, id, CL_DRIVER_VERSION, device.driver);
    if (device.is_gpu)
        identify(cl, id, &device);
    return device;
}

static bool is_listed(const struct pg_driver *cl, size_t count, cl_device_id id,
                      const struct pg_device *device)
{
    for (size_t i = 0; i < count; i++)
        if (cl->ids[i] == id || pg_device_is_same(&cl->devices[i], device))
            return true;
    return false;
}

static void add_devices(struct pg_driver *cl, cl_platform_id platform, size_t *count)
{
    cl_device_id ids[PG_DEVICES_MAX];
    cl_uint found = 0;
    if (cl->GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, PG_DEVICES_MAX, ids, &found) != CL_SUCCESS)
        return;
    for (size_t i = 0; i < found && i < PG_DEVICES_MAX && *count < PG_DEVICES_MAX; i++) {
        const struct pg_device device = describe(cl, ids[i]);
        if (!is_usable(cl, ids[i]) || is_listed(cl, *count, ids[i], &device))
            continue;
        cl->ids[*count] = ids[i];
        cl->devices[(*count)++] = device;
    }
}

static bool find_devices(struct pg_driver *cl, size_t *count, struct pg_failure *failure)
{
    cl_platform_id platforms[PLATFORMS_MAX];
    cl_uint found = 0;
    if (cl->GetPlatformIDs(PLATFORMS_MAX, platforms, &found) != CL_SUCCESS)
        found = 0;
    *count = 0;
    for (size_t i = 0; i < found && i < PLATFORMS_MAX; i++)
        add_devices(cl, platforms[i], count);
    return *count > 0 || pg_blame(failure, PG_FAULT_MACHINE,
                                  "this machine has no OpenCL device: " WHAT_TO_INSTALL);
}

struct pg_driver *pg_opencl_list(const char *scratch_dir, struct pg_device devices[PG_DEVICES_MAX],
                                 size_t *count, struct pg_failure *failure)
{
    struct pg_driver *cl = pg_alloc(1, sizeof *cl);
    configure_drivers(scratch_dir);
    enlarge_stacks();
    if (!load_library(cl, failure) || !find_devices(cl, count, failure)) {
        free(cl);
        return NULL;
    }
    memcpy(devices, cl->devices, sizeof cl->devices);
    return cl;
}
