#include <stdio.h>

#include "cli/ask.h"
#include "cli/command.h"

static void show(const json_t *result)
{
    puts(pg_json_string(result, "invitation"));
}

static bool run(const struct pg_args *args, struct pg_error *error)
{
    return pg_ask(args, pg_question("invite"), show, NULL, error);
}

const struct pg_command pg_command_invite = {
    .name = "invite",
    .operands = "",
    .summary = "Print the line that lets another machine join. Keep it secret.",
    .flags = pg_json_flags,
    .run = run,
};
