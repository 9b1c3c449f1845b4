#include "node/host/lone.h"

#include "node/host/home.h"
#include "node/host/jobs.h"
#include "node/host/workers.h"

static bool has_device(const char *home, const char *selector, struct pg_error *error)
{
    struct pg_device devices[PG_DEVICES_MAX];
    size_t count;
    return pg_workers_list_devices(home, devices, &count, error) &&
           pg_workers_select(devices, count, selector, error) >= 0;
}

bool pg_lone_run(const char *home, struct pg_request *request, pg_time launch_limit,
                 struct pg_watcher watcher, struct pg_error *error)
{
    /* The node's own identity, so that both use one compile cache. */
    struct pg_identity identity;
    if (!pg_home_create(home, error) || !pg_home_identity(home, &identity, error))
        return false;

    if (request->device && !has_device(home, request->device, error))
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
    request->local = true;
    const bool started = pg_jobs_submit(&host, request, watcher, &id, error);
    while (pg_node_job(host.core, 0))
        uv_run(&host.loop, UV_RUN_ONCE);
    pg_host_close(&host);
    return started;
}
