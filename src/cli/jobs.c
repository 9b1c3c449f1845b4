#include "cli/ask.h"
#include "cli/command.h"
#include "cli/show.h"

static char *row(const json_t *job)
{
    const char *reason = pg_json_string(job, "reason");
    return pg_format("%.*s\t%s\t%s%s\t%lld/%lld\t%zu\t%.2f\t%.*s", PG_ID_SHORT_DIGITS,
                     pg_json_string(job, "job"), pg_json_string(job, "name"),
                     pg_json_string(job, "state"), pg_json_is_deputy(job) ? " (deputy)" : "",
                     pg_json_integer(job, "rows_done"), pg_json_integer(job, "rows"),
                     json_array_size(json_object_get(job, "peers")), pg_json_number(job, "seconds"),
                     (int)strcspn(reason, "\t\n"), reason);
}

static void show(const json_t *jobs)
{
    pg_show_table("JOB\tNAME\tSTATE\tROWS\tDEVICES\tSECONDS\tREASON", jobs, row);
}

static bool run(const struct pg_args *args, struct pg_error *error)
{
    return pg_ask(args, pg_question("jobs"), show, NULL, error);
}

const struct pg_command pg_command_jobs = {
    .name = "jobs",
    .operands = "",
    .summary = "List the jobs that this node has submitted, or is deputy for.",
    .flags = pg_json_flags,
    .run = run,
};
