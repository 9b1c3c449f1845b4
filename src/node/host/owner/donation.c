#include "node/host/owner/donation.h"

#include <sodium.h>

#include "base/log.h"
#include "base/text.h"
#include "exec/selftest.h"
#include "node/host/devices.h"
#include "node/host/home.h"

#define BUILD_LIMIT (60 * PG_SECOND)
#define LAUNCH_LIMIT (10 * PG_SECOND)

/* A node's start waits no longer for a driver. A slow one has more time when it is asked again. */
#define FIRST_LISTING_LIMIT (8 * PG_SECOND)

static void set_text(char *to, size_t size, struct pg_error *error)
{
    for (char *end = error->text; (end = strchr(end, '\n'));)
        *end = ' ';
    pg_text_copy_line(to, size, error->text);
}

/* The CPU is left to its owner when there is a GPU to give. */
static uint32_t default_devices(const struct pg_inventory *found)
{
    uint32_t gpus = 0;
    for (size_t i = 0; i < found->count; i++)
        gpus |= (uint32_t)found->devices[i].is_gpu << i;
    const int best = pg_device_select(found->devices, found->count, NULL);
    return gpus || best < 0 ? gpus : 1U << best;
}

/* False if one is missing. */
static bool choose_devices(const struct pg_owner_policy *policy, struct pg_donation *donation,
                           struct pg_error *error)
{
    const struct pg_inventory *found = &donation->found;
    bool complete = true;
    donation->own = policy->device_count ? 0 : default_devices(found);
    for (size_t i = 0; i < policy->device_count; i++) {
        const int index =
            pg_devices_select(found->devices, found->count, policy->devices[i], error);
        complete &= index >= 0;
        donation->own |= index < 0 ? 0 : 1U << index;
    }
    return complete;
}

static bool may_donate(const struct pg_donation_request *request,
                       const struct pg_donation *donation, struct pg_error *why_not)
{
    if (!request->policy.donate)
        return pg_fail(why_not, PG_FAILED, PG_NO_DONATE);
    if (donation->no_device[0])
        return pg_fail(why_not, PG_FAILED, "%s", donation->no_device);
    return request->no_sandbox || pg_worker_can_sandbox(why_not) ||
           pg_fail(why_not, PG_FAILED, "%s; --unsafe-no-sandbox runs peers' kernels all the same",
                   why_not->text);
}

/* Confined as for a peer's kernel, so that a driver which cannot work that way shows it now. */
static enum pg_selftest_result run_test(const struct pg_donation_request *request,
                                        const struct pg_inventory *found, size_t index,
                                        enum pg_language language, struct pg_error *error)
{
    char *cache_dir = pg_home_folder(request->home, "cache/devices", error);
    if (!cache_dir)
        return PG_SELFTEST_UNFINISHED;
    struct pg_worker_config worker = {.executable = PG_OWN_EXECUTABLE,
                                      .cache_dir = cache_dir,
                                      .is_guest = request->gives_way,
                                      .need_sandbox = !request->no_sandbox,
                                      .max_memory = pg_host_default_memory(),
                                      .build_limit = BUILD_LIMIT,
                                      .launch_limit = LAUNCH_LIMIT};
    pg_device_path_follow(&found->paths[index], language, &worker);
    uint64_t seed;
    randombytes_buf(&seed, sizeof seed);
    const enum pg_selftest_result result =
        pg_selftest(&worker, found->devices[index].has_double, seed, error);
    free(cache_dir);
    return result;
}

/* A device that passes in OpenCL is of use whatever is wrong with its CUDA. */
static enum pg_selftest_result run_tests(const struct pg_donation_request *request,
                                         struct pg_inventory *found, size_t index,
                                         struct pg_error *error)
{
    struct pg_device *device = &found->devices[index];
    const bool has_both = device->languages == (1U << PG_OPENCL | 1U << PG_CUDA);
    const enum pg_selftest_result result = run_test(
        request, found, index, device->languages >> PG_OPENCL & 1 ? PG_OPENCL : PG_CUDA, error);
    if (result == PG_SELFTEST_PASSED && has_both &&
        run_test(request, found, index, PG_CUDA, error) != PG_SELFTEST_PASSED) {
        device->languages = 1U << PG_OPENCL;
        pg_log("warning: %s will run no CUDA kernel, since it failed the self-test in CUDA: %s",
               device->name, error->text);
    }
    return result;
}

