#include "node/host/donation.h"

#include <sodium.h>
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "exec/selftest.h"
#include "node/host/home.h"
#include "node/host/json.h"
#include "node/host/workers.h"

#define BUILD_LIMIT (60 * PG_SECOND)
#define LAUNCH_LIMIT (10 * PG_SECOND)

/* The CPU is left to its owner when there is a GPU to give. */
static uint32_t default_devices(const struct pg_node_config *node)
{
    uint32_t gpus = 0;
    for (size_t i = 0; i < node->device_count; i++)
        gpus |= (uint32_t)node->devices[i].is_gpu << i;
    const int best = pg_device_select(node->devices, node->device_count, NULL);
    return gpus || best < 0 ? gpus : 1U << best;
}

bool pg_donation_find_devices(struct pg_donation *donation, const struct pg_daemon_options *options,
                              struct pg_host_config *config, struct pg_error *error)
{
    struct pg_node_config *node = &config->node;
    if (!pg_workers_list_devices(options->home, node->devices, &node->device_count,
                                 &donation->no_device)) {
        node->device_count = 0;
        config->no_device = donation->no_device.text;
    }
    config->own_devices = options->device_count ? 0 : default_devices(node);
    for (size_t i = 0; i < options->device_count; i++) {
        const int index =
            pg_workers_select(node->devices, node->device_count, options->devices[i], error);
        if (index < 0)
            return false;
        config->own_devices |= 1U << index;
    }
    return true;
}

static const char *why_not_donate(struct pg_donation *donation,
                                  const struct pg_daemon_options *options,
                                  const struct pg_host_config *config)
{
    struct pg_error *lack = &donation->no_sandbox;
    if (!options->donate)
        return "it was started with --no-donate";
    if (config->no_device)
        return config->no_device;
    if (options->no_sandbox || pg_worker_can_sandbox(lack))
        return NULL;
    pg_error_set(lack, PG_FAILED, "%s; --unsafe-no-sandbox runs peers' kernels all the same",
                 lack->text);
    return lack->text;
}

/* Confined as for a peer's kernel, so that a driver which cannot work that way shows it now. */
static enum pg_selftest_result test_device(const struct pg_daemon_options *options, unsigned index,
                                           bool has_double, struct pg_error *error)
{
    char selector[16];
    snprintf(selector, sizeof selector, "%u", index);
    char *cache_dir = pg_home_folder(options->home, "cache/devices", error);
    if (!cache_dir)
        return PG_SELFTEST_UNFINISHED;
    const struct pg_worker_config worker = {.executable = "/proc/self/exe",
                                            .cache_dir = cache_dir,
                                            .device = selector,
                                            .need_sandbox = !options->no_sandbox,
                                            .max_memory = pg_host_default_memory(),
                                            .build_limit = BUILD_LIMIT,
                                            .launch_limit = LAUNCH_LIMIT};
    uint64_t seed;
    randombytes_buf(&seed, sizeof seed);
    const enum pg_selftest_result result = pg_selftest(&worker, has_double, seed, error);
    free(cache_dir);
    return result;
}

static void donate_or_withhold(struct pg_donation *donation,
                               const struct pg_daemon_options *options,
                               struct pg_host_config *config, unsigned index)
{
    const struct pg_device *device = &config->node.devices[index];
    struct pg_error error;
    const enum pg_selftest_result result = test_device(options, index, device->has_double, &error);
    if (result == PG_SELFTEST_PASSED) {
        config->node.donated |= 1U << index;
        pg_log("donating %s", device->name);
        return;
    }
    if (result == PG_SELFTEST_WRONG)
        config->wrong_devices |= 1U << index;
    else
        pg_error_set(&error, PG_FAILED, "it could not run the self-test: %s", error.text);
    pg_log("withholding device %u, %s: %s", index, device->name, error.text);

    /* The log has all of a compiler's report, and the status as much as one line holds. */
    for (char *end = error.text; (end = strchr(end, '\n'));)
        *end = ' ';
    pg_text_copy_line(donation->withheld[index], PG_WITHHELD_TEXT_MAX, error.text);
    config->withheld[index] = donation->withheld[index];
}

void pg_donation_choose(struct pg_donation *donation, const struct pg_daemon_options *options,
                        struct pg_host_config *config)
{
    config->not_donating = why_not_donate(donation, options, config);
    for (unsigned i = 0; !config->not_donating && i < config->node.device_count; i++)
        if (config->own_devices >> i & 1)
            donate_or_withhold(donation, options, config, i);
    config->own_devices &= ~config->wrong_devices;
    if (!config->not_donating && !config->node.donated)
        config->not_donating = "no device passed its self-test";
    if (config->not_donating)
        pg_log("not donating: %s", config->not_donating);
}

json_t *pg_donation_withheld(const struct pg_host_config *config)
{
    json_t *withheld = json_array();
    for (size_t i = 0; i < config->node.device_count; i++)
        if (config->withheld[i])
            json_array_append_new(withheld, json_pack("{si so so}", "index", (int)i, "name",
                                                      pg_json_text(config->node.devices[i].name),
                                                      "reason", pg_json_text(config->withheld[i])));
    return withheld;
}
