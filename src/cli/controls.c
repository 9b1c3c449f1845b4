/* `pause`, `resume` and `reload`. */
#include <stdio.h>

#include "cli/ask.h"
#include "cli/command.h"

static void show(const json_t *status)
{
    printf("%s: %s\n", pg_json_string(status, "state"), pg_json_string(status, "reason"));
}

static bool pause_node(const struct pg_args *args, struct pg_error *error)
{
    return pg_ask(args, pg_question("pause"), show, NULL, error);
}

static bool resume_node(const struct pg_args *args, struct pg_error *error)
{
    return pg_ask(args, pg_question("resume"), show, NULL, error);
}

static bool reload_node(const struct pg_args *args, struct pg_error *error)
{
    return pg_ask(args, pg_question("reload"), show, NULL, error);
}

const struct pg_command pg_command_pause = {
    .name = "pause",
    .operands = "",
    .summary = "Take the devices back from others at once, until `resume`.",
    .flags = pg_json_flags,
    .run = pause_node,
};

const struct pg_command pg_command_resume = {
    .name = "resume",
    .operands = "",
    .summary = "Donate again, as far as the node's settings allow.",
    .flags = pg_json_flags,
    .run = resume_node,
};

const struct pg_command pg_command_reload = {
    .name = "reload",
    .operands = "",
    .summary = "Have the node read config.xml again, as SIGHUP does.",
    .flags = pg_json_flags,
    .run = reload_node,
};
