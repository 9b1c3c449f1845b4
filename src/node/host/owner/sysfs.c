#include "node/host/owner/sysfs.h"

#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"

glob_t pg_sysfs_find(const char *format, ...)
{
    const char *root = getenv("PEERGRID_SYSROOT");
    char path[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    char *pattern = pg_format("%s%s", root ? root : "", path);
    glob_t found = {0};
    glob(pattern, GLOB_NOSORT, NULL, &found);
    free(pattern);
    return found;
}

struct pg_sysfs_line pg_sysfs_read(const char *folder, const char *name)
{
    struct pg_sysfs_line line = {0};
    char *path = pg_format("%s%s%s", folder, name[0] ? "/" : "", name);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && read(fd, line.text, sizeof line.text - 1) > 0)
        line.text[strcspn(line.text, "\n")] = '\0';
    if (fd >= 0)
        close(fd);
    free(path);
    return line;
}

static bool says(const char *folder, const char *name, const char *value)
{
    return strcmp(pg_sysfs_read(folder, name).text, value) == 0;
}

/* A full battery may not say that it is discharging, and a mouse's is not the machine's. */
bool pg_sysfs_is_on_battery(void)
{
    glob_t found = pg_sysfs_find("/sys/class/power_supply/*");
    bool has_battery = false, draining = false, has_socket = false, plugged_in = false;
    for (size_t i = 0; i < found.gl_pathc && !plugged_in; i++) {
        const char *supply = found.gl_pathv[i];
        if (says(supply, "scope", "Device"))
            continue;
        if (says(supply, "type", "Battery") || says(supply, "type", "UPS")) {
            has_battery = true;
            draining |= says(supply, "status", "Discharging");
        } else {
            has_socket |= says(supply, "type", "Mains");
            plugged_in |= strtol(pg_sysfs_read(supply, "online").text, NULL, 10) > 0;
        }
    }
    globfree(&found);
    return !plugged_in && (draining || (has_battery && has_socket));
}

bool pg_sysfs_is_asleep(const struct pg_device *device)
{
    if (!device->pci[0])
        return false;
    glob_t found = pg_sysfs_find("/sys/bus/pci/devices/%s/power", device->pci);
    const bool asleep = found.gl_pathc && says(found.gl_pathv[0], "runtime_status", "suspended");
    globfree(&found);
    return asleep;
}

/* It frees what was found. */
static double hottest(glob_t sensors)
{
    double most = NAN;
    for (size_t i = 0; i < sensors.gl_pathc; i++) {
        const struct pg_sysfs_line line = pg_sysfs_read(sensors.gl_pathv[i], "");
        if (line.text[0])
            most = fmax(most, (double)strtol(line.text, NULL, 10) / 1000);
    }
    globfree(&sensors);
    return most;
}

/* The first that it has: the later ones are hot spots and memory, which have limits of their own.
 */
double pg_sysfs_card_temperature(const struct pg_device *device)
{
    double celsius = NAN;
    for (int i = 1; i <= 2 && device->pci[0] && isnan(celsius); i++)
        celsius = hottest(
            pg_sysfs_find("/sys/bus/pci/devices/%s/hwmon/hwmon*/temp%d_input", device->pci, i));
    return celsius;
}

double pg_sysfs_processor_temperature(void)
{
    static const char *const drivers[] = {"coretemp", "k10temp", "zenpower", "cpu_thermal"};
    glob_t chips = pg_sysfs_find("/sys/class/hwmon/hwmon*");
    double most = NAN;
    for (size_t i = 0; i < chips.gl_pathc; i++) {
        const struct pg_sysfs_line name = pg_sysfs_read(chips.gl_pathv[i], "name");
        for (size_t j = 0; j < PG_COUNT(drivers); j++)
            if (strcmp(name.text, drivers[j]) == 0)
                most = fmax(most, hottest(pg_sysfs_find("/sys/class/hwmon%s/temp*_input",
                                                        strrchr(chips.gl_pathv[i], '/'))));
    }
    globfree(&chips);
    return most;
}
