#include "sim/job.h"

#include <assert.h>

#include "dht/distance.h"

enum {
    PROGRAM_SIZE = 2000,
    CHUNKS_WANTED = 4096,
    CHUNK_BYTES_MAX = 4 << 20,
    BYTES_PER_MICROSECOND = 500,
};

pg_time pg_sim_handling_time(uint64_t bytes)
{
    return (pg_time)(bytes / BYTES_PER_MICROSECOND) + 1;
}

static struct pg_grid make_grid(const struct pg_sim_job_config *config)
{
    const uint64_t most = PG_MAX(CHUNK_BYTES_MAX / (2 * config->row_bytes), 1);
    const uint64_t chunk_rows = config->task_rows
                                    ? config->task_rows
                                    : PG_MIN((config->rows - 1) / CHUNKS_WANTED + 1, most);
    assert(config->rows && chunk_rows);
    return (struct pg_grid){.rows = config->rows,
                            .chunks = (config->rows - 1) / chunk_rows + 1,
                            .chunk_rows = chunk_rows,
                            .fixed = config->task_rows != 0};
}

uint64_t pg_sim_job_chunks(const struct pg_sim_job_config *config)
{
    return make_grid(config).chunks;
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
        (struct pg_arg){.role = PG_ROLE_OUT, .element = byte, .count = config->row_bytes};
    if (!config->whole)
        return;
    const struct pg_id table = pg_random_id(rng);
    launch->args[launch->count++] = (struct pg_arg){
        .role = PG_ROLE_WHOLE, .element = byte, .count = config->whole, .blob = table};
    PG_PUSH(job->plan.wholes, (struct pg_whole){table, -1, config->whole});
}

/* Whether a chunk is missing, and would begin a task. Where the scheduler chooses their size, each
 * stretch of missing rows counts as one. */
static bool begins_missing_task(const struct pg_sim_job *job, uint64_t chunk)
{
    return chunk < job->plan.grid.chunks && !job->merged[chunk] &&
           (job->plan.grid.fixed || chunk == 0 || job->merged[chunk - 1]);
}

static uint64_t count_missing_tasks(const struct pg_sim_job *job, struct pg_span span)
{
    uint64_t count = 0;
    for (uint64_t chunk = span.first; chunk <= span.first + span.count; chunk++)
        count += begins_missing_task(job, chunk);
    return count;
}

const struct pg_sim_outcome *pg_sim_submit(struct pg_sim_host *host,
                                           const struct pg_sim_job_config *config)
{
    struct pg_sim *sim = host->sim;
    struct pg_sim_job *job = pg_alloc(1, sizeof *job);
    job->submitter = host;
    job->config = *config;
    job->id = pg_random_id(&sim->rng);
    job->program = pg_random_id(&sim->rng);
    job->submitted_at = sim->agenda.now;
    make_plan(job, &sim->rng);
    job->merged = pg_alloc(job->plan.grid.chunks, sizeof *job->merged);
    job->outcome.tasks = count_missing_tasks(job, (struct pg_span){0, job->plan.grid.chunks});
    PG_PUSH(sim->jobs, job);

    const struct pg_submission submission = {.name = "model",
                                             .program = job->program,
                                             .program_size = PROGRAM_SIZE,
                                             .own_devices = host->config.speed > 0,
                                             .use_peers = true};
    pg_sim_step(host, &(struct pg_event){
                          .kind = PG_EVENT_SUBMIT, .id = job->id, .submission = &submission});
    return &job->outcome;
}

void pg_sim_job_free(struct pg_sim_job *job)
{
    pg_action_free(&(struct pg_action){.report = job->report});
    free(job->plan.wholes.items);
    free(job->merged);
    free(job);
}

struct pg_sim_job *pg_sim_job_of(const struct pg_sim *sim, const struct pg_id *id)
{
    struct pg_sim_job **job = sim->jobs.items;
    while (!pg_id_equal(&(*job)->id, id) && !pg_id_equal(&(*job)->program, id)) {
        job++;
        assert(job < sim->jobs.items + sim->jobs.count);
    }
    return *job;
}

uint64_t pg_sim_job_blob_size(const struct pg_sim_host *host, const struct pg_id *id)
{
    PG_EACH (job, host->sim->jobs) {
        if ((*job)->submitter != host || (*job)->report)
            continue;
        if (pg_id_equal(&(*job)->program, id))
            return PROGRAM_SIZE;
        PG_EACH (whole, (*job)->plan.wholes)
            if (pg_id_equal(&whole->id, id))
                return whole->size;
    }
    return 0;
}

static uint64_t input_of(const struct pg_sim_job *job, uint64_t first, uint64_t rows)
{
    const uint64_t facts[] = {pg_sim_blob_fingerprint(&job->id), first, rows};
    const struct pg_id hash = pg_id_of(facts, sizeof facts);
    return pg_sim_blob_fingerprint(&hash);
}

static void split(struct pg_sim_job *job, const struct pg_action *action)
{
    struct pg_layout layout;
    pg_task_layout(&action->task, &job->plan.launch, &layout);
    const uint64_t input = input_of(job, action->task.first, pg_task_rows(&action->task));
    pg_sim_post(job->submitter, pg_sim_handling_time(layout.in_size),
                (struct pg_event){.kind = PG_EVENT_SPLIT,
                                  .id = job->id,
                                  .number = action->number,
                                  .payload = pg_sim_payload_new(layout.in_size, input),
                                  .size = layout.in_size});
}

/* Rows that are merged for a second time make a wrong output too. */
static void merge(struct pg_sim_job *job, const struct pg_action *action)
{
    const struct pg_grid *grid = &job->plan.grid;
    const struct pg_span span = action->span;
    const struct pg_sim_payload *output = action->payload;
    const uint64_t input = input_of(job, pg_grid_start(grid, span.first), pg_grid_rows(grid, span));
    bool wrong = output->fingerprint != pg_sim_kernel(input);

    job->outcome.tasks -= count_missing_tasks(job, span);
    for (uint64_t chunk = span.first; chunk < span.first + span.count; chunk++) {
        wrong |= job->merged[chunk];
        job->merged[chunk] = true;
    }
    job->outcome.tasks += count_missing_tasks(job, span) + 1;
    job->outcome.accepted++;
    job->outcome.wrong += wrong;
    pg_sim_post(job->submitter, pg_sim_handling_time(output->size),
                (struct pg_event){.kind = PG_EVENT_MERGED, .id = job->id});
}

static void end(struct pg_sim_job *job, struct pg_action *action)
{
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
        pg_sim_post(host, 0,
                    (struct pg_event){.kind = PG_EVENT_BOUND, .id = job->id, .plan = &job->plan});
    } else if (action->kind == PG_ACTION_SPLIT) {
        split(job, action);
    } else if (action->kind == PG_ACTION_MERGE) {
        merge(job, action);
    } else if (action->kind == PG_ACTION_FINISH) {
        pg_sim_post(host, 0, (struct pg_event){.kind = PG_EVENT_FINISHED, .id = job->id});
    } else {
        end(job, action);
    }
}
