#include "sim/job.h"

#include <assert.h>

#include "dht/distance.h"
#include "sim/logs.h"

enum {
    PROGRAM_SIZE = 2000,
    CHUNKS_WANTED = 4096,
    CHUNK_ROWS_MAX = 1 << 20,
    CHUNK_BYTES_MAX = 4 << 20,
    BYTES_PER_MICROSECOND = 500,
};

pg_time pg_sim_handling_time(uint64_t bytes)
{
    return (pg_time)(bytes / BYTES_PER_MICROSECOND) + 1;
}

static struct pg_grid make_grid(const struct pg_sim_job_config *config)
{
    const uint64_t fitting = CHUNK_BYTES_MAX / (config->row_bytes + config->result_bytes);
    const uint64_t most = PG_MIN(PG_MAX(fitting, 1), CHUNK_ROWS_MAX);
    uint64_t chunk_rows = config->task_rows ? config->task_rows : config->chunk_rows;
    if (!chunk_rows)
        chunk_rows = PG_MIN((config->rows - 1) / CHUNKS_WANTED + 1, most);
    assert(config->rows && chunk_rows);
    return (struct pg_grid){.rows = config->rows,
                            .chunks = (config->rows - 1) / chunk_rows + 1,
                            .chunk_rows = chunk_rows,
                            .fixed = config->task_rows != 0};
}

static void make_plan(struct pg_sim_job *job, struct pg_rng *rng)
{
    const struct pg_sim_job_config *config = &job->config;
    const struct pg_element byte = {PG_UCHAR, 1};
    struct pg_launch *launch = &job->plan.launch;
    job->plan.grid = make_grid(config);
    launch->rows = config->rows;
    launch->args[launch->count++] =
        (struct pg_arg){.role = PG_ROLE_IN, .element = byte, .count = config->row_bytes};
    launch->args[launch->count++] =
        (struct pg_arg){.role = config->reduces ? PG_ROLE_REDUCE : PG_ROLE_OUT,
                        .element = byte,
                        .count = config->result_bytes};
    if (!config->whole)
        return;
    const struct pg_id table = pg_random_id(rng);
    launch->args[launch->count++] = (struct pg_arg){
        .role = PG_ROLE_WHOLE, .element = byte, .count = config->whole, .blob = table};
    PG_PUSH(job->plan.wholes, (struct pg_whole){table, -1, config->whole});
}

/* Where the scheduler chooses their size, each stretch of missing rows counts as one task. */
static void count_tasks(struct pg_sim_job *job)
{
    const struct pg_ranges *merged = &job->merged;
    const struct pg_grid *grid = &job->plan.grid;
    uint64_t missing = merged->count + 1;
    if (grid->fixed)
        missing = grid->chunks - PG_MIN(job->outcome.accepted, grid->chunks);
    else if (merged->count)
        missing -=
            (merged->items[0].first == 0) + (merged->items[merged->count - 1].end == grid->rows);
    job->outcome.tasks = job->outcome.accepted + missing;
}

static struct pg_sim_job *new_job(struct pg_sim_host *host, const struct pg_sim_job_config *config)
{
    struct pg_sim *sim = host->sim;
    struct pg_sim_job *job = pg_alloc(1, sizeof *job);
    job->submitter = host;
    job->config = *config;
    if (!config->result_bytes)
        job->config.result_bytes = config->row_bytes;
    if (config->terms)
        job->terms = *config->terms;
    job->terms.policy.exact = config->kernel == PG_SIM_INTEGERS;
    job->id = pg_random_id(&sim->rng);
    job->program = pg_random_id(&sim->rng);
    job->submitted_at = sim->agenda.now;
    make_plan(job, &sim->rng);
    count_tasks(job);

    PG_PUSH(sim->jobs, job);
    pg_index_add(&sim->jobs_by_id, pg_index_key(&job->id), job);
    pg_index_add(&sim->jobs_by_id, pg_index_key(&job->program), job);
    PG_EACH (whole, job->plan.wholes)
        pg_index_add(&sim->jobs_by_id, pg_index_key(&whole->id), job);
    return job;
}

