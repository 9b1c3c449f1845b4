#include "node/host/devices.h"

#include "node/host/home.h"
#include "node/host/host.h"

bool pg_devices_list(const char *home, pg_time limit, struct pg_inventory *inventory,
                     struct pg_error *error)
{
    char *cache_dir = pg_home_folder(home, "cache/devices", error);
    const struct pg_worker_config config = {.executable = PG_OWN_EXECUTABLE,
                                            .cache_dir = cache_dir,
                                            .max_memory = pg_host_default_memory(),
                                            .build_limit = limit,
                                            .launch_limit = limit};
    *inventory = (struct pg_inventory){0};
    const bool listed = cache_dir && pg_inventory_take(&config, inventory, error);
    free(cache_dir);
    return listed;
}

int pg_devices_select(const struct pg_device *devices, size_t count, const char *selector,
                      struct pg_error *error)
{
    const int index = pg_device_select(devices, count, selector);
    if (index < 0)
        pg_error_set(error, PG_BAD_INPUT,
                     "--device %s: there is no such device; `peergrid devices` lists them",
                     selector);
    return index;
}
