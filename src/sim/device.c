#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "sim/draw.h"
#include "sim/job.h"

#define BUILD_TIME (500 * PG_MS)
#define ABORT_TIME (50 * PG_MS) /* one launch */
#define LONGEST_TASK 1e18       /* longer than any run, but it can be added to a time */

/* A task that comes this soon after a contact came during it. */
#define CONTACT_LENGTH (10 * PG_SECOND)

static const struct pg_signature SIGNATURE = {
    .entry = "model",
    .params = {{"x", PG_PARAM_READS, {PG_UCHAR, 1}}, {"y", PG_PARAM_WRITES, {PG_UCHAR, 1}}},
    .count = 2};

double pg_sim_run_time(const struct pg_sim_conduct *conduct, double base, double z)
{
    return base * fmax(1, conduct->run_mean + conduct->run_sigma * z);
}

double pg_sim_contact_gap(const struct pg_sim_conduct *conduct, double u)
{
    return pg_weibull(conduct->contact, conduct->contact_shape, u);
}

enum pg_sim_verdict pg_sim_verdict(const struct pg_sim_conduct *conduct, double u)
{
    if (u < conduct->error)
        return PG_SIM_ERROR;
    return u < conduct->error + conduct->wrong ? PG_SIM_WRONG : PG_SIM_CORRECT;
}

/* Whatever its memory, an honest one's rating is in proportion to its speed. */
struct pg_device pg_sim_device(const struct pg_sim_host *host)
{
    const struct pg_sim_conduct *conduct = &host->config.conduct;
    const uint64_t memory = conduct->memory ? conduct->memory : UINT64_C(8) << 30;
    struct pg_device device = {.name = "model",
                               .vendor = "peergrid",
                               .driver = "emulator",
                               .is_gpu = true,
                               .has_double = true,
                               .compute_units = 1,
                               .mhz = 1,
                               .memory = memory,
                               .max_buffer = memory};
    if (conduct->model) {
        snprintf(device.name, sizeof device.name, "model %" PRIu64, conduct->model);
        snprintf(device.vendor, sizeof device.vendor, "vendor %" PRIu64, conduct->model);
    }
    const double rating =
        PG_SIM_RATING * host->config.speed * (conduct->boast > 0 ? conduct->boast : 1);
    device.mhz = (uint32_t)fmin(ceil(rating / pg_device_rating(&device)), UINT32_MAX);
    return device;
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

static pg_time as_time(double seconds)
{
    return (pg_time)fmin(ceil(seconds * PG_SECOND), LONGEST_TASK);
}

/* Contacts at which nothing happens are drawn, but are no events. Where there would be a great
 * many, only the last are. */
static pg_time contact_from(struct pg_sim_host *host, pg_time time)
{
    enum { MOST_SKIPPED = 1000 };
    const struct pg_sim_conduct *conduct = &host->config.conduct;
    pg_time *contact_at = &host->device.contact_at;
    if (conduct->contact <= 0)
        return time;
    *contact_at = PG_MAX(*contact_at, time - as_time(MOST_SKIPPED * conduct->contact));
    while (*contact_at < time)
        *contact_at += as_time(pg_sim_contact_gap(conduct, pg_draw_fraction(&host->sim->rng)));
    return *contact_at;
}

/* The right output for the stint, if the input is the task's. */
static struct pg_sim_payload *compute(const struct pg_sim_job *job, const struct pg_action *action)
{
    const struct pg_sim_payload *input = action->payload;
    const uint64_t damage =
        input->fingerprint ^ pg_sim_input(job, action->task.first, pg_task_rows(&action->task));
    const uint64_t rows = pg_range_size(action->rows);
    struct pg_layout layout;
    pg_grid_layout(&job->plan.grid, &job->plan.launch, action->rows, &layout);
    return pg_sim_payload_new(layout.out_size,
                              pg_sim_kernel(pg_sim_input(job, action->rows.first, rows)) ^ damage);
}

/* How far an honest device is from the answer of model 0. */
static uint64_t divergence(struct pg_sim_host *host, const struct pg_sim_job *job)
{
    if (job->config.kernel == PG_SIM_UNSTEADY)
        return pg_rng_next(&host->sim->rng);
    return job->config.kernel == PG_SIM_CHAOTIC ? host->config.conduct.model << 16 : 0;
}

/* A task is fetched at one contact, and reported at the first after its end. */
static struct pg_sim_post *run(struct pg_sim_host *host, const struct pg_action *action)
{
    struct pg_sim *sim = host->sim;
    struct pg_sim_device *device = &host->device;
    const struct pg_sim_conduct *conduct = &host->config.conduct;
    const pg_time now = sim->agenda.now;
    device->job = pg_sim_job_of(sim, &action->id);
    const struct pg_sim_payload *input = action->payload;
    device->job->outcome.executions += action->number == 0 && input->errand != PG_ERRAND_PROBE;
    const double work = (double)pg_range_size(action->rows) * device->job->config.row_cost;
    const double z = conduct->run_sigma > 0 ? pg_draw_normal(&sim->rng) : 0;
    const double seconds = pg_sim_run_time(conduct, work / host->config.speed, z);
    const bool in_contact = now >= device->contact_at && now < device->contact_at + CONTACT_LENGTH;
    device->starts_at = in_contact ? now : contact_from(host, now);
    device->ends_at = device->starts_at + as_time(seconds);
    const pg_time delay = contact_from(host, device->ends_at) - now;

