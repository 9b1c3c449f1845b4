/* A mock host's device, disk and job data. */
#include "mock_swarm.h"

enum { PROGRAM_SIZE = 500 };

static const struct pg_id PROGRAM = {{0xc1}};
static const struct pg_signature SIGNATURE = {
    .entry = "k",
    .params = {{"x", PG_PARAM_READS, {PG_FLOAT, 1}}, {"y", PG_PARAM_WRITES, {PG_FLOAT, 1}}},
    .count = 2};

static void free_report(struct pg_report *report)
{
    pg_action_free(&(struct pg_action){.report = report});
}

void mock_job_free(struct mock_job *job)
{
    PG_EACH (check, job->plan.checks)
        pg_task_free(check);
    free(job->plan.checks.items);
    free(job->plan.wholes.items);
    free(job->merged.items);
    free(job->allotment);
    free(job->observations.items);
    free_report(job->report);
    *job = (struct mock_job){0};
}

static void make_plan(struct pg_plan *plan, const struct mock_job_options *options)
{
    const struct pg_element element = {PG_FLOAT, 1};
    plan->grid = (struct pg_grid){.rows = options->chunks * MOCK_CHUNK_ROWS,
                                  .chunks = options->chunks,
                                  .chunk_rows = MOCK_CHUNK_ROWS,
                                  .fixed = options->fixed};
    plan->launch.rows = plan->grid.rows;
    plan->launch.args[0] = (struct pg_arg){.role = PG_ROLE_IN, .element = element, .count = 1};
    plan->launch.args[1] = (struct pg_arg){.role = PG_ROLE_OUT, .element = element, .count = 1};
    plan->launch.count = 2;
    plan->launch.local[0] = options->local;
    if (options->whole_size) {
        struct pg_id id = {{0}};
        memcpy(id.bytes, &options->whole_size, sizeof options->whole_size);
        plan->launch.args[plan->launch.count++] = (struct pg_arg){.role = PG_ROLE_WHOLE,
                                                                  .element = element,
                                                                  .count = options->whole_size / 4,
                                                                  .blob = id};
        PG_PUSH(plan->wholes, (struct pg_whole){id, -1, options->whole_size});
    }
    const uint64_t ends[] = {1, 2, 3};
    if (options->chunks && !options->local)
        PG_PUSH(plan->checks, (struct pg_task){0, pg_memdup(ends, sizeof ends), 3, true});
}

void mock_submit(struct mock_host *host, struct mock_job_options options)
{
    struct mock_job *job = &host->job;
    mock_job_free(job);
    job->id = pg_id_of(&host->swarm->now, sizeof host->swarm->now);
    make_plan(&job->plan, &options);
    const struct pg_submission submission = {.name = "mock",
                                             .program = PROGRAM,
                                             .program_size = PROGRAM_SIZE,
                                             .own_devices = options.remote ? 0 : 1,
                                             .use_peers = true,
                                             .timeout = options.timeout,
                                             .terms = options.terms,
                                             .row_work = options.row_work};
    mock_step(host,
              (struct pg_event){.kind = PG_EVENT_SUBMIT, .id = job->id, .submission = &submission});
}

const struct pg_report *mock_finish(struct mock_host *host)
{
    const struct mock_job *job = &host->job;
    for (int tenths = 0; !job->report; tenths++) {
        assert_true(tenths < 36000);
        mock_run_for(host->swarm, 100 * PG_MS);
    }
    if (job->report->state != PG_JOB_DONE)
        return job->report;
    uint64_t rows = 0;
    PG_EACH (share, job->report->shares)
        rows += share->rows;
    assert_int_equal(rows, job->plan.grid.rows);
    assert_true(pg_ranges_cover(&job->merged, (struct pg_range){0, rows}));
    return job->report;
}

uint64_t mock_rows_by(const struct pg_report *report, const struct mock_host *host)
{
    PG_EACH (share, report->shares)
        if (pg_id_equal(&share->peer, &host->config.identity.id))
            return share->rows;
    return 0;
}

uint64_t mock_blob_size(const struct pg_id *id)
{
    uint64_t size;
    memcpy(&size, id->bytes, sizeof size);
    return pg_id_equal(id, &PROGRAM) ? PROGRAM_SIZE : size;
}

static void answer_device(struct mock_host *host, pg_time delay, enum pg_fault fault,
                          struct pg_event event)
{
    if (fault)
        event = (struct pg_event){.kind = PG_EVENT_FAULT,
                                  .fault = fault,
                                  .text = "mock fault",
                                  .flag = host->swarm->cursed.fault != PG_FAULT_NONE};
    host->working = true;
    mock_post(host, delay, event)->work = ++host->work;
}

