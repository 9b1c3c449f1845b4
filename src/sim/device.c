#include <assert.h>
#include <math.h>

#include "sim/draw.h"
#include "sim/job.h"

#define BUILD_TIME (500 * PG_MS)
#define ABORT_TIME (50 * PG_MS) /* one launch */
#define LONGEST_TASK 1e18       /* longer than any run, but it can be added to a time */

static const struct pg_signature SIGNATURE = {
    .entry = "model",
    .params = {{"x", PG_PARAM_READS, {PG_UCHAR, 1}}, {"y", PG_PARAM_WRITES, {PG_UCHAR, 1}}},
    .count = 2};

/* Its rating is in proportion to its speed. */
struct pg_device pg_sim_device(const struct pg_sim_host *host)
{
    return (struct pg_device){.name = "model",
                              .vendor = "peergrid",
                              .driver = "emulator",
                              .is_gpu = true,
                              .has_double = true,
                              .compute_units = 16,
                              .mhz = (uint32_t)fmin(ceil(1000 * host->config.speed), UINT32_MAX),
                              .memory = UINT64_C(8) << 30,
                              .max_buffer = UINT64_C(8) << 30};
}

uint64_t pg_sim_kernel(uint64_t input)
{
    return ~input * UINT64_C(0x9e3779b97f4a7c15);
}

/* NULL if the host has all that the work needs. */
static const struct pg_id *missing_blob(const struct pg_sim_host *host,
                                        const struct pg_action *action)
{
    for (size_t i = 0; action->launch && i < action->launch->count; i++) {
        const struct pg_arg *arg = &action->launch->args[i];
        if (arg->role == PG_ROLE_WHOLE && !pg_sim_blob_size(host, &arg->blob))
            return &arg->blob;
    }
    return pg_sim_blob_size(host, &action->id) ? NULL : &action->id;
}

static struct pg_sim_post *run(struct pg_sim_host *host, const struct pg_action *action)
{
    struct pg_sim_job *job = pg_sim_job_of(host->sim, &action->id);
    const struct pg_sim_payload *input = action->payload;
    struct pg_layout layout;
    pg_task_layout(&action->task, action->launch, &layout);
    job->outcome.executions++;

    uint64_t output = pg_sim_kernel(input->fingerprint);
    if (pg_draw_chance(&host->sim->rng, host->config.conduct.wrong))
        output ^= pg_rng_next(&host->sim->rng) | 1;
    const double seconds =
        (double)pg_task_rows(&action->task) * job->config.row_cost / host->config.speed;
    return pg_sim_post(host, (pg_time)fmin(ceil(seconds * PG_SECOND), LONGEST_TASK),
                       (struct pg_event){.kind = PG_EVENT_RAN,
                                         .payload = pg_sim_payload_new(layout.out_size, output),
                                         .size = layout.out_size,
                                         .text = ""});
}

void pg_sim_device_work(struct pg_sim_host *host, struct pg_action *action)
{
    assert(!host->work);
    const struct pg_id *missing = missing_blob(host, action);
    if (missing)
        host->work =
            pg_sim_post(host, PG_MS, (struct pg_event){.kind = PG_EVENT_BLOB_LOST, .id = *missing});
    else if (action->kind == PG_ACTION_RUN)
        host->work = run(host, action);
    else
        host->work = pg_sim_post(
            host, BUILD_TIME,
            (struct pg_event){.kind = PG_EVENT_PREPARED, .signature = &SIGNATURE, .text = "model"});
}

void pg_sim_device_abort(struct pg_sim_host *host, struct pg_action *action)
{
    (void)action;
    if (!host->work)
        return;
    pg_sim_unpost(host->work);
    host->work = pg_sim_post(
        host, ABORT_TIME,
        (struct pg_event){.kind = PG_EVENT_FAULT, .fault = PG_FAULT_MACHINE, .text = "aborted"});
}
