#include "exec/pipeline.h"

#include "base/alloc.h"

enum {
    PART_BYTES = 2 << 20,  /* copied for one part: they take far longer than its calls do */
    ITEMS_PER_UNIT = 8192, /* in one part, at least: units fall idle as each launch ends */
};

void pg_pipeline_begin(struct pg_pipeline *pipeline, const struct pg_launch *launch,
                       const struct pg_task *task)
{
    pipeline->launch = launch;
    pipeline->task = task;
    pipeline->launched = pipeline->finished = task->first;
}

/* How much of a buffer of rows lies before `row`. */
static size_t bytes_before(const struct pg_pipeline *pipeline, size_t index, uint64_t row)
{
    const struct pg_arg *arg = &pipeline->launch->args[index];
    const struct pg_view *view = &pipeline->buffers[index].view;
    const uint64_t rows = row - (uint64_t)view->first / arg->count;
    return PG_MIN(rows, view->size / pg_arg_size(arg)) * pg_arg_size(arg);
}

/* Take a buffer's uploads or downloads as far as byte `end`. */
static bool copy_until(struct pg_pipeline *pipeline, enum pg_queue queue, size_t index, size_t end,
                       struct pg_failure *failure)
{
    struct pg_pipeline_buffer *buffer = &pipeline->buffers[index];
    size_t *done = queue == PG_UPLOADS ? &buffer->uploaded : &buffer->downloaded;
    const size_t start = *done;
    if (end <= start)
        return true;
    *done = end;
    pipeline->has_new_uploads |= queue == PG_UPLOADS;
    return pg_stages_copy(&pipeline->stages, queue, (uint8_t *)buffer->view.data + start, index,
                          start, end - start, failure);
}

static bool order(const struct pg_pipeline *pipeline, enum pg_queue earlier, enum pg_queue later,
                  struct pg_failure *failure)
{
    return pipeline->stages.calls->order(pipeline->stages.driver, earlier, later, failure);
}

bool pg_pipeline_attach(struct pg_pipeline *pipeline, size_t arg, const struct pg_view *view,
                        struct pg_failure *failure)
{
    const struct pg_stages *stages = &pipeline->stages;
    const struct pg_arg *bound = &pipeline->launch->args[arg];
    const bool by_rows = pg_arg_is_per_row(bound) && !pipeline->task->check;
    const size_t given = by_rows && bound->role == PG_ROLE_OUT ? 0 : view->size;
    const size_t zeros = view->size - given + view->spare;
    pipeline->buffers[arg] = (struct pg_pipeline_buffer){
        .view = *view, .by_rows = by_rows, .uploaded = view->size - given};
    pipeline->has_new_uploads |= zeros > 0;
    return stages->calls->provide(stages->driver, arg, view, failure) &&
           (zeros == 0 || stages->calls->clear(stages->driver, arg, given, zeros, failure)) &&
           (by_rows || copy_until(pipeline, PG_UPLOADS, arg, given, failure));
}

void pg_pipeline_detach(struct pg_pipeline *pipeline, size_t arg)
{
    pipeline->buffers[arg].is_detached = true;
}

/* All that the rows before `end` may read or write. */
static bool upload_for(struct pg_pipeline *pipeline, uint64_t end, struct pg_failure *failure)
{
    const struct pg_launch *launch = pipeline->launch;
    if (launch->ties_rows)
        end = pg_task_next_cut(pipeline->task, launch, end - 1, 1);
    for (size_t i = 0; i < launch->count; i++) {
        const struct pg_pipeline_buffer *buffer = &pipeline->buffers[i];
        if (buffer->by_rows && !buffer->is_detached &&
            !copy_until(pipeline, PG_UPLOADS, i,
                        bytes_before(pipeline, i, end + launch->args[i].halo), failure))
            return false;
    }
    return true;
}

/* How much of each buffer no launch after those so far will write. False if none of that is new. */
static bool find_results(const struct pg_pipeline *pipeline, size_t ends[PG_ARGS_MAX])
{
    const struct pg_launch *launch = pipeline->launch;
    const uint64_t launched = pipeline->launched;
    const uint64_t settled =
        launch->ties_rows ? pg_task_cut(pipeline->task, launch, launched) : launched;
    bool any = false;
    for (size_t i = 0; i < launch->count; i++) {
        const struct pg_pipeline_buffer *buffer = &pipeline->buffers[i];
        const bool has_results = buffer->view.written && buffer->is_used;
        if (has_results && buffer->by_rows)
            ends[i] = bytes_before(pipeline, i, buffer->is_detached ? launched : settled);
        else
            ends[i] = has_results && buffer->is_detached ? buffer->view.size : 0;
        any |= ends[i] > buffer->downloaded;
    }
    return any;
}

static bool download(struct pg_pipeline *pipeline, const size_t ends[PG_ARGS_MAX],
                     struct pg_failure *failure)
{
    for (size_t i = 0; i < pipeline->launch->count; i++)
        if (!copy_until(pipeline, PG_DOWNLOADS, i, ends[i], failure))
            return false;
    return true;
}

