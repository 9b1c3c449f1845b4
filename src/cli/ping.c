#include <stdio.h>

#include "cli/ask.h"
#include "cli/command.h"

static const struct pg_spec_flag FLAGS[] = {
    {"bytes", "N", "how much to send to measure throughput, like 50M; default 1M; 0 for none"},
    {"json", NULL, "print JSON"},
    {0},
};

static void show(const json_t *ping)
{
    printf("%s (%.*s): %s, round trip %.2f ms", pg_json_string(ping, "name"), PG_ID_SHORT_DIGITS,
           pg_json_string(ping, "id"), pg_json_string(ping, "route"),
           pg_json_number(ping, "round_trip_ms"));
    if (pg_json_integer(ping, "bytes"))
        printf(", %.2f MB/s over %lld bytes", pg_json_number(ping, "bytes_per_second") / 1e6,
               pg_json_integer(ping, "bytes"));
    putchar('\n');
}

static bool run(const struct pg_args *args, struct pg_error *error)
{
    uint64_t bytes = 1 << 20;
    if (!pg_args_size(args, "bytes", 0, &bytes, error))
        return false;
    json_t *request = pg_question("ping");
    json_object_set_new(request, "peer", pg_json_text(args->operands.items[0]));
    json_object_set_new(request, "bytes", json_integer((json_int_t)bytes));
    return pg_ask(args, request, show, NULL, error);
}

const struct pg_command pg_command_ping = {
    .name = "ping",
    .operands = "PEER",
    .summary = "Show the route to a peer, by name or id, with its round trip and throughput.",
    .least_operands = 1,
    .most_operands = 1,
    .flags = FLAGS,
    .run = run,
};