/* The log has all of a compiler's report, and the status as much as one line holds. */
static void test_device(const struct pg_donation_request *request, struct pg_donation *donation,
                        size_t index)
{
    struct pg_error error;
    const enum pg_selftest_result result = run_tests(request, &donation->found, index, &error);
    donation->passed |= (uint32_t)(result == PG_SELFTEST_PASSED) << index;
    donation->wrong |= (uint32_t)(result == PG_SELFTEST_WRONG) << index;
    donation->is_doubtful |= result == PG_SELFTEST_UNFINISHED;
    if (result == PG_SELFTEST_PASSED)
        return;
    if (result == PG_SELFTEST_UNFINISHED)
        pg_error_set(&error, PG_FAILED, "it could not run the self-test: %s", error.text);
    pg_log("withholding device %zu, %s: %s", index, donation->found.devices[index].name,
           error.text);
    set_text(donation->withheld[index], PG_WITHHELD_TEXT_MAX, &error);
}

static void recall_tests(struct pg_donation *donation, const struct pg_donation *before)
{
    for (size_t i = 0; before && i < donation->found.count; i++) {
        const int was = pg_inventory_find(&before->found, &donation->found, i);
        if (was < 0)
            continue;
        donation->found.devices[i].languages = before->found.devices[was].languages;
        donation->passed |= (before->passed >> was & 1) << i;
        donation->wrong |= (before->wrong >> was & 1) << i;
        if (before->wrong >> was & 1)
            memcpy(donation->withheld[i], before->withheld[was], PG_WITHHELD_TEXT_MAX);
    }
}

static bool donate(const struct pg_donation_request *request, struct pg_donation *donation,
                   struct pg_error *why_not)
{
    if (!may_donate(request, donation, why_not))
        return false;
    for (size_t i = 0; i < donation->found.count; i++)
        if ((donation->own & ~donation->passed & ~donation->wrong) >> i & 1)
            test_device(request, donation, i);
    donation->donated = donation->own & donation->passed;
    return donation->donated || pg_fail(why_not, PG_FAILED, "no device passed its self-test");
}

bool pg_donation_find(const struct pg_donation_request *request, const struct pg_donation *before,
                      struct pg_donation *donation, struct pg_error *error)
{
    struct pg_error note;
    struct pg_inventory *found = &donation->found;
    *donation = (struct pg_donation){.fingerprint = pg_drivers_fingerprint()};
    if (!pg_devices_list(request->home, before ? 2 * PG_LISTING_LIMIT : FIRST_LISTING_LIMIT, found,
                         &note))
        set_text(donation->no_device, PG_REASON_MAX, &note);
    donation->is_doubtful = found->trouble[0] || !found->count;

    if (!choose_devices(&request->policy, donation, &note)) {
        if (!before && !donation->is_doubtful)
            return pg_fail(error, note.status, "%s", note.text);
        donation->is_doubtful = true;
        if (found->count && !donation->own)
            set_text(donation->no_device, PG_REASON_MAX, &note);
    }
    recall_tests(donation, before);
    if (!donate(request, donation, &note))
        set_text(donation->not_donating, PG_REASON_MAX, &note);
    donation->own &= ~donation->wrong;
    return true;
}

bool pg_donation_extends(const struct pg_donation *donation, const struct pg_donation *before)
{
    for (size_t i = 0; i < before->found.count; i++)
        if (pg_inventory_find(&donation->found, &before->found, i) != (int)i)
            return false;
    return true;
}

void pg_donation_apply(const struct pg_donation *donation, struct pg_host_config *config)
{
    memcpy(config->node.devices, donation->found.devices, sizeof config->node.devices);
    memcpy(config->paths, donation->found.paths, sizeof config->paths);
    config->node.device_count = donation->found.count;
    config->node.donated = donation->donated;
    config->own_devices = donation->own;
    config->wrong_devices = donation->wrong;
    config->no_device = donation->no_device[0] ? donation->no_device : NULL;
    for (size_t i = 0; i < PG_DEVICES_MAX; i++)
        config->withheld[i] = donation->withheld[i][0] ? donation->withheld[i] : NULL;
}
