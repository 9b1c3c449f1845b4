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
    show_withheld(json_object_get(status, "withheld"));
    printf("peers     %lld online\n", pg_json_integer(status, "peers"));
    printf("given     %lld rows since it started\n", pg_json_integer(status, "rows_given"));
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
