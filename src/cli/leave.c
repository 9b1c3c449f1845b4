#include <stdio.h>

#include "cli/ask.h"
#include "cli/command.h"

static void show(const json_t *result)
{
    (void)result;
    puts("the node has left; `peergrid node` brings it back");
}

static bool run(const struct pg_args *args, struct pg_error *error)
{
    return pg_ask(args, pg_question("leave"), show, NULL, error);
}

const struct pg_command pg_command_leave = {
    .name = "leave",
    .operands = "",
    .summary = "Tell the swarm goodbye and stop the node.",
    .flags = pg_json_flags,
    .run = run,
};