static void run_task(struct mock_host *host, const struct pg_action *action)
{
    struct pg_layout layout;
    pg_task_layout(&action->task, action->launch, &layout);
    assert_int_equal(action->payload ? *(uint64_t *)action->payload : 0, layout.in_size);

    struct pg_task part = pg_task_part(&action->task, action->rows);
    pg_task_layout(&part, action->launch, &layout);
    pg_task_free(&part);

    struct pg_event ran = {.kind = PG_EVENT_RAN, .text = ""};
    if (host->lose_blob) {
        host->lose_blob = false;
        answer_device(
            host, 0, PG_FAULT_NONE,
            (struct pg_event){.kind = PG_EVENT_BLOB_LOST, .id = action->launch->args[2].blob});
    } else if (action->task.check) {
        answer_device(host, host->check_time, host->check_fault, ran);
    } else {
        ran.size = layout.out_size - host->short_results;
        ran.text = host->prints;
        const uint64_t width = PG_MAX(host->width, 1);
        const uint64_t waves = (pg_range_size(action->rows) + width - 1) / width;
        const double seconds = (double)(waves * width) / host->rows_per_second;
        const bool cursed = pg_range_overlaps(action->rows, host->swarm->cursed.rows);
        host->cursed_runs += cursed;
        host->run_at = host->swarm->now;
        host->run_rows = action->rows;
        answer_device(host, cursed ? host->swarm->cursed.after : (pg_time)(seconds * PG_SECOND),
                      cursed ? host->swarm->cursed.fault : host->task_fault, ran);
    }
}

static void use_device(struct mock_host *host, const struct pg_action *action)
{
    assert_false(host->working);
    if (action->kind == PG_ACTION_RUN)
        run_task(host, action);
    else
        answer_device(
            host, MOCK_BUILD_MS * PG_MS, host->build_fault,
            (struct pg_event){.kind = PG_EVENT_PREPARED, .signature = &SIGNATURE, .text = "mock"});
}

static void merge(struct mock_host *host, struct pg_range rows)
{
    struct mock_job *job = &host->job;
    const uint64_t before = job->merged.size;
    job->out_of_order |= rows.first != before;
    pg_ranges_add(&job->merged, rows);
    assert_int_equal(job->merged.size, before + pg_range_size(rows));
    if (!job->first_merge_at)
        job->first_merge_at = host->swarm->now;
    mock_post(host, host->merge_time, (struct pg_event){.kind = PG_EVENT_MERGED, .id = job->id});
}

/* Some splits are slower than others, so they finish out of order. */
static void split(struct mock_host *host, const struct pg_action *action)
{
    struct pg_layout layout;
    pg_task_layout(&action->task, &host->job.plan.launch, &layout);
    mock_post(host, (pg_time)(3 - action->number % 3) * 100,
              (struct pg_event){.kind = PG_EVENT_SPLIT,
                                .id = action->id,
                                .number = action->number,
                                .size = layout.in_size});
}

/* There is one plan at a time, so the one before has been heard of. */
static void plan(struct mock_host *host, struct pg_action *action)
{
    struct mock_job *job = &host->job;
    free(job->allotment);
    job->allotment = action->allotment;
    action->allotment = NULL;
    pg_allot(job->allotment);
    mock_post(
        host, host->plan_time,
        (struct pg_event){.kind = PG_EVENT_PLANNED, .id = job->id, .allotment = job->allotment});
}

static void perform_for_job(struct mock_host *host, struct pg_action *action)
{
    struct mock_job *job = &host->job;
    assert_null(job->report);
    if (action->kind == PG_ACTION_BIND) {
        mock_post(host, 0,
                  (struct pg_event){.kind = PG_EVENT_BOUND, .id = job->id, .plan = &job->plan});
    } else if (action->kind == PG_ACTION_PLAN) {
        plan(host, action);
    } else if (action->kind == PG_ACTION_OBSERVE) {
        PG_PUSH(job->observations, *action->observation);
    } else if (action->kind == PG_ACTION_SPLIT) {
        split(host, action);
    } else if (action->kind == PG_ACTION_MERGE) {
        merge(host, action->rows);
    } else if (action->kind == PG_ACTION_FINISH) {
        mock_post(host, 0, (struct pg_event){.kind = PG_EVENT_FINISHED, .id = job->id});
    } else if (action->kind == PG_ACTION_PRINT) {
        job->printed += strlen(action->text);
    } else {
        job->ended_at = host->swarm->now;
        job->report = action->report;
        action->report = NULL;
    }
}

void mock_perform(struct mock_host *host, struct pg_action *action)
{
    switch (action->kind) {
    case PG_ACTION_RELEASE:
        host->swarm->handles--;
        free(action->payload);
        break;
    case PG_ACTION_JOINED:
        host->joined = !action->text;
        free(host->join_failure);
        host->join_failure = pg_strdup(action->text);
        break;
    case PG_ACTION_PINGED:
        free(host->pinged.text);
        host->pinged = *action;
        action->text = NULL;
        break;
    case PG_ACTION_STORE_BLOB:
        host->blobs_stored++;
        mock_post(host, PG_MS,
                  (struct pg_event){.kind = PG_EVENT_BLOB_STORED,
                                    .id = action->id,
                                    .peer = action->peer,
                                    .size = *(uint64_t *)action->payload});
        break;
    case PG_ACTION_REMEMBER_MODEL:
        host->model = *action->model;
        break;
    case PG_ACTION_REMOVE_BLOB:
        host->blobs_removed++;
        break;
    case PG_ACTION_PREPARE:
    case PG_ACTION_RUN:
        use_device(host, action);
        break;
    case PG_ACTION_ABORT:
        host->aborts++;
        answer_device(host, PG_MS, PG_FAULT_STUCK, (struct pg_event){0});
        break;
    default:
        if (action->kind >= PG_ACTION_PLAN)
            perform_for_job(host, action);
    }
}
