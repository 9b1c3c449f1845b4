/* exec/device.h: what is known of a compute device, and how work on one can fail. No I/O. */
#ifndef PG_EXEC_DEVICE_H
#define PG_EXEC_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PG_DEVICES_MAX = 16, PG_DEVICE_TEXT_MAX = 96, PG_PCI_TEXT_MAX = 16, PG_UUID_SIZE = 16 };

/* The texts are clean single lines. */
struct pg_device {
    char name[PG_DEVICE_TEXT_MAX];
    char vendor[PG_DEVICE_TEXT_MAX];
    char driver[PG_DEVICE_TEXT_MAX];
    bool is_gpu; /* or any other device that is not the CPU */
    bool has_double;
    uint32_t languages; /* a bit for each enum pg_language that it can run */
    uint32_t compute_units, mhz;
    uint64_t memory, max_buffer; /* bytes */

    /* Each is empty if its driver does not say. Neither is told to peers. */
    char pci[PG_PCI_TEXT_MAX]; /* as Linux writes it: 0000:01:00.0 */
    uint8_t uuid[PG_UUID_SIZE];
};

/* Whose fault a failure looks like. The values are sent: add only at the end. */
enum pg_fault {
    PG_FAULT_NONE,
    PG_FAULT_BUSY,    /* nothing is wrong, but the device cannot be had now */
    PG_FAULT_MACHINE, /* no driver, memory, disk or sandbox: another peer may do */
    PG_FAULT_UNFIT,   /* this device lacks what the kernel needs: another may have it */
    PG_FAULT_BUILD,   /* the kernel does not compile, or uses what is not supported */
    PG_FAULT_SPLIT,   /* it reads or writes outside its rows */
    PG_FAULT_CRASH,
    PG_FAULT_STUCK, /* a build or a launch passed its time limit */
};

/* Compute units x MHz x GiB / 3: a first guess at speed, until one is measured. */
double pg_device_rating(const struct pg_device *device);

/* Whether they are known to be one piece of hardware, seen twice. */
bool pg_device_is_same(const struct pg_device *a, const struct pg_device *b);

/* The index of the device that `selector` names: an index, or part of a name in any case. NULL
 * names the best GPU, or else the best CPU. -1 if there is no such device. */
int pg_device_select(const struct pg_device *devices, size_t count, const char *selector);

#endif