static uint64_t rows_in_group(const struct pg_ndrange *range)
{
    return range->group_rows ? range->group_rows : range->local[range->row_dimension];
}

/* The last work-group may be padded. */
static uint64_t end_row(const struct pg_pipeline *pipeline, const struct pg_ndrange *range)
{
    const unsigned along = range->row_dimension;
    const uint64_t end = range->first[along] + range->size[along];
    const uint64_t row = range->group_rows ? end / range->local[along] * range->group_rows : end;
    return PG_MIN(row, pg_task_range(pipeline->task).end);
}

/* Earlier results are ordered before this launch is queued, so that they do not wait for it. They
 * are copied afterwards, so that it does not wait for a free stage. */
static bool launch_part(struct pg_pipeline *pipeline, const struct pg_ndrange *part,
                        struct pg_failure *failure)
{
    const uint64_t end = end_row(pipeline, part);
    size_t results[PG_ARGS_MAX] = {0};
    if (!upload_for(pipeline, end, failure) ||
        (pipeline->has_new_uploads && !order(pipeline, PG_UPLOADS, PG_LAUNCHES, failure)) ||
        (find_results(pipeline, results) && !order(pipeline, PG_LAUNCHES, PG_DOWNLOADS, failure)) ||
        !pipeline->stages.calls->launch(pipeline->stages.driver, part, failure))
        return false;
    pipeline->has_new_uploads = false;
    pipeline->launched = end;
    for (size_t i = 0; i < pipeline->launch->count; i++)
        pipeline->buffers[i].is_used = true;
    return download(pipeline, results, failure);
}

/* With nothing to copy by rows, a range is not cut. */
static uint64_t groups_in_part(const struct pg_pipeline *pipeline, const struct pg_ndrange *range)
{
    const struct pg_launch *launch = pipeline->launch;
    const unsigned along = range->row_dimension;
    uint64_t row_bytes = 0;
    for (size_t i = 0; i < launch->count; i++) {
        const struct pg_arg *arg = &launch->args[i];
        if (pipeline->buffers[i].by_rows)
            row_bytes += pg_arg_size(arg) * (arg->role == PG_ROLE_IN_OUT ? 2 : 1);
    }
    if (row_bytes == 0)
        return range->size[along] / range->local[along] + 1;
    const uint64_t items = (uint64_t)pipeline->compute_units * ITEMS_PER_UNIT;
    return 1 + PG_MAX(PART_BYTES / row_bytes / rows_in_group(range),
                      items / range->size[!along] / range->local[along]);
}

/* Parts are whole work-groups, and the last takes any rest. */
bool pg_pipeline_launch(struct pg_pipeline *pipeline, const struct pg_ndrange *range,
                        struct pg_failure *failure)
{
    const unsigned along = range->row_dimension;
    const uint64_t groups = groups_in_part(pipeline, range), size = groups * range->local[along];
    const uint64_t end = range->first[along] + range->size[along];
    pipeline->part_rows = groups * rows_in_group(range);
    struct pg_ndrange part = *range;
    for (; part.first[along] < end; part.first[along] += part.size[along]) {
        const uint64_t left = end - part.first[along];
        part.size[along] = left / 2 < size ? left : size;
        if (!launch_part(pipeline, &part, failure))
            return false;
    }
    return true;
}

/* The first part of the next slice, which is taken to be at most twice as long as this one. */
static bool upload_ahead(struct pg_pipeline *pipeline, struct pg_failure *failure)
{
    if (pipeline->task->check || pipeline->launched == pipeline->finished)
        return true;
    const uint64_t rows = 2 * PG_MIN(pipeline->launched - pipeline->finished, pipeline->part_rows);
    const uint64_t left = pg_task_range(pipeline->task).end - pipeline->launched;
    return upload_for(pipeline, pipeline->launched + PG_MIN(rows, left), failure);
}

/* The last part's results are left to come down beside the next launch, if there may be one. */
static bool download_detached(struct pg_pipeline *pipeline, struct pg_failure *failure)
{
    size_t results[PG_ARGS_MAX] = {0};
    bool any = false;
    find_results(pipeline, results);
    for (size_t i = 0; i < pipeline->launch->count; i++) {
        if (!pipeline->buffers[i].is_detached)
            results[i] = 0;
        any |= results[i] > 0;
    }
    return !any || (order(pipeline, PG_LAUNCHES, PG_DOWNLOADS, failure) &&
                    download(pipeline, results, failure));
}

bool pg_pipeline_finish(struct pg_pipeline *pipeline, struct pg_failure *failure)
{
    struct pg_stages *stages = &pipeline->stages;
    if (!upload_ahead(pipeline, failure) || !download_detached(pipeline, failure) ||
        !pg_stages_deliver(stages, failure) ||
        !stages->calls->wait_for_launches(stages->driver, failure))
        return false;
    pipeline->finished = pipeline->launched;
    for (size_t i = 0; i < pipeline->launch->count; i++)
        if (pipeline->buffers[i].is_detached)
            pipeline->buffers[i] = (struct pg_pipeline_buffer){0};
    return true;
}
