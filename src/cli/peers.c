#include "cli/ask.h"
#include "cli/command.h"
#include "cli/show.h"

static char *row(const json_t *peer)
{
    char *devices = pg_show_device_names(json_object_get(peer, "devices"));
    char *cells = pg_format("%s\t%.*s\t%s\t%s\t%s\t%.0f\t%s", pg_json_string(peer, "name"),
                            PG_ID_SHORT_DIGITS, pg_json_string(peer, "id"),
                            pg_json_string(peer, "address"), pg_json_string(peer, "route"),
                            pg_json_string(peer, "state"), pg_json_number(peer, "rating"), devices);
    free(devices);
    return cells;
}

static void show(const json_t *peers)
{
    pg_show_table("NAME\tID\tADDRESS\tROUTE\tSTATE\tRATING\tDEVICES", peers, row);
}

static bool run(const struct pg_args *args, struct pg_error *error)
{
    return pg_ask(args, pg_question("peers"), show, NULL, error);
}

const struct pg_command pg_command_peers = {
    .name = "peers",
    .operands = "",
    .summary = "List the other members of the swarm.",
    .flags = pg_json_flags,
    .run = run,
};
