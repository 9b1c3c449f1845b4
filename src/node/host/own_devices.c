#include "node/host/own_devices.h"

#include "node/host/workers.h"

bool pg_own_devices_among(const struct pg_request *request, const struct pg_device *devices,
                          size_t count, uint32_t usual, uint32_t *chosen, struct pg_error *error)
{
    uint32_t fit = 0;
    for (size_t i = 0; i < count; i++)
        fit |= (uint32_t)pg_terms_allow_device(&request->terms, &devices[i]) << i;
    if (request->device || !usual) {
        const int index = pg_workers_select(devices, count, request->device, error);
        if (index < 0)
            return false;
        usual = 1U << index;
    }
    *chosen = usual & fit;
    if (!*chosen && request->local && !request->device)
        *chosen = fit & -fit;
    return *chosen || !request->local ||
           pg_fail(error, PG_BAD_INPUT,
                   "--require %s: %s; `peergrid devices --json` describes them",
                   request->terms.require,
                   request->device ? "the device of --device is not such a one"
                                   : "this machine has no such device");
}

bool pg_own_devices(const struct pg_host *host, const struct pg_request *request, uint32_t *chosen,
                    struct pg_error *error)
{
    const struct pg_host_config *config = &host->config;
    *chosen = request->remote ? 0 : config->own_devices;
    if (request->remote || config->lone)
        return true;
    if (config->no_device && (request->local || request->device ||
                              !pg_node_peer(host->core, 0, &(struct pg_peer_view){0})))
        return pg_fail(error, PG_FAILED, "%s", config->no_device);
    return config->no_device ||
           pg_own_devices_among(request, config->node.devices, config->node.device_count,
                                config->own_devices, chosen, error);
}
