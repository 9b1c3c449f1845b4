/* The spool holds an author for every chunk, and then each output argument in turn: all its rows,
 * or an array for every chunk. */
#include "job/results.h"

void pg_span_layout(const struct pg_plan *plan, struct pg_span span, struct pg_layout *layout)
{
    struct pg_task task = pg_grid_task(&plan->grid, &plan->launch, span);
    pg_task_layout(&task, &plan->launch, layout);
    pg_task_free(&task);
}

/* The bytes that `arg` gives in the chunks before `chunk`. */
static uint64_t bytes_before(const struct pg_plan *plan, const struct pg_arg *arg, uint64_t chunk)
{
    if (arg->role == PG_ROLE_OUT || arg->role == PG_ROLE_IN_OUT)
        return pg_grid_start(&plan->grid, chunk) * pg_arg_size(arg);
    return arg->role == PG_ROLE_REDUCE ? chunk * pg_arg_size(arg) : 0;
}

/* Whether every place in the spool is one that a file can have. */
static bool fits_a_file(const struct pg_plan *plan)
{
    uint64_t chunk_bytes = sizeof(struct pg_id);
    for (size_t i = 0; i < plan->launch.count; i++)
        if (plan->launch.args[i].role == PG_ROLE_REDUCE)
            chunk_bytes += pg_arg_size(&plan->launch.args[i]);
    return plan->grid.chunks < PG_ROWS_MAX / chunk_bytes;
}

/* Copy the sections of `span` to the spool from `from`, or else from the spool to `to`. */
static bool transfer(const struct pg_results *results, struct pg_span span, const uint8_t *from,
                     uint8_t *to, struct pg_error *error)
{
    const struct pg_plan *plan = results->plan;
    struct pg_layout layout;
    pg_span_layout(plan, span, &layout);

    uint64_t start = plan->grid.chunks * sizeof(struct pg_id);
    for (size_t i = 0; i < plan->launch.count; i++) {
        const struct pg_arg *arg = &plan->launch.args[i];
        const struct pg_section *out = &layout.out[i];
        const uint64_t place = start + bytes_before(plan, arg, span.first);
        if (!(from ? pg_spool_write(&results->spool, from + out->offset, out->size, place, error)
                   : pg_spool_read(&results->spool, to + out->offset, out->size, place, error)))
            return false;
        start += bytes_before(plan, arg, plan->grid.chunks);
    }
    return true;
}

static bool save_author(const struct pg_results *results, struct pg_span span,
                        const struct pg_id *author, struct pg_error *error)
{
    struct pg_id *authors = pg_resize(NULL, span.count, sizeof *authors);
    for (uint64_t i = 0; i < span.count; i++)
        authors[i] = *author;
    bool ok = pg_spool_write(&results->spool, authors, span.count * sizeof *authors,
                             span.first * sizeof *authors, error);
    free(authors);
    return ok;
}

bool pg_results_save(struct pg_results *results, struct pg_span span, const struct pg_id *author,
                     const void *payload, struct pg_error *error)
{
    if (!fits_a_file(results->plan))
        return pg_fail(error, PG_FAILED,
                       "the results of so many chunks would not fit any disk; use larger tasks");
    return pg_spool_open(&results->spool, error) && transfer(results, span, payload, NULL, error) &&
           (!author || save_author(results, span, author, error));
}

bool pg_results_load(const struct pg_results *results, struct pg_span span, void *payload,
                     struct pg_error *error)
{
    return transfer(results, span, NULL, payload, error);
}

bool pg_results_author(const struct pg_results *results, uint64_t chunk, struct pg_id *author,
                       struct pg_error *error)
{
    return pg_spool_read(&results->spool, author, sizeof *author, chunk * sizeof *author, error);
}
