/* node/host/devices.h: listing and naming this machine's devices. */
#ifndef PG_NODE_HOST_DEVICES_H
#define PG_NODE_HOST_DEVICES_H

#include "exec/inventory.h"

#define PG_OWN_EXECUTABLE "/proc/self/exe"
#define PG_LISTING_LIMIT (30 * PG_SECOND)

/* As pg_inventory_take(), which blocks for up to `limit`. */
bool pg_devices_list(const char *home, pg_time limit, struct pg_inventory *inventory,
                     struct pg_error *error);

/* As pg_device_select(), for the value of --device. */
int pg_devices_select(const struct pg_device *devices, size_t count, const char *selector,
                      struct pg_error *error);

#endif
