#include <stdio.h>

#include "cli/ask.h"
#include "cli/command.h"
#include "cli/show.h"

static void show_reachability(const json_t *status)
{
    const json_t *addresses = json_object_get(status, "addresses");
    const json_int_t relays = pg_json_integer(status, "relays");
    for (size_t i = 0; i < json_array_size(addresses); i++)
        printf("address   %s\n", json_string_value(json_array_get(addresses, i)));
    if (json_array_size(addresses) == 0)
        printf("address   %s, which no peer has been able to dial yet\n",
               pg_json_string(status, "address"));
    if (relays)
        printf("relays    others reach it through %lld\n", relays);
    if (pg_json_integer(status, "circuits"))
        printf("relaying  %lld connections for others\n", pg_json_integer(status, "circuits"));
}

static void show_withheld(const json_t *withheld)
{
    for (size_t i = 0; i < json_array_size(withheld); i++) {
        const json_t *device = json_array_get(withheld, i);
        printf("withheld  %s: %s\n", pg_json_string(device, "name"),
               pg_json_string(device, "reason"));
    }
}

/* With one device, the node's state has said it already. */
static void show_paused(const json_t *devices)
{
    for (size_t i = 0; json_array_size(devices) > 1 && i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        if (pg_json_string(device, "paused")[0])
            printf("paused    %s: %s\n", pg_json_string(device, "name"),
                   pg_json_string(device, "paused"));
    }
}

static void show_policy(const json_t *policy)
{
    const json_t *allowed = json_object_get(policy, "allow");
    printf("policy    %s, %lld%% of the time",
           strcmp(pg_json_string(policy, "when"), "idle") == 0 ? "when idle" : "always",
           pg_json_integer(policy, "share"));
    if (pg_json_string(policy, "hours")[0])
        printf(", %s", pg_json_string(policy, "hours"));
    if (pg_json_integer(policy, "max_temperature"))
        printf(", under %lld C", pg_json_integer(policy, "max_temperature"));
    for (size_t i = 0; i < json_array_size(allowed); i++)
        printf("%s%s=%lld", i ? " " : ", for ", pg_json_string(json_array_get(allowed, i), "peer"),
               pg_json_integer(json_array_get(allowed, i), "weight"));
    putchar('\n');
}

static void show_work(const json_t *status, const char *key)
{
    const json_t *work = json_object_get(status, key);
    const double seconds = pg_json_number(work, "seconds");
    printf("%-9s %lld rows, in %.1f %s on devices\n", key, pg_json_integer(work, "rows"),
           seconds < 3600 ? seconds : seconds / 3600, seconds < 3600 ? "s" : "hours");
}

static void show_error(const json_t *status, const char *key, const char *after)
{
    if (pg_json_string(status, key)[0])
        printf("error     %s; %s\n", pg_json_string(status, key), after);
}

static void show(const json_t *status)
{
    if (!json_is_true(json_object_get(status, "running"))) {
        puts("no node is running; `peergrid node` starts one");
        return;
    }
    char *devices = pg_show_device_names(json_object_get(status, "devices"));
    printf("name      %s\n", pg_json_string(status, "name"));
    printf("id        %s\n", pg_json_string(status, "id"));
    show_reachability(status);
    printf("state     %s: %s\n", pg_json_string(status, "state"), pg_json_string(status, "reason"));
    printf("donating  %s\n", devices);
    show_paused(json_object_get(status, "devices"));
    show_withheld(json_object_get(status, "withheld"));
    show_policy(json_object_get(status, "policy"));
    show_error(status, "driver_error", "it will be asked again");
    show_error(status, "config_error", "the earlier settings hold");
    printf("peers     %lld online\n", pg_json_integer(status, "peers"));
    show_work(status, "given");
    show_work(status, "received");
    free(devices);
}

static bool run(const struct pg_args *args, struct pg_error *error)
{
    return pg_ask(args, pg_question("status"), show, "{\"running\": false}", error);
}

const struct pg_command pg_command_status = {
    .name = "status",
    .operands = "",
    .summary = "Show the node's state, and why it is or is not working.",
    .flags = pg_json_flags,
    .run = run,
};
