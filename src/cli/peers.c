#include "cli/ask.h"
#include "cli/command.h"
#include "cli/show.h"

static char *row(const json_t *peer)
{
    const json_t *service = json_object_get(peer, "service_seconds");
    char *devices = pg_show_device_names(json_object_get(peer, "devices"));
    char *minutes = json_is_number(service) ? pg_format("%.0f min", json_number_value(service) / 60)
                                            : pg_strdup("no end");
    char *credibility = json_is_true(json_object_get(peer, "trusted"))
                            ? pg_strdup("trusted")
                            : pg_format("%.3f", pg_json_number(peer, "credibility"));
    char *cells = pg_format(
        "%s\t%.*s\t%s\t%s\t%s\t%s\t%.2f\t%s\t%.2f\t%.2f\t%s\t%.0f\t%s",
        pg_json_string(peer, "name"), PG_ID_SHORT_DIGITS, pg_json_string(peer, "id"),
        pg_json_string(peer, "address"), pg_json_string(peer, "route"),
        pg_json_string(peer, "state"), pg_json_string(peer, "group"),
        pg_json_number(peer, "availability"), minutes, pg_json_number(peer, "record"),
        pg_json_number(peer, "reliability"), credibility, pg_json_number(peer, "rating"), devices);
    free(devices);
    free(minutes);
    free(credibility);
    return cells;
}

static void show(const json_t *peers)
{
    pg_show_table("NAME\tID\tADDRESS\tROUTE\tSTATE\tGROUP\tAVAILABLE\tSERVICE\tRECORD\tRELIABLE\t"
                  "CREDIBLE\tRATING\tDEVICES",
                  peers, row);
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
