#include "job/output.h"

#include <inttypes.h>

#include "job/results.h"
#include "job/total.h"

struct pg_output {
    const struct pg_bound *bound;
    struct pg_sink *const *sinks;
    struct pg_kept *kept;
    struct pg_total *totals[PG_ARGS_MAX]; /* NULL unless the argument is reduced */
    PG_VEC(struct pg_column_write) writes;
};

static bool goes_to(const struct pg_bound *bound, size_t arg, size_t file)
{
    return bound->bindings[arg].width && bound->bindings[arg].output == file;
}

static struct pg_field kept_field(struct pg_source *source, size_t column)
{
    return (struct pg_field){.name = source->headers ? pg_strdup(source->headers[column])
                                                     : pg_format("column_%zu", column + 1),
                             .kind = PG_FIELD_KEPT,
                             .columns = 1,
                             .cells = source->ops->cells(source, column)};
}

static struct pg_field result_field(const struct pg_bound *bound, size_t arg)
{
    const struct pg_binding *binding = &bound->bindings[arg];
    const struct pg_param *param = &bound->signature.params[arg];
    return (struct pg_field){.name = pg_strdup(param->name),
                             .kind = binding->numbered     ? PG_FIELD_NUMBERED
                                     : binding->width == 1 ? PG_FIELD_SINGLE
                                                           : PG_FIELD_LANES,
                             .columns = binding->width,
                             .cells = {PG_CELLS_NUMBERS, param->element.type}};
}

struct pg_schema pg_output_schema(const struct pg_bound *bound, size_t file)
{
    const struct pg_rule *rule = bound->spec->rules[PG_RULE_OUTPUT];
    struct pg_schema schema = {.rows = bound->plan.launch.rows,
                               .has_header = !pg_rule_says(rule, "header", "no"),
                               .keep_formulas = pg_rule_says(rule, "keep-formulas", "yes")};
    for (size_t i = 0; file == 0 && i < bound->kept.count; i++)
        PG_PUSH(schema.fields, kept_field(bound->tables->main->source, bound->kept.items[i]));
    for (size_t i = 0; i < bound->plan.launch.count; i++) {
        if (goes_to(bound, i, file)) {
            PG_PUSH(schema.fields, result_field(bound, i));
            schema.rows = pg_bound_output_rows(bound, i);
        }
    }
    return schema;
}

struct pg_output *pg_output_new(const struct pg_bound *bound, struct pg_sink *const *sinks,
                                struct pg_kept *kept)
{
    struct pg_output *output = pg_alloc(1, sizeof *output);
    *output = (struct pg_output){.bound = bound, .sinks = sinks, .kept = kept};
    for (size_t i = 0; i < bound->plan.launch.count; i++)
        if (bound->plan.launch.args[i].role == PG_ROLE_REDUCE)
            output->totals[i] = pg_total_new(&bound->plan.launch.args[i]);
    return output;
}

/* Add the columns of `arg`, whose rows start at `from`, to the next write. */
static void add_columns(struct pg_output *output, size_t arg, const uint8_t *from)
{
    const struct pg_element element = output->bound->plan.launch.args[arg].element;
    const size_t width = output->bound->bindings[arg].width;
    const size_t run = element.lanes == 3 ? 3 : width;
    for (size_t cell = 0; cell < width; cell += run)
        PG_PUSH(output->writes, (struct pg_column_write){
                                    .count = run,
                                    .type = element.type,
                                    .from = from + pg_cell_offset(element, cell),
                                    .stride = pg_cell_offset(element, width),
                                });
}

static bool flush(struct pg_output *output, size_t file, uint64_t rows, struct pg_error *error)
{
    struct pg_sink *sink = output->sinks[file];
    const size_t count = output->writes.count;
    output->writes.count = 0;
    return count == 0 || sink->ops->write(sink, rows, output->writes.items, count, error);
}

static bool add_kept(struct pg_output *output, struct pg_range *rows, struct pg_error *error)
{
    const struct pg_texts *texts = pg_kept_load(output->kept, rows, error);
    for (size_t i = 0; texts && i < output->bound->kept.count; i++)
        PG_PUSH(output->writes, (struct pg_column_write){.texts = &texts[i]});
    return texts;
}

static bool write_rows(struct pg_output *output, size_t file, struct pg_range rows,
                       const struct pg_layout *layout, const uint8_t *payload,
                       struct pg_error *error)
{
    const struct pg_launch *launch = &output->bound->plan.launch;
    for (struct pg_range run = rows; run.first < rows.end;
         run = (struct pg_range){run.end, rows.end}) {
        if (file == 0 && output->kept && !add_kept(output, &run, error))
            return false;
        for (size_t i = 0; i < launch->count; i++)
            if (goes_to(output->bound, i, file) && !output->totals[i])
                add_columns(output, i,
                            payload + layout->out[i].offset +
                                (run.first - rows.first) * pg_arg_size(&launch->args[i]));
        if (!flush(output, file, run.end - run.first, error))
            return false;
    }
    return true;
}

bool pg_output_add(struct pg_output *output, struct pg_span span, const void *payload,
                   struct pg_error *error)
{
    const struct pg_plan *plan = &output->bound->plan;
    struct pg_layout layout;
    pg_span_layout(plan, span, &layout);

    for (size_t i = 0; i < plan->launch.count; i++)
        for (uint64_t chunk = 0; output->totals[i] && chunk < span.count; chunk++)
            pg_total_add(output->totals[i], (const uint8_t *)payload + layout.out[i].offset +
                                                chunk * pg_arg_size(&plan->launch.args[i]));

    const struct pg_range rows = {pg_grid_start(&plan->grid, span.first),
                                  pg_grid_start(&plan->grid, span.first + span.count)};
    for (size_t file = 0; file < PG_SPEC_FILES_MAX; file++)
        if (output->sinks[file] && !write_rows(output, file, rows, &layout, payload, error))
            return false;
    return true;
}

static bool write_totals(struct pg_output *output, size_t file, struct pg_error *error)
{
    const struct pg_bound *bound = output->bound;
    uint8_t *arrays[PG_ARGS_MAX] = {0};
    uint64_t rows = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < bound->plan.launch.count; i++) {
        if (!output->totals[i] || !goes_to(bound, i, file))
            continue;
        arrays[i] = pg_alloc(pg_arg_size(&bound->plan.launch.args[i]), 1);
        ok = pg_total_store(output->totals[i], bound->signature.params[i].name, arrays[i], error);
        add_columns(output, i, arrays[i]);
        rows = pg_bound_output_rows(bound, i);
    }
    ok = ok && flush(output, file, rows, error);
    for (size_t i = 0; i < PG_ARGS_MAX; i++)
        free(arrays[i]);
    return ok;
}

bool pg_output_finish(struct pg_output *output, struct pg_error *error)
{
    for (size_t file = 0; file < PG_SPEC_FILES_MAX; file++) {
        struct pg_sink *sink = output->sinks[file];
        if (sink && !(write_totals(output, file, error) && sink->ops->finish(sink, error)))
            return false;
    }
    return true;
}

void pg_output_free(struct pg_output *output)
{
    if (!output)
        return;
    for (size_t i = 0; i < PG_ARGS_MAX; i++)
        pg_total_free(output->totals[i]);
    free(output->writes.items);
    free(output);
}
