#include "node/host/owner/hardware.h"

#include <math.h>
#include <unistd.h>

#include "base/text.h"
#include "node/host/owner/drm.h"
#include "node/host/owner/nvml.h"
#include "node/host/owner/sysfs.h"

/* Between searches of every process: while others' work is on the devices, and otherwise. */
#define SEARCH_INTERVAL (3 * PG_SECOND)
#define IDLE_SEARCH_INTERVAL (120 * PG_SECOND)

struct pg_hardware {
    struct pg_nvml nvml;
    struct pg_drm drm;
    pg_time searched_at; /* or 0 */
};

struct pg_hardware *pg_hardware_new(void)
{
    return pg_alloc(1, sizeof(struct pg_hardware));
}

static bool is_nvidia(const struct pg_device *device)
{
    return device->pci[0] && strcasestr(device->vendor, "NVIDIA");
}

static struct pg_sysfs_line about_process(int pid, const char *file)
{
    glob_t found = pg_sysfs_find("/proc/%d", pid);
    const struct pg_sysfs_line line =
        found.gl_pathc ? pg_sysfs_read(found.gl_pathv[0], file) : (struct pg_sysfs_line){0};
    globfree(&found);
    return line;
}

/* Such as a worker that is testing a device, or that started after the question was put. */
static bool is_child(int pid)
{
    const struct pg_sysfs_line stat = about_process(pid, "stat");
    const char *name_end = strrchr(stat.text, ')');
    return name_end && strlen(name_end) > strlen(") S ") &&
           strtol(name_end + strlen(") S "), NULL, 10) == getpid();
}

/* Inside a container a driver gives the numbers that processes have outside it. So a process that
 * cannot be found here may be any worker that the driver has not named. */
static void name_rival(const struct pg_users *users, const struct pg_users *workers,
                       struct pg_device_reading *reading)
{
    size_t unnamed = workers->count;
    for (size_t i = 0; i < users->count; i++)
        unnamed -= pg_users_have(workers, users->pids[i]);
    for (size_t i = 0; i < users->count; i++) {
        const int pid = users->pids[i];
        if (pg_users_have(workers, pid) || is_child(pid))
            continue;
        const struct pg_sysfs_line name = about_process(pid, "comm");
        if (!name.text[0] && unnamed) {
            unnamed--;
            continue;
        }
        char *text = pg_format("%s (process %d)", name.text[0] ? name.text : "a program", pid);
        pg_text_copy_line(reading->rival, sizeof reading->rival, text);
        free(text);
        return;
    }
}

/* A GPU that is part of the processor has no sensor but the processor's. Intel's is always at
 * this address. */
static bool is_in_processor(const struct pg_device *device)
{
    return !device->is_gpu || strcmp(device->pci, "0000:00:02.0") == 0;
}

static void read_device(struct pg_hardware *hardware, const struct pg_hardware_question *question,
                        size_t index, struct pg_device_reading *reading)
{
    const struct pg_device *device = &question->devices[index];
    struct pg_nvml_reading known = {.celsius = NAN};
    if (pg_sysfs_is_asleep(device)) {
        reading->celsius = -INFINITY;
        return;
    }
    if (is_nvidia(device))
        known = pg_nvml_read(&hardware->nvml, device->pci, question->now);
    if (question->wants_temperature && isnan(known.celsius))
        known.celsius = is_in_processor(device) ? pg_sysfs_processor_temperature()
                                                : pg_sysfs_card_temperature(device);
    reading->celsius = known.celsius;
    if (!question->wants_rivals || !device->is_gpu)
        return;
    pg_drm_add_users(&hardware->drm, device, &known.users);
    name_rival(&known.users, &question->workers[index], reading);
}

static void follow_clients(struct pg_hardware *hardware,
                           const struct pg_hardware_question *question)
{
    bool is_needed = false;
    for (size_t i = 0; i < PG_DEVICES_MAX; i++)
        is_needed |= question->donated >> i & 1 && question->devices[i].is_gpu &&
                     !is_nvidia(&question->devices[i]);
    const pg_time interval = question->has_guests ? SEARCH_INTERVAL : IDLE_SEARCH_INTERVAL;
    if (is_needed &&
        (!hardware->searched_at || question->now >= hardware->searched_at + interval)) {
        hardware->searched_at = question->now;
        pg_drm_search(&hardware->drm);
    }
    if (is_needed)
        pg_drm_measure(&hardware->drm, question->now);
    else
        pg_drm_free(&hardware->drm);
}

void pg_hardware_look(struct pg_hardware *hardware, const struct pg_hardware_question *question,
                      struct pg_hardware_reading *reading)
{
    *reading = (struct pg_hardware_reading){.on_battery =
                                                question->wants_battery && pg_sysfs_is_on_battery(),
                                            .unseen = question->unseen};
    if (!question->donated)
        pg_nvml_stop(&hardware->nvml);
    if (question->wants_rivals)
        follow_clients(hardware, question);
    for (size_t i = 0; i < PG_DEVICES_MAX; i++) {
        reading->devices[i].celsius = NAN;
        if (question->donated >> i & 1 && (question->wants_temperature || question->wants_rivals))
            read_device(hardware, question, i, &reading->devices[i]);
    }
}

void pg_hardware_free(struct pg_hardware *hardware)
{
    pg_nvml_stop(&hardware->nvml);
    pg_drm_free(&hardware->drm);
    free(hardware);
}
