#include "node/host/own_devices.h"

#include "node/host/devices.h"

/* A device among `wrong` is chosen only by name. */
static bool choose(const struct pg_request *request, const struct pg_device *devices, size_t count,
                   uint32_t usual, uint32_t wrong, uint32_t *chosen, struct pg_error *error)
{
    uint32_t fit = 0;
    for (size_t i = 0; i < count; i++)
        fit |= (uint32_t)pg_terms_allow_device(&request->terms, &devices[i]) << i;
    if (request->device || !usual) {
        const int index = pg_devices_select(devices, count, request->device, error);
        if (index < 0)
            return false;
        usual = 1U << index;
    }
    *chosen = usual & fit;
    const uint32_t spare = fit & ~wrong;
    if (!*chosen && request->local && !request->device)
        *chosen = spare & -spare;
    return *chosen || !request->local ||
           pg_fail(error, PG_BAD_INPUT,
                   "--require %s: %s; `peergrid devices --json` describes them",
                   request->terms.require,
                   request->device ? "the device of --device is not such a one"
                   : fit           ? "the only such device here gave wrong answers in its self-test"
                                   : "this machine has no such device");
}

bool pg_own_devices_among(const struct pg_request *request, const struct pg_device *devices,
                          size_t count, uint32_t usual, uint32_t *chosen, struct pg_error *error)
{
    return choose(request, devices, count, usual, 0, chosen, error);
}

/* Always false. */
static bool explain_lack(const struct pg_host_config *config, struct pg_error *error)
{
    if (config->no_device)
        return pg_fail(error, PG_FAILED, "%s", config->no_device);
    const int index = __builtin_ctz(config->wrong_devices);
    return pg_fail(error, PG_FAILED,
                   "no device is left for the job, since %s failed its self-test: %s\n"
                   "`--device %d` uses it all the same, and `peergrid devices` lists any others",
                   config->node.devices[index].name, config->withheld[index], index);
}

bool pg_own_devices(const struct pg_host *host, const struct pg_request *request, uint32_t *chosen,
                    struct pg_error *error)
{
    const struct pg_host_config *config = &host->config;
    *chosen = request->remote ? 0 : config->own_devices;
    if (request->remote || config->lone)
        return true;
    const bool all_wrong = config->wrong_devices && !config->own_devices;
    if (!config->no_device && (request->device || !all_wrong))
        return choose(request, config->node.devices, config->node.device_count, config->own_devices,
                      config->wrong_devices, chosen, error);
    const bool peers_may = !request->local && !request->device &&
                           pg_node_peer(host->core, 0, &(struct pg_peer_view){0});
    return peers_may || explain_lack(config, error);
}