static void submit(struct pg_sim_job *job, bool resumed)
{
    const struct pg_sim_job_config *config = &job->config;
    const struct pg_submission submission = {
        .name = "model",
        .program = job->program,
        .program_size = PROGRAM_SIZE,
        .own_devices = job->submitter->config.speed > 0 && !config->remote,
        .referees = job->submitter->config.speed > 0,
        .use_peers = true,
        .terms = job->terms,
        .row_work = config->known ? config->row_cost * PG_SIM_RATING : 0,
        .logged = config->deputies || config->detached,
        .detached = config->detached,
        .resumed = resumed};
    pg_sim_step(
        job->submitter,
        &(struct pg_event){.kind = PG_EVENT_SUBMIT, .id = job->id, .submission = &submission});
}

const struct pg_sim_outcome *pg_sim_submit(struct pg_sim_host *host,
                                           const struct pg_sim_job_config *config)
{
    struct pg_sim_job *job = new_job(host, config);
    submit(job, false);
    return &job->outcome;
}

/* Its output is written again from the start. */
void pg_sim_job_resume(struct pg_sim_job *job)
{
    pg_ranges_clear(&job->merged);
    job->outcome.accepted = 0;
    job->outcome.metrics.useful = 0;
    count_tasks(job);
    submit(job, true);
}

void pg_sim_cancel(const struct pg_sim_outcome *outcome)
{
    const struct pg_sim_job *job = (const struct pg_sim_job *)outcome;
    pg_sim_step(job->submitter, &(struct pg_event){.kind = PG_EVENT_CANCEL, .id = job->id});
}

const struct pg_report *pg_sim_report(const struct pg_sim_outcome *outcome)
{
    const struct pg_sim_job *job = (const struct pg_sim_job *)outcome;
    const struct pg_report *report = job->report;
    for (size_t i = 0; !report || !pg_id_equal(&report->id, &job->id); i++)
        report = pg_node_job(job->submitter->node, i);
    return report;
}

void pg_sim_job_free(struct pg_sim_job *job)
{
    pg_action_free(&(struct pg_action){.report = job->report});
    pg_metrics_free(&job->outcome.metrics);
    free(job->plan.wholes.items);
    free(job->merged.items);
    PG_EACH (lie, job->told)
        free(*lie);
    free(job->told.items);
    pg_index_free(&job->lies);
    free(job);
}

/* The ids are drawn at random, so a key is as good as an id. */
struct pg_sim_job *pg_sim_job_of(const struct pg_sim *sim, const struct pg_id *id)
{
    return pg_index_find(&sim->jobs_by_id, pg_index_key(id), NULL);
}

uint64_t pg_sim_job_blob_size(const struct pg_sim_host *host, const struct pg_id *id)
{
    const struct pg_sim_job *job = pg_sim_job_of(host->sim, id);
    if (!job || job->submitter != host || job->report)
        return 0;
    return pg_id_equal(&job->program, id) ? PROGRAM_SIZE : job->config.whole;
}

uint64_t pg_sim_input(const struct pg_sim_job *job, uint64_t first, uint64_t rows)
{
    const uint64_t facts[] = {pg_sim_blob_fingerprint(&job->id), first, rows};
    const struct pg_id hash = pg_id_of(facts, sizeof facts);
    return pg_sim_blob_fingerprint(&hash);
}

void pg_sim_job_split(struct pg_sim_host *host, struct pg_sim_job *job,
                      const struct pg_action *action, uint64_t damage)
{
    struct pg_layout layout;
    pg_task_layout(&action->task, &job->plan.launch, &layout);
    const uint64_t input = pg_sim_input(job, action->task.first, pg_task_rows(&action->task));
    struct pg_sim_payload *payload = pg_sim_payload_new(layout.in_size, input ^ damage);
    payload->errand = action->errand;
    job->outcome.redone +=
        !action->errand && pg_sim_logs_had(host, &job->id, pg_task_range(&action->task));
    pg_sim_post(host, pg_sim_handling_time(layout.in_size),
                (struct pg_event){.kind = PG_EVENT_SPLIT,
                                  .id = job->id,
                                  .number = action->number,
                                  .payload = payload,
                                  .digests.input = pg_sim_payload_digest(payload),
                                  .size = layout.in_size});
}

