/* exec/inventory.h: this machine's devices, each once, and the driver through which it is used. */
#ifndef PG_EXEC_INVENTORY_H
#define PG_EXEC_INVENTORY_H

#include "exec/drivers.h"
#include "exec/worker.h"

/* What a worker's configuration needs to reach one device. */
struct pg_device_path {
    char driver[PG_DRIVER_NAME_MAX];
    char places[PG_LANGUAGES][4]; /* in each back end's list; or empty */
};

/* Fill in a worker's language, driver and device, which it borrows from the path. */
void pg_device_path_follow(const struct pg_device_path *path, enum pg_language language,
                           struct pg_worker_config *config);

struct pg_inventory {
    struct pg_device devices[PG_DEVICES_MAX];
    struct pg_device_path paths[PG_DEVICES_MAX];
    size_t count;
    char trouble[1024]; /* one line on the drivers that hung or crashed; or empty */
    char no_cuda[256];  /* why a machine that may have CUDA devices lists none; or empty */
};

/* Ask a worker for each driver, all at once, and wait at most config->build_limit. With no device,
 * it fails and says why or what to install. */
bool pg_inventory_take(const struct pg_worker_config *config, struct pg_inventory *inventory,
                       struct pg_error *error);

/* The index in `inventory` of device `index` of `other`, or -1. */
int pg_inventory_find(const struct pg_inventory *inventory, const struct pg_inventory *other,
                      size_t index);

#endif
