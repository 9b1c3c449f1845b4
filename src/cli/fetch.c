#include <unistd.h>

#include "base/log.h"
#include "cli/ask.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "job/reformat.h"
#include "node/host/control_client.h"
#include "node/host/job_folder.h"
#include "node/host/schema_json.h"
#include "table/npy.h"

static const struct pg_spec_flag FLAGS[] = {
    {"output", "FILE", "also -o; CSV or .npy; default the job's own, or standard output"},
    {"report", "FILE", "write the job's report as JSON"},
    {0},
};

struct fetch {
    const struct pg_args *args;
    struct pg_progress progress;
    struct pg_output *report, *main_output; /* the second only with -o */
    PG_VEC(struct pg_output *) outputs;
    PG_VEC(char *) paths;
};

/* Before the wait, so that a mistyped path is known at once. */
static bool open_flag(const struct fetch *fetch, const char *flag, struct pg_output **output,
                      struct pg_error *error)
{
    const char *path = pg_args_get(fetch->args, flag);
    *output = path ? pg_output_open(path, NULL, error) : NULL;
    return !path || *output;
}

static bool await_end(struct fetch *fetch, struct pg_error *error)
{
    const char *home = fetch->args->home;
    int node;
    if (!pg_control_connect(home, &node, error))
        return false;
    if (node < 0)
        return pg_fail(error, PG_FAILED, PG_NO_NODE, home);
    json_t *request = pg_question("fetch");
    json_object_set_new(request, "job", pg_json_text(fetch->args->operands.items[0]));
    const struct pg_watcher watcher =
        pg_progress_start(&fetch->progress, pg_args_get(fetch->args, "quiet"), false);
    return pg_control_call(node, request, NULL, watcher, error) &&
           pg_progress_has_ended(&fetch->progress, home, error);
}

static struct pg_output *open_output(struct fetch *fetch, const json_t *described, size_t index,
                                     struct pg_error *error)
{
    struct pg_output *output = index == 0 ? fetch->main_output : NULL;
    if (output) {
        fetch->main_output = NULL;
    } else {
        struct pg_buf path = {0};
        pg_json_bytes(described, "path", &path);
        PG_PUSH(fetch->paths, pg_buf_take(&path));
        output = pg_output_open(fetch->paths.items[fetch->paths.count - 1], NULL, error);
    }
    bool clashes = output && fetch->report && pg_output_clashes(fetch->report, output);
    PG_EACH (other, fetch->outputs)
        clashes |= output && pg_output_clashes(*other, output);
    if (output)
        PG_PUSH(fetch->outputs, output);
    if (clashes)
        pg_error_set(error, PG_BAD_INPUT, "one file is named for two outputs; give each its own");
    return clashes ? NULL : output;
}

static bool convert(const struct fetch *fetch, int kept, struct pg_schema *schema,
                    struct pg_output *output, struct pg_error *error)
{
    struct pg_buf warnings = {0};
    const bool converted =
        pg_reformat(kept, schema, pg_output_fd(output), pg_output_name(output), &warnings, error);
    char *lines = pg_buf_take(&warnings);
    for (char *rest = lines; *rest && !pg_args_get(fetch->args, "quiet");)
        pg_log("warning: %s", strsep(&rest, "\n"));
    free(lines);
    return converted;
}

/* The output is kept in the format that the job named, and -o may name the other. */
static bool fill_output(const struct fetch *fetch, int kept, const json_t *described,
                        struct pg_output *output, struct pg_error *error)
{
    if (pg_npy_is_in(kept) == pg_npy_is_named(pg_output_name(output)))
        return pg_output_copy(output, kept, error);
    struct pg_schema schema;
    const bool filled =
        pg_schema_unpack(json_object_get(described, "schema"), &schema)
            ? !schema.fields.count || convert(fetch, kept, &schema, output, error)
            : pg_fail(error, PG_FAILED,
                      "the types of the job's columns were not kept; fetch it as CSV");
    pg_schema_free(&schema);
    return filled;
}

static bool copy_outputs(struct fetch *fetch, struct pg_error *error)
{
    const char *home = fetch->args->home;
    struct pg_id job = {0};
    pg_id_parse(pg_json_string(fetch->progress.report, "job"), &job);
    json_t *result = pg_job_folder_result(home, &job, error);
    const json_t *outputs = json_object_get(result, "outputs");
    bool copied = result != NULL;
    for (size_t i = 0; copied && i < json_array_size(outputs); i++) {
        struct pg_output *output = open_output(fetch, json_array_get(outputs, i), i, error);
        if (!output)
            pg_error_set(error, error->status,
                         "%s; it is kept as %s/" PG_JOBS_FOLDER "/%s/output-%zu", error->text, home,
                         pg_id_hex(&job).text, i);
        const int kept = output ? pg_job_folder_output(home, &job, result, i, error) : -1;
        copied = kept >= 0 && fill_output(fetch, kept, json_array_get(outputs, i), output, error);
        if (kept >= 0)
            close(kept);
    }
    json_decref(result);
    return copied;
}

static bool run(const struct pg_args *args, struct pg_error *error)
{
    struct fetch fetch = {.args = args};
    pg_output_exit_on_signals();
    bool done = open_flag(&fetch, "output", &fetch.main_output, error) &&
                open_flag(&fetch, "report", &fetch.report, error) && await_end(&fetch, error) &&
                pg_progress_conclude(&fetch.progress, fetch.report, error) &&
                copy_outputs(&fetch, error);
    PG_EACH (output, fetch.outputs) {
        done = done && pg_output_publish(*output, error);
        pg_output_close(*output);
    }
    if (done)
        pg_progress_sum_up(&fetch.progress);

    PG_EACH (path, fetch.paths)
        free(*path);
    free(fetch.paths.items);
    free(fetch.outputs.items);
    pg_output_close(fetch.main_output);
    pg_output_close(fetch.report);
    json_decref(fetch.progress.report);
    return done;
}

const struct pg_command pg_command_fetch = {
    .name = "fetch",
    .operands = "JOB",
    .summary = "Wait for a detached or resumed job to end, and write its output.",
    .least_operands = 1,
    .most_operands = 1,
    .flags = FLAGS,
    .run = run,
};
