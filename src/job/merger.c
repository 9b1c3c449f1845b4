#include "job/merger.h"

#include <inttypes.h>

enum { BATCH_BYTES = 4 << 20 };

static bool is_new(const struct pg_merger *merger, struct pg_span span)
{
    const uint64_t chunks = merger->results.plan->grid.chunks;
    if (span.count == 0 || span.count > PG_PIECES_MAX || span.first >= chunks ||
        span.count > chunks - span.first)
        return false;
    struct pg_range run = {span.first, span.first + span.count};
    return !pg_ranges_hold(&merger->merged, &run) && run.end == span.first + span.count;
}

static bool write_span(struct pg_merger *merger, struct pg_span span, const void *payload,
                       struct pg_error *error)
{
    if (!pg_output_add(merger->output, span, payload, error))
        return false;
    merger->written += span.count;
    return true;
}

/* Write a few MiB of the `waiting` chunks whose turn has come. */
static bool write_from_disk(struct pg_merger *merger, uint64_t waiting, struct pg_error *error)
{
    struct pg_span span = {merger->written, PG_MIN(waiting, PG_PIECES_MAX)};
    struct pg_layout layout;
    pg_span_layout(merger->results.plan, span, &layout);
    while (span.count > 1 && layout.out_size > BATCH_BYTES) {
        span.count /= 2;
        pg_span_layout(merger->results.plan, span, &layout);
    }

    void *payload = pg_resize(NULL, layout.out_size, 1);
    bool ok = pg_results_load(&merger->results, span, payload, error) &&
              write_span(merger, span, payload, error);
    free(payload);
    return ok;
}

bool pg_merger_add(struct pg_merger *merger, struct pg_span span, const struct pg_id *author,
                   const void *payload, struct pg_error *error)
{
    if (!is_new(merger, span))
        return pg_fail(error, PG_FAILED,
                       "a result from chunk %" PRIu64
                       " on was merged before, or is not of this job",
                       span.first);

    const bool early = span.first != merger->written;
    if ((early || merger->keeps_all) &&
        !pg_results_save(&merger->results, span, merger->keeps_all ? author : NULL, payload, error))
        return false;
    pg_ranges_add(&merger->merged, (struct pg_range){span.first, span.first + span.count});
    if (early)
        return true;

    bool ok = write_span(merger, span, payload, error);
    for (const uint64_t end = merger->merged.items[0].end; ok && merger->written < end;)
        ok = write_from_disk(merger, end - merger->written, error);
    if (!merger->keeps_all && merger->merged.count == 1)
        pg_spool_close(&merger->results.spool);
    return ok;
}

bool pg_merger_recall(const struct pg_merger *merger, uint64_t chunk, struct pg_id *author,
                      void *payload, struct pg_error *error)
{
    if (!merger->keeps_all ||
        !pg_ranges_hold(&merger->merged, &(struct pg_range){chunk, chunk + 1}))
        return pg_fail(error, PG_FAILED, "no result is kept for chunk %" PRIu64, chunk);
    return pg_results_author(&merger->results, chunk, author, error) &&
           pg_results_load(&merger->results, (struct pg_span){chunk, 1}, payload, error);
}

bool pg_merger_finish(struct pg_merger *merger, struct pg_error *error)
{
    if (merger->written != merger->results.plan->grid.chunks)
        return pg_fail(error, PG_FAILED, "the job has no result for chunk %" PRIu64,
                       merger->written);
    return pg_output_finish(merger->output, error);
}

void pg_merger_free(struct pg_merger *merger)
{
    pg_spool_close(&merger->results.spool);
    free(merger->merged.items);
}
