/* Computing a task: from its input payload to its output payload. */
#include "exec/runner.h"

#include "base/alloc.h"
#include "table/file.h"

/* An edge between tasks gets the least margin that can be had, so that a stray access faults.
 * An edge of the table gets more: a kernel may read past it and then discard the value. */
static struct pg_window_plan plan_rows(const struct pg_work *work, size_t index)
{
    const struct pg_arg *arg = &work->launch.args[index];
    const bool is_output = arg->role != PG_ROLE_IN;
    const struct pg_section *section =
        is_output ? &work->layout.out[index] : &work->layout.in[index];
    const uint64_t end = section->first_row + section->size / pg_arg_size(arg);
    const bool at_start = section->first_row == 0, at_end = end == work->launch.rows;
    const bool is_odd = work->task.first / pg_task_rows(&work->task) % 2;
    return (struct pg_window_plan){
        .type = arg->element.type,
        .size = section->size,
        .fd = is_output ? work->output : work->input,
        .offset = section->offset,
        .is_output = is_output,
        .spare_page = {at_start, at_end},
        .end_on_guard = !at_end && (at_start || is_odd),
    };
}

static bool open_rows(struct pg_runner *runner, size_t index)
{
    const struct pg_work *work = runner->work;
    const struct pg_arg *arg = &work->launch.args[index];
    const struct pg_section *in = &work->layout.in[index];
    const struct pg_window_plan plan = plan_rows(work, index);
    const uint64_t first_row = plan.is_output ? work->task.first : in->first_row;
    if (!pg_runner_open(runner, index, &plan, (int64_t)(first_row * arg->count)))
        return false;

    uint8_t *data = runner->slots[index].window.data;
    if (arg->role == PG_ROLE_OUT)
        memset(data, 0, plan.size);
    return arg->role != PG_ROLE_IN_OUT ||
           pg_file_read_at(work->input, data, plan.size,
                           in->offset + (first_row - in->first_row) * pg_arg_size(arg)) ||
           pg_runner_fail_errno(runner, "read its input");
}

static bool run_piece(struct pg_runner *runner, size_t piece)
{
    const struct pg_work *work = runner->work;
    const struct pg_arg *args = work->launch.args;
    for (size_t i = 0; i < work->launch.count; i++)
        if (args[i].role == PG_ROLE_REDUCE)
            pg_arg_fill_identity(&args[i], runner->slots[i].window.data);
    if (!pg_runner_run(runner, piece ? work->task.ends[piece - 1] : work->task.first,
                       work->task.ends[piece], piece + 1 < work->task.pieces))
        return false;
    for (size_t i = 0; i < work->launch.count; i++) {
        const size_t size = pg_arg_size(&args[i]);
        if (args[i].role == PG_ROLE_REDUCE &&
            !pg_file_write_at(work->output, runner->slots[i].window.data, size,
                              work->layout.out[i].offset + piece * size))
            return pg_runner_fail_errno(runner, "write its output");
    }
    return true;
}

/* Pieces matter only to reductions. */
static bool run_task(struct pg_runner *runner)
{
    const struct pg_work *work = runner->work;
    bool reduces = false;
    for (size_t i = 0; i < work->launch.count; i++)
        reduces = reduces || work->launch.args[i].role == PG_ROLE_REDUCE;
    if (!reduces)
        return pg_runner_run(runner, work->task.first, work->task.ends[work->task.pieces - 1],
                             false);
    for (size_t piece = 0; piece < work->task.pieces && !runner->aborted; piece++)
        if (!run_piece(runner, piece))
            return false;
    return true;
}

static bool store_output(struct pg_runner *runner)
{
    static const uint8_t zeros[PG_SECTION_ALIGN];
    const struct pg_work *work = runner->work;
    uint64_t end = 0;
    for (size_t i = 0; i < work->launch.count; i++) {
        const struct pg_section *section = &work->layout.out[i];
        if (section->size == 0)
            continue;
        if (!pg_file_write_at(work->output, zeros, section->offset - end, end) ||
            (pg_role_has_rows(work->launch.args[i].role) &&
             !pg_window_store(&runner->slots[i].window)))
            return pg_runner_fail_errno(runner, "write its output");
        end = section->offset + section->size;
    }
    return true;
}

bool pg_runner_compute(struct pg_runner *runner)
{
    const struct pg_launch *launch = &runner->work->launch;
    if (!pg_runner_begin(runner))
        return false;
    for (size_t i = 0; i < launch->count; i++)
        if (pg_role_has_rows(launch->args[i].role) && !open_rows(runner, i))
            return false;
    if (!run_task(runner) || !store_output(runner))
        return false;
    pg_runner_end(runner);
    return true;
}
