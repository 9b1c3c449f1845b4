#include "node/host/lone.h"

#include "node/host/home.h"
#include "node/host/jobs.h"
#include "node/host/workers.h"

/* Listing costs a process, so it is done only if the user has said something about the device. */
static bool choose_device(const char *home, struct pg_request *request, struct pg_error *error)
{
    struct pg_device devices[PG_DEVICES_MAX];
    size_t count;
    uint32_t chosen;
    if (!request->device && !request->terms.require[0])
        return true;
    if (!pg_workers_list_devices(home, devices, &count, error) ||
        !pg_jobs_choose_devices(request, devices, count, 0, &chosen, error))
        return false;
    free(request->device);
    request->device = pg_format("%d", __builtin_ctz(chosen));
    request->terms.require[0] = '\0';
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
    if (!choose_device(home, request, error))
        return false;

    struct pg_host host = {.config = {.node = {.identity = identity,
                                               .device_count = 1,
                                               .max_memory = pg_host_default_memory()},
                                      .home = home,
                                      .own_devices = 1,
                                      .lone = true,
                                      .lone_device = request->device,
                                      .launch_limit = launch_limit}};
    pg_host_default_name(host.config.node.name);
    if (!pg_host_open(&host, error))
        return false;

    struct pg_id id;
    const bool started = pg_jobs_submit(&host, request, watcher, &id, error);
    while (pg_node_job(host.core, 0))
        uv_run(&host.loop, UV_RUN_ONCE);
    pg_host_close(&host);
    return started;
}
