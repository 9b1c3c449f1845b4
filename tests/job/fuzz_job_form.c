/* The binary decoders. Each is given the same bytes, and what it accepts must be safe to use. */
#include <assert.h>

#include "job/spec.h"
#include "job/task.h"

static void lay_out(const struct pg_task *task, const struct pg_launch *launch)
{
    struct pg_layout layout;
    pg_task_layout(task, launch, &layout);
    assert(layout.in_size <= INT64_MAX && layout.out_size <= INT64_MAX);
    for (size_t i = 0; i < launch->count; i++)
        assert(layout.in[i].size <= layout.in_size && layout.out[i].size <= layout.out_size);
}

static void try_launch(struct pg_bytes bytes, struct pg_error *error)
{
    struct pg_launch launch;
    if (pg_launch_decode(bytes, &launch, error) && launch.rows)
        lay_out(&(struct pg_task){.ends = &launch.rows, .pieces = 1}, &launch);
}

static void try_task(struct pg_bytes bytes, struct pg_error *error)
{
    static const struct pg_launch launch = {
        .rows = 1 << 20,
        .local = {2, 1},
        .count = 2,
        .args = {{PG_ROLE_IN, {PG_FLOAT, 3}, .count = 2, .halo = 5},
                 {PG_ROLE_REDUCE, {PG_LONG, 1}, .count = 7}},
    };
    struct pg_task task;
    if (!pg_task_decode(bytes, &launch, &task, error))
        return;
    assert(task.first < task.ends[0] && task.ends[task.pieces - 1] <= launch.rows);
    lay_out(&task, &launch);
    pg_task_free(&task);
}

static void try_spec(struct pg_bytes bytes, struct pg_error *error)
{
    struct pg_spec *spec = pg_spec_decode(bytes, error);
    if (!spec)
        return;
    struct pg_buf text = {0};
    pg_spec_print(spec, &text);
    assert(pg_spec_name(spec) && pg_spec_output(spec, 0));
    pg_buf_free(&text);
    pg_spec_free(spec);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct pg_bytes bytes = {data, size};
    struct pg_error error;
    struct pg_program program;
    struct pg_signature signature;
    if (pg_program_decode(bytes, &program, &error))
        pg_program_free(&program);
    if (pg_signature_decode(bytes, &signature, &error))
        for (size_t i = 0; i < signature.count; i++)
            assert(pg_element_size(signature.params[i].element) <= PG_LANES_MAX * sizeof(double));
    try_launch(bytes, &error);
    try_task(bytes, &error);
    try_spec(bytes, &error);
    return 0;
}
