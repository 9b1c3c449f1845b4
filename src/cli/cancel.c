#include <stdio.h>

#include "cli/ask.h"
#include "cli/command.h"

static void show(const json_t *job)
{
    const char *state = pg_json_string(job, "state");
    printf("job %.*s %s%s\n", PG_ID_SHORT_DIGITS, pg_json_string(job, "job"),
           strcmp(state, "cancelled") == 0 ? "is " : "had already ended: ", state);
}

static bool run(const struct pg_args *args, struct pg_error *error)
{
    json_t *request = pg_question("cancel");
    json_object_set_new(request, "job", pg_json_text(args->operands.items[0]));
    return pg_ask(args, request, show, NULL, error);
}

const struct pg_command pg_command_cancel = {
    .name = "cancel",
    .operands = "JOB",
    .summary = "Stop a job on every peer. The start of its id is enough.",
    .least_operands = 1,
    .most_operands = 1,
    .flags = pg_json_flags,
    .run = run,
};
