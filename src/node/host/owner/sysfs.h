/* node/host/owner/sysfs.h: batteries and temperatures, as Linux shows them.
 *
 * Paths are under $PEERGRID_SYSROOT if that is set, as for a container that has the machine's /sys
 * and /proc elsewhere. */
#ifndef PG_NODE_HOST_OWNER_SYSFS_H
#define PG_NODE_HOST_OWNER_SYSFS_H

#include <glob.h>

#include "exec/device.h"

enum { PG_SYSFS_LINE_MAX = 128 };

/* The paths that match, for globfree(). */
__attribute__((format(printf, 1, 2))) glob_t pg_sysfs_find(const char *format, ...);

/* The first line of a file in a folder that has been found; empty if it cannot be read. */
struct pg_sysfs_line {
    char text[PG_SYSFS_LINE_MAX];
};

struct pg_sysfs_line pg_sysfs_read(const char *folder, const char *name);

bool pg_sysfs_is_on_battery(void);

/* Whether it is powered down. Then nothing is using it, and a look at its sensors would wake it. */
bool pg_sysfs_is_asleep(const struct pg_device *device);

/* In degrees Celsius, or NAN: by a card's own sensor; and by the processor's hottest. */
double pg_sysfs_card_temperature(const struct pg_device *device);
double pg_sysfs_processor_temperature(void);

#endif
