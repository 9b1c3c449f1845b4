#include "node/host/owner/drm.h"

#include <stdio.h>
#include <unistd.h>

#include "node/host/owner/sysfs.h"

#define DEVICE_FOLDER "/dev/dri/"
#define LEAST_INTERVAL (500 * PG_MS) /* over less, one frame would look like a full load */

struct pg_drm_client {
    int pid;
    char *info; /* the path of its descriptor's fdinfo */
    char pci[PG_PCI_TEXT_MAX];
    double used, clock; /* so far, in one unit; the clock is 0 until it has been measured */
    bool is_busy;
};

static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

/* From .../PID/fd/N. */
static struct pg_drm_client client_of(const char *descriptor)
{
    const char *number = strrchr(descriptor, '/');
    const char *end = number - strlen("/fd"), *start = end;
    while (start[-1] != '/')
        start--;
    return (struct pg_drm_client){
        .pid = (int)strtol(start, NULL, 10),
        .info = pg_format("%.*s/fdinfo%s", (int)(end - descriptor), descriptor, number)};
}

void pg_drm_search(struct pg_drm *drm)
{
    struct pg_drm now = {.measured_at = drm->measured_at};
    glob_t found = pg_sysfs_find("/proc/[0-9]*/fd/*");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char target[sizeof DEVICE_FOLDER] = "";
        if (readlink(found.gl_pathv[i], target, sizeof target - 1) < 0 ||
            strcmp(target, DEVICE_FOLDER) != 0)
            continue;
        struct pg_drm_client client = client_of(found.gl_pathv[i]);
        PG_EACH (known, drm->clients) {
            if (strcmp(known->info, client.info) == 0) {
                char *info = client.info;
                client = *known;
                client.info = info;
            }
        }
        PG_PUSH(now.clients, client);
    }
    globfree(&found);
    pg_drm_free(drm);
    *drm = now;
}

/* Most drivers count each engine's nanoseconds, and Intel's xe its cycles beside a total. */
static void measure(struct pg_drm_client *client, pg_time now)
{
    double nanoseconds = 0, cycles = 0, all_cycles = 0;
    FILE *file = fopen(client->info, "re");
    for (char line[PG_SYSFS_LINE_MAX]; file && fgets(line, sizeof line, file);) {
        const char *value = strchr(line, ':');
        value = value ? value + 1 + strspn(value + 1, " \t") : "";
        if (after(line, "drm-pdev:"))
            snprintf(client->pci, sizeof client->pci, "%.*s", (int)strcspn(value, "\n"), value);
        else if (after(line, "drm-engine-") && !after(line, "drm-engine-capacity-"))
            nanoseconds += strtod(value, NULL);
        else if (after(line, "drm-cycles-"))
            cycles += strtod(value, NULL);
        else if (after(line, "drm-total-cycles-"))
            all_cycles = strtod(value, NULL);
    }
    if (file)
        fclose(file);
    const double used = all_cycles > 0 ? cycles : nanoseconds;
    const double clock = all_cycles > 0 ? all_cycles : pg_seconds(now) * 1e9;
    client->is_busy = client->clock > 0 &&
                      100 * (used - client->used) > PG_BUSY_PERCENT * (clock - client->clock);
    client->used = used;
    client->clock = clock;
}

void pg_drm_measure(struct pg_drm *drm, pg_time now)
{
    if (now < drm->measured_at + LEAST_INTERVAL)
        return;
    drm->measured_at = now;
    PG_EACH (client, drm->clients)
        measure(client, now);
}

/* ROCm's queues are in no such account, and which card they are on is not looked into. */
void pg_drm_add_users(const struct pg_drm *drm, const struct pg_device *device,
                      struct pg_users *users)
{
    PG_EACH (client, drm->clients)
        if (client->is_busy && (!device->pci[0] || strcmp(client->pci, device->pci) == 0))
            pg_users_add(users, client->pid);
    if (!strcasestr(device->vendor, "AMD") && !strcasestr(device->vendor, "Advanced Micro"))
        return;
    glob_t found = pg_sysfs_find("/sys/class/kfd/kfd/proc/[0-9]*");
    for (size_t i = 0; i < found.gl_pathc; i++)
        pg_users_add(users, (int)strtol(strrchr(found.gl_pathv[i], '/') + 1, NULL, 10));
    globfree(&found);
}

void pg_drm_free(struct pg_drm *drm)
{
    PG_EACH (client, drm->clients)
        free(client->info);
    free(drm->clients.items);
    *drm = (struct pg_drm){0};
}
