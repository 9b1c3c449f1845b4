#include "node/host/devices.h"
#include "base/log.h"
#include "cli/ask.h"
#include "cli/command.h"
#include "cli/show.h"

static char *row(const json_t *device)
{
    const json_t *languages = json_object_get(device, "languages");
    const char *runs = json_array_size(languages) > 1
                           ? "opencl, cuda"
                           : json_string_value(json_array_get(languages, 0));
    return pg_format("%lld\t%s\t%s\t%s\t%s\t%lld\t%lld\t%.1f GiB\t%s\t%.0f",
                     pg_json_integer(device, "index"), pg_json_string(device, "name"),
                     pg_json_string(device, "type"), runs, pg_json_string(device, "driver"),
                     pg_json_integer(device, "compute_units"), pg_json_integer(device, "mhz"),
                     pg_json_number(device, "memory") / (1 << 30),
                     json_is_true(json_object_get(device, "double")) ? "yes" : "no",
                     pg_json_number(device, "rating"));
}

static void show(const json_t *devices)
{
    pg_show_table("INDEX\tNAME\tTYPE\tRUNS\tDRIVER\tUNITS\tMHZ\tMEMORY\tDOUBLE\tRATING", devices,
                  row);
}

static bool run(const struct pg_args *args, struct pg_error *error)
{
    struct pg_inventory found;
    if (!pg_devices_list(args->home, PG_LISTING_LIMIT, &found, error))
        return false;
    if (found.trouble[0] && !pg_args_get(args, "quiet"))
        pg_log("warning: %s", found.trouble);
    if (found.no_cuda[0] && !pg_args_get(args, "quiet"))
        pg_log("CUDA kernels cannot run here: %s", found.no_cuda);
    json_t *listed = json_array();
    for (unsigned i = 0; i < found.count; i++)
        json_array_append_new(listed, pg_json_device(&found.devices[i], i));
    pg_show(args, listed, show);
    json_decref(listed);
    return true;
}

const struct pg_command pg_command_devices = {
    .name = "devices",
    .operands = "",
    .summary = "List this machine's devices and their ratings.",
    .flags = pg_json_flags,
    .run = run,
};