/* Rows that are merged for a second time make a wrong output too. */
static void merge(struct pg_sim_job *job, const struct pg_action *action)
{
    const struct pg_sim_payload *output = action->payload;
    const uint64_t computed = pg_task_rows(&action->task), rows = pg_range_size(action->rows);
    const struct pg_sim_flaw flaw = pg_sim_flaw_of(job, output, pg_task_range(&action->task));
    const bool is_flawed = flaw.error && pg_range_overlaps(flaw.rows, action->rows);
    const uint64_t before = job->merged.size;
    pg_ranges_add(&job->merged, action->rows);
    job->outcome.accepted += action->number;
    job->outcome.wrong += is_flawed || job->merged.size != before + rows ||
                          !pg_task_has_part(&action->task, &job->plan.launch, action->rows);
    if (is_flawed)
        job->outcome.wrong_rows +=
            PG_MIN(flaw.rows.end, action->rows.end) - PG_MAX(flaw.rows.first, action->rows.first);
    job->outcome.metrics.useful += output->seconds * (double)rows / (double)computed;
    count_tasks(job);
    pg_sim_post(job->submitter, pg_sim_handling_time(output->size),
                (struct pg_event){.kind = PG_EVENT_MERGED, .id = job->id});
}

/* It takes about as long as the hybrid does on a real core. */
static void plan(struct pg_sim_host *host, struct pg_action *action)
{
    const struct pg_event planned = {
        .kind = PG_EVENT_PLANNED, .id = action->id, .allotment = action->allotment};
    const pg_time lanes = action->allotment->count;
    pg_allot(action->allotment);
    pg_sim_post(host, 100 + lanes * (100 + lanes / 5), planned)->owned = action->allotment;
    action->allotment = NULL;
}

/* A device that runs a task in one piece records its own time, which its node cannot tell from the
 * wait for a contact. */
static void observe(const struct pg_sim_host *host, struct pg_sim_job *job,
                    struct pg_observation seen)
{
    pg_time *const times[] = {&seen.created_at, &seen.sent_at, &seen.received_at,
                              &seen.accepted_at};
    for (size_t i = 0; i < PG_COUNT(times); i++)
        *times[i] -= *times[i] == PG_NEVER ? 0 : host->config.clock;
    if (host != job->submitter)
        seen.created_at = job->bound_at;
    if (job->terms.no_checkpoints)
        seen.on_device = PG_NEVER;
    pg_metrics_observe(&job->outcome.metrics, &seen);
}

static void end(struct pg_sim_job *job, struct pg_action *action)
{
    if (action->report->shelved) {
        PG_PUSH(job->submitter->disk.shelved, job);
        return;
    }
    job->outcome.report = job->report = action->report;
    job->outcome.state = action->report->state;
    job->outcome.duration = job->submitter->sim->agenda.now - job->submitted_at;
    action->report = NULL;
}

void pg_sim_job_perform(struct pg_sim_host *host, struct pg_action *action)
{
    struct pg_sim_job *job = pg_sim_job_of(host->sim, &action->id);
    if (action->kind == PG_ACTION_BIND) {
        job->outcome.state = PG_JOB_RUNNING;
        job->bound_at = host->sim->agenda.now;
        pg_sim_post(host, 0,
                    (struct pg_event){.kind = PG_EVENT_BOUND, .id = job->id, .plan = &job->plan});
    } else if (action->kind == PG_ACTION_PLAN) {
        plan(host, action);
    } else if (action->kind == PG_ACTION_OBSERVE) {
        observe(host, job, *action->observation);
    } else if (action->kind == PG_ACTION_SPLIT) {
        pg_sim_job_split(host, job, action, 0);
    } else if (action->kind == PG_ACTION_MERGE) {
        merge(job, action);
    } else if (action->kind == PG_ACTION_FINISH) {
        pg_sim_post(host, 0, (struct pg_event){.kind = PG_EVENT_FINISHED, .id = job->id});
    } else {
        end(job, action);
    }
}
