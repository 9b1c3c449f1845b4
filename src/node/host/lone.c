#include "node/host/lone.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "node/host/devices.h"
#include "node/host/home.h"
#include "node/host/jobs.h"
#include "node/host/logs.h"
#include "node/host/own_devices.h"

/* Listing costs a process, so it is done only if the user has said something about the device. */
static bool choose_device(const char *home, struct pg_request *request, struct pg_device_path *path,
                          struct pg_error *error)
{
    struct pg_inventory found;
    uint32_t chosen;
    if (!request->device && !request->terms.require[0])
        return true;
    if (!pg_devices_list(home, PG_LISTING_LIMIT, &found, error) ||
        !pg_own_devices_among(request, found.devices, found.count, 0, &chosen, error))
        return false;
    *path = found.paths[__builtin_ctz(chosen)];
    free(request->device);
    request->device = pg_format("%d", __builtin_ctz(chosen));
    request->terms.require[0] = '\0';
    return true;
}

/* The same command on the same files has the same id, and so finds the log of a run that was
 * interrupted. False if an input came through a pipe, and could not be known again. */
static bool identify(const struct pg_request *request, struct pg_id *id)
{
    struct pg_buf facts = {0};
    bool known = true;
    pg_spec_encode(request->spec, &facts);
    pg_buf_add(&facts, request->program.data, request->program.size);
    pg_buf_printf(&facts, PG_VERSION " %s %s %s %" PRId64, request->device ? request->device : "",
                  request->terms.scheduler, request->folder, request->timeout);
    for (size_t i = 0; known && i < pg_request_inputs(request); i++) {
        struct stat file = {0};
        known = fstat(request->files.fds[i], &file) == 0 && file.st_nlink > 0;
        const int64_t stamp[] = {(int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec,
                                 file.st_ctim.tv_nsec};
        pg_buf_add(&facts, stamp, sizeof stamp);
    }
    *id = pg_id_of(facts.data, facts.size);
    pg_buf_free(&facts);
    return known;
}

static bool start(struct pg_host *host, struct pg_request *request, struct pg_watcher watcher,
                  struct pg_error *error)
{
    struct pg_id id;
    pg_logs_remove_old(host);
    if (!identify(request, &id))
        return pg_jobs_submit(host, request, watcher, &id, error);
    if (!pg_jobs_resume(host, request, &id, error))
        return false;
    pg_jobs_watch(host, &id, watcher);
    pg_logs_recall(host, &id);
    return true;
}

bool pg_lone_run(const char *home, struct pg_request *request, pg_time launch_limit,
                 struct pg_watcher watcher, struct pg_error *error)
{
    /* The node's own identity, so that both use one compile cache. */
    struct pg_identity identity;
    if (!pg_home_create(home, error) || !pg_home_identity(home, &identity, error))
        return false;

    request->local = true;
    struct pg_device_path path = {0};
    if (!choose_device(home, request, &path, error))
        return false;

    struct pg_host host = {.config = {.node = {.identity = identity,
                                               .device_count = 1,
                                               .max_memory = pg_host_default_memory()},
                                      .home = home,
                                      .own_devices = 1,
                                      .lone = true,
                                      .paths = {path},
                                      .launch_limit = launch_limit}};
    pg_host_default_name(host.config.node.name);
    if (!pg_host_open(&host, error))
        return false;

    const bool started = start(&host, request, watcher, error);
    while (pg_node_job(host.core, 0))
        uv_run(&host.loop, UV_RUN_ONCE);
    pg_host_close(&host);
    return started;
}
