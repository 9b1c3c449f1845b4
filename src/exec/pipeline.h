/* exec/pipeline.h: which rows cross to and from a device that has memory of its own, and when.
 *
 * A task's buffers are whole on the device, but are filled and emptied a part at a time:
 *
 *     uploads     1 2 3 4
 *     launches      1 2 3 4
 *     downloads       1 2 3 4
 *
 * Whole tables and reductions cross in one go, as does everything in a split check, which must see
 * what a kernel does outside its rows. The functions are those of struct pg_backend. */
#ifndef PG_EXEC_PIPELINE_H
#define PG_EXEC_PIPELINE_H

#include "exec/stages.h"

/* Set `stages` and `compute_units`, and zero the rest. */
struct pg_pipeline {
    struct pg_stages stages;
    uint32_t compute_units;

    const struct pg_launch *launch;
    const struct pg_task *task;
    uint64_t part_rows;          /* in the last launch's parts */
    uint64_t launched, finished; /* the ends of those rows */
    bool has_new_uploads;        /* which no launch has been made to wait for */
    struct pg_pipeline_buffer {
        struct pg_view view; /* its data is NULL unless it is attached */
        bool by_rows, is_used, is_detached;
        size_t uploaded, downloaded; /* bytes from its start */
    } buffers[PG_ARGS_MAX];
};

void pg_pipeline_begin(struct pg_pipeline *pipeline, const struct pg_launch *launch,
                       const struct pg_task *task);
bool pg_pipeline_attach(struct pg_pipeline *pipeline, size_t arg, const struct pg_view *view,
                        struct pg_failure *failure);
void pg_pipeline_detach(struct pg_pipeline *pipeline, size_t arg);
bool pg_pipeline_launch(struct pg_pipeline *pipeline, const struct pg_ndrange *range,
                        struct pg_failure *failure);
bool pg_pipeline_finish(struct pg_pipeline *pipeline, struct pg_failure *failure);

#endif
