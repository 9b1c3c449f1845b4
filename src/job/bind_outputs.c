/* Each output's tolerance and file, and whether those that share a file make a table. */
#include "job/bound.h"
#include "table/npy.h"

static const struct pg_rule *out_rule(const struct pg_bound *bound, size_t index)
{
    return pg_spec_find(bound->spec, PG_RULE_OUT, "arg", bound->signature.params[index].name);
}

static struct pg_tolerance tolerance_of(const struct pg_bound *bound, size_t index)
{
    static const struct pg_tolerance usual = {.rtol = 1e-4, .atol = -1};
    const struct pg_rule *job = bound->spec->rules[PG_RULE_VERIFY], *out = out_rule(bound, index);
    return (struct pg_tolerance){
        pg_rule_number(out, "rtol", pg_rule_number(job, "rtol", usual.rtol)),
        pg_rule_number(out, "atol", pg_rule_number(job, "atol", usual.atol))};
}

static size_t file_of(const struct pg_bound *bound, size_t index)
{
    const char *path = pg_rule_get(out_rule(bound, index), "src");
    size_t file = 0;
    while (path && strcmp(pg_spec_output(bound->spec, file), path) != 0)
        file++;
    return file;
}

/* Whether the reduction `index` is as long as all else in its file. */
static bool has_room(const struct pg_bound *bound, size_t index)
{
    const size_t file = bound->bindings[index].output;
    for (size_t i = 0; i < bound->plan.launch.count; i++) {
        if (!bound->bindings[i].width || bound->bindings[i].output != file)
            continue;
        if (bound->plan.launch.args[i].role != PG_ROLE_REDUCE ||
            (i < index && pg_bound_output_rows(bound, i) != pg_bound_output_rows(bound, index)))
            return false;
    }
    return file != 0 || bound->kept.count == 0;
}

static bool refuse_sharing(const struct pg_bound *bound, size_t index, struct pg_error *error)
{
    const struct pg_rule *out = out_rule(bound, index);
    return pg_fail_at(error, out->origin,
                      "the reduction '%s' cannot share a file with columns of another length; give "
                      "it one of its own with src=\"FILE\" or --reduce %s=%s:%s:FILE",
                      pg_rule_get(out, "arg"), pg_rule_get(out, "arg"), pg_rule_get(out, "reduce"),
                      pg_rule_get(out, "size"));
}

/* An array renames the kept one, and says so itself. */
static void warn_of_repeated_header(struct pg_bound *bound, size_t index)
{
    const char *name = bound->signature.params[index].name;
    const struct pg_binding *binding = &bound->bindings[index];
    if (binding->output != 0 || binding->width != 1 || binding->numbered ||
        pg_npy_is_named(pg_spec_output(bound->spec, 0)))
        return;
    PG_EACH (column, bound->kept) {
        const char *const *headers = bound->tables->main->source->headers;
        if (headers && strcmp(headers[*column], name) == 0)
            pg_buf_printf(&bound->notes,
                          "warning: the output has two columns '%s': the kept input, and then the "
                          "kernel's result\n",
                          name);
    }
}

bool pg_bind_outputs(struct pg_bound *bound, struct pg_error *error)
{
    const struct pg_launch *launch = &bound->plan.launch;
    uint64_t columns = 0;
    for (size_t i = 0; i < launch->count; i++) {
        bound->bindings[i].output = file_of(bound, i);
        bound->plan.tolerances[i] = tolerance_of(bound, i);
        columns += bound->bindings[i].width;
        warn_of_repeated_header(bound, i);
    }
    if (columns == 0)
        return pg_fail(error, PG_BAD_INPUT,
                       "'%s' has no output; give it a global pointer that is not const, such as "
                       "'global float *y'",
                       bound->signature.entry);
    if (columns + bound->kept.count > PG_COLUMNS_MAX)
        return pg_fail(error, PG_BAD_INPUT, "the output passes the limit of %d columns",
                       PG_COLUMNS_MAX);

    for (size_t i = 0; i < launch->count; i++)
        if (launch->args[i].role == PG_ROLE_REDUCE && !has_room(bound, i))
            return refuse_sharing(bound, i, error);
    return true;
}