    /* The chances are for a whole task, so a stint has its part of them. */
    const double part = (double)pg_range_size(action->rows) / (double)pg_task_rows(&action->task);
    const enum pg_sim_verdict verdict = pg_sim_verdict(conduct, pg_draw_fraction(&sim->rng) / part);
    if (verdict == PG_SIM_ERROR)
        return pg_sim_post(host, delay,
                           (struct pg_event){.kind = PG_EVENT_FAULT,
                                             .fault = PG_FAULT_MACHINE,
                                             .text = "the task ended in an error"});
    struct pg_sim_payload *output = compute(device->job, action);
    output->fingerprint ^= verdict == PG_SIM_WRONG ? pg_rng_next(&sim->rng) | 1 : 0;
    output->fingerprint ^= divergence(host, device->job);
    pg_sim_sabotage(host, device->job, action, output);
    output->seconds = seconds;
    return pg_sim_post(host, delay,
                       (struct pg_event){.kind = PG_EVENT_RAN,
                                         .payload = output,
                                         .size = output->size,
                                         .text = "",
                                         .digests = {pg_sim_payload_digest(input),
                                                     pg_sim_payload_digest(output)}});
}

static struct pg_sim_post *prepare(struct pg_sim_host *host, pg_time delay)
{
    char *name = pg_strdup(pg_sim_device(host).name);
    struct pg_sim_post *post = pg_sim_post(
        host, delay,
        (struct pg_event){.kind = PG_EVENT_PREPARED, .signature = &SIGNATURE, .text = name});
    post->owned = name;
    return post;
}

void pg_sim_device_work(struct pg_sim_host *host, struct pg_action *action)
{
    assert(!host->device.answer);
    const struct pg_id *missing = missing_blob(host, action);
    const pg_time build = pg_sim_job_of(host->sim, &action->id)->config.build;
    if (missing)
        host->device.answer =
            pg_sim_post(host, PG_MS, (struct pg_event){.kind = PG_EVENT_BLOB_LOST, .id = *missing});
    else if (action->kind == PG_ACTION_RUN)
        host->device.answer = run(host, action);
    else
        host->device.answer = prepare(host, build ? build : BUILD_TIME);
}

void pg_sim_device_abort(struct pg_sim_host *host, struct pg_action *action)
{
    (void)action;
    if (!host->device.answer)
        return;
    pg_sim_unpost(host->device.answer);
    host->device.answer = pg_sim_post(
        host, ABORT_TIME,
        (struct pg_event){.kind = PG_EVENT_FAULT, .fault = PG_FAULT_MACHINE, .text = "aborted"});
}

void pg_sim_device_stop(struct pg_sim_host *host)
{
    struct pg_sim_device *device = &host->device;
    const pg_time now = host->sim->agenda.now;
    if (device->job && now > device->starts_at) {
        struct pg_metrics *metrics = &device->job->outcome.metrics;
        const double seconds = pg_seconds(PG_MIN(now, device->ends_at) - device->starts_at);
        metrics->computed += seconds;
        if (now >= device->ends_at && device->job->terms.no_checkpoints)
            PG_PUSH(metrics->latencies[PG_LATENCY_EXECUTION], seconds);
    }
    *device = (struct pg_sim_device){.contact_at = PG_MIN(device->contact_at, now)};
}

static void open_offer(void *owner)
{
    pg_sim_tell_offer(owner);
}

void pg_sim_tell_offer(struct pg_sim_host *host)
{
    const pg_time now = host->sim->agenda.now;
    const bool open = now >= host->offer.from && now < host->offer.until;
    if (host->node && host->offer.until)
        pg_sim_step(host, &(struct pg_event){.kind = PG_EVENT_OFFER,
                                             .duration = open ? host->offer.until - now : 0});
}

void pg_sim_offer(struct pg_sim_host *host, pg_time from, pg_time until)
{
    pg_agenda_cancel(&host->sim->agenda, &host->offer.opens);
    host->offer = (struct pg_sim_offer){from, until, {.fire = open_offer, .owner = host}};
    pg_agenda_set(&host->sim->agenda, &host->offer.opens, from);
    pg_sim_tell_offer(host);
}
