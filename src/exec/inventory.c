#include "exec/inventory.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/text.h"
#include "exec/runner.h"

static bool is_alike(const struct pg_inventory *inventory, size_t index,
                     const struct pg_device *device, const struct pg_device_path *path)
{
    const struct pg_device *listed = &inventory->devices[index];
    return strcmp(inventory->paths[index].device, path->device) == 0 &&
           strcmp(listed->name, device->name) == 0 && strcmp(listed->driver, device->driver) == 0 &&
           strcmp(listed->pci, device->pci) == 0;
}

/* A library that is registered twice lists the same things in the same order. */
static void add(struct pg_inventory *inventory, const struct pg_device *device, const char *driver,
                size_t place)
{
    struct pg_device_path path = {0};
    memcpy(path.driver, driver, sizeof path.driver);
    snprintf(path.device, sizeof path.device, "%u", (uint8_t)place);
    for (size_t i = 0; i < inventory->count; i++)
        if (pg_device_is_same(&inventory->devices[i], device) ||
            is_alike(inventory, i, device, &path))
            return;
    if (inventory->count == PG_DEVICES_MAX)
        return;
    inventory->paths[inventory->count] = path;
    inventory->devices[inventory->count++] = *device;
}

static void note_trouble(struct pg_inventory *inventory, const char *driver, const char *text)
{
    char *line = pg_format("%s%sthe OpenCL driver%s%s failed: %.*s", inventory->trouble,
                           inventory->trouble[0] ? "; " : "", driver[0] ? " " : "", driver,
                           (int)strcspn(text, "\n"), text);
    pg_text_copy_line(inventory->trouble, sizeof inventory->trouble, line);
    free(line);
}

static void collect(struct pg_inventory *inventory, struct pg_worker *worker, const char *driver,
                    struct pg_error *error)
{
    struct pg_device devices[PG_DEVICES_MAX];
    const size_t count = pg_worker_wait(worker, error) ? pg_worker_devices(worker, devices) : 0;
    for (size_t i = 0; i < count; i++)
        add(inventory, &devices[i], driver, i);
    if (pg_worker_has_broken(worker))
        note_trouble(inventory, driver, error->text);
    pg_worker_stop(worker);
}

bool pg_inventory_take(const struct pg_worker_config *config, struct pg_inventory *inventory,
                       struct pg_error *error)
{
    struct pg_drivers drivers;
    struct pg_worker *workers[PG_DRIVERS_MAX] = {0};
    *inventory = (struct pg_inventory){0};
    pg_drivers_find(&drivers);
    for (size_t i = 0; i < drivers.count; i++) {
        struct pg_worker_config own = *config;
        own.driver = drivers.names[i];
        workers[i] = pg_worker_start(&own, NULL, pg_runner_clock(), error);
    }
    for (size_t i = 0; i < drivers.count; i++)
        if (workers[i])
            collect(inventory, workers[i], drivers.names[i], error);
    if (!inventory->count && inventory->trouble[0])
        pg_error_set(error, PG_FAILED, "%s", inventory->trouble);
    return inventory->count > 0;
}

int pg_inventory_find(const struct pg_inventory *inventory, const struct pg_inventory *other,
                      size_t index)
{
    for (size_t i = 0; i < inventory->count; i++)
        if (strcmp(inventory->paths[i].driver, other->paths[index].driver) == 0 &&
            is_alike(inventory, i, &other->devices[index], &other->paths[index]))
            return (int)i;
    return -1;
}
