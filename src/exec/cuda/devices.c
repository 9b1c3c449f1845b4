/* Starting the CUDA driver, and listing its devices. */
#include <limits.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/text.h"
#include "exec/cuda/state.h"

enum { CLOCK_KHZ = 13, PROCESSORS = 16, PCI_BUS = 33, PCI_DEVICE = 34, PCI_DOMAIN = 50 };
enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

unsigned pg_cuda_attribute(const struct pg_cuda *cuda, int attribute)
{
    int value = 0;
    cuda->api.device_attribute(&value, attribute, cuda->id);
    return (unsigned)value;
}

int pg_cuda_architecture(const struct pg_cuda *cuda)
{
    return (int)(10 * pg_cuda_attribute(cuda, CAPABILITY_MAJOR) +
                 pg_cuda_attribute(cuda, CAPABILITY_MINOR));
}

/* NVRTC's version is part of the driver's, so that a new one compiles afresh. */
static void describe(const struct pg_cuda *cuda, int version, struct pg_device *device)
{
    char name[256] = "";
    size_t memory = 0;
    int major = 0, minor = 0;
    cuda->api.device_name(name, sizeof name - 1, cuda->id);
    cuda->api.device_memory(&memory, cuda->id);
    cuda->nvrtc.version(&major, &minor);
    *device = (struct pg_device){.vendor = "NVIDIA Corporation",
                                 .is_gpu = true,
                                 .has_double = true,
                                 .languages = 1U << PG_CUDA,
                                 .compute_units = pg_cuda_attribute(cuda, PROCESSORS),
                                 .mhz = pg_cuda_attribute(cuda, CLOCK_KHZ) / 1000,
                                 .memory = memory,
                                 .max_buffer = memory};
    pg_text_copy_line(device->name, sizeof device->name, name);
    snprintf(device->driver, sizeof device->driver, "CUDA %d.%d, NVRTC %d.%d", version / 1000,
             version % 1000 / 10, major, minor);
    snprintf(device->pci, sizeof device->pci, "%04x:%02x:%02x.0",
             pg_cuda_attribute(cuda, PCI_DOMAIN) & 0xfffff, pg_cuda_attribute(cuda, PCI_BUS) & 0xff,
             pg_cuda_attribute(cuda, PCI_DEVICE) & 0x1f);
    cuda->api.device_uuid(device->uuid, cuda->id);
}

/* With no compiler a device can run nothing, so it is not listed. */
bool pg_cuda_list(struct pg_cuda *cuda, size_t *count, struct pg_failure *failure)
{
    int version = 0, found = 0, oldest = INT_MAX;
    snprintf(cuda->device.name, sizeof cuda->device.name, "the CUDA driver");
    if (!pg_cuda_load(&cuda->api, failure) ||
        !pg_cuda_ok(cuda, cuda->api.init(0), "start", failure) ||
        !pg_cuda_ok(cuda, cuda->api.version(&version), "give its version", failure) ||
        !pg_cuda_ok(cuda, cuda->api.device_count(&found), "count its devices", failure))
        return false;
    *count = 0;
    for (int i = 0; i < PG_MIN(found, PG_DEVICES_MAX); i++) {
        if (cuda->api.device_at(&cuda->id, i) != PG_CUDA_SUCCESS)
            continue;
        cuda->ids[(*count)++] = cuda->id;
        oldest = PG_MIN(oldest, pg_cuda_architecture(cuda));
    }
    if (*count == 0)
        return pg_blame(failure, PG_FAULT_MACHINE, "the CUDA driver lists no device");
    if (!pg_nvrtc_load(&cuda->nvrtc, version / 1000, oldest, failure))
        return false;
    for (size_t i = 0; i < *count; i++) {
        cuda->id = cuda->ids[i];
        describe(cuda, version, &cuda->devices[i]);
    }
    return true;
}
