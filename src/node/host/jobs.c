#include "node/host/jobs.h"

#include <fcntl.h>
#include <sodium.h>

#include "node/host/history.h"
#include "node/host/home.h"
#include "node/host/json.h"
#include "node/host/workers.h"

enum { PROGRESS_MS = 100, COSTS_MAX = 64 };

struct job {
    struct pg_host *host;
    struct pg_id id;
    struct pg_request request;
    struct pg_watcher watcher;
    struct pg_id program_id;
    struct pg_payload *program;
    char *scratch_dir;

    struct pg_job *data;          /* NULL until its tables are open */
    struct pg_signature *waiting; /* a signature that came before that */
    const struct pg_plan *plan;   /* NULL until it is bound */
    size_t chores;                /* on pool threads */
    bool ended;
};

/* What a row of a program cost the last time, so that its next job starts with an estimate. */
struct cost {
    struct pg_id program;
    double row_work;
};

struct pg_jobs {
    PG_VEC(struct cost) costs; /* oldest first */
    PG_VEC(struct job *) live;
    uv_timer_t progress;
};

/* One blocking call of job/job.h. `run` is on a pool thread, and touches nothing of the loop's. */
struct chore {
    uv_work_t work;
    struct job *job;
    bool (*run)(struct chore *chore);
    enum pg_event_kind answer;
    struct pg_action action;
    struct pg_payload *payload;
    struct pg_job *opened;
    const struct pg_plan *plan;
    bool succeeded;
    struct pg_error error;
};

static void tell(const struct job *job, const char *key, json_t *value)
{
    json_t *update = json_pack("{so}", key, value);
    job->watcher.tell(job->watcher.context, update);
    json_decref(update);
}

static void tell_notes(const struct job *job)
{
    struct pg_buf lines = {0};
    if (job->data)
        pg_job_take_notes(job->data, &lines);
    if (lines.size)
        tell(job, "note", pg_json_text(pg_buf_text(&lines)));
    pg_buf_free(&lines);
}

static struct job *find(const struct pg_host *host, const struct pg_id *id)
{
    PG_EACH (job, host->jobs->live)
        if (pg_id_equal(&(*job)->id, id))
            return *job;
    return NULL;
}

static void on_progress(uv_timer_t *timer)
{
    struct pg_host *host = timer->data;
    const struct pg_report *report;
    for (size_t i = 0; (report = pg_node_job(host->core, i)); i++) {
        const struct job *job = find(host, &report->id);
        tell_notes(job);
        tell(job, "progress", pg_json_report(report, pg_host_now()));
    }
    if (!host->jobs->live.count)
        uv_timer_stop(timer);
}

struct pg_jobs *pg_jobs_new(struct pg_host *host)
{
    struct pg_jobs *jobs = pg_alloc(1, sizeof *jobs);
    uv_timer_init(&host->loop, &jobs->progress);
    jobs->progress.data = host;
    return jobs;
}

void pg_jobs_stop(struct pg_host *host)
{
    uv_close((uv_handle_t *)&host->jobs->progress, NULL);
}

void pg_jobs_free(struct pg_jobs *jobs)
{
    free(jobs->costs.items);
    free(jobs->live.items);
    free(jobs);
}

static void free_job(struct job *job)
{
    pg_job_close(job->data);
    pg_request_free(&job->request);
    pg_payload_drop(job->program);
    free(job->scratch_dir);
    free(job->waiting);
    free(job);
}

static bool run_open(struct chore *chore)
{
    const struct job *job = chore->job;
    const struct pg_request *request = &job->request;
    const struct pg_job_files files = {.inputs = request->files.fds,
                                       .outputs = request->files.fds + pg_request_inputs(request),
                                       .scratch_dir = job->scratch_dir,
                                       .spool = !request->local};
    chore->opened = pg_job_open(request->spec, &files, &chore->error);
    return chore->opened != NULL;
}

static bool run_bind(struct chore *chore)
{
    chore->plan = pg_job_bind(chore->job->data, chore->action.signature, &chore->error);
    return chore->plan != NULL;
}

static bool run_split(struct chore *chore)
{
    struct pg_layout layout;
    pg_task_layout(&chore->action.task, &chore->job->plan->launch, &layout);
    chore->payload = pg_payload_in_memory(layout.in_size, &chore->error);
    return chore->payload && pg_job_split(chore->job->data, &chore->action.task,
                                          chore->payload->bytes, &chore->error);
}

static bool run_merge(struct chore *chore)
{
    return pg_job_merge(chore->job->data, &chore->action.task, chore->action.rows,
                        &chore->action.peer, chore->payload->bytes, &chore->error);
}

static bool run_finish(struct chore *chore)
{
    return pg_job_finish(chore->job->data, &chore->error);
}

static void do_chore(uv_work_t *work)
{
    struct chore *chore = work->data;
    chore->succeeded = chore->run(chore);
}

static void on_chore_done(uv_work_t *work, int status);

/* Takes what the action owns. */
static void start_chore(struct job *job, bool (*run)(struct chore *), enum pg_event_kind answer,
                        struct pg_action *action)
{
    struct chore *chore = pg_alloc(1, sizeof *chore);
    chore->work.data = chore;
    chore->job = job;
    chore->run = run;
    chore->answer = answer;
    chore->action = *action;
    chore->payload = action->payload ? pg_payload_hold(action->payload) : NULL;
    *action = (struct pg_action){0};
    job->chores++;
    uv_queue_work(&job->host->loop, &chore->work, do_chore, on_chore_done);
}

/* The tables are counted while the kernel is built, and binding waits for both. */
static void bind_when_ready(struct job *job)
{
    if (!job->data || !job->waiting)
        return;
    start_chore(job, run_bind, PG_EVENT_BOUND, &(struct pg_action){.signature = job->waiting});
    job->waiting = NULL;
}

static void answer_core(struct job *job, struct chore *chore)
{
    struct pg_event event = {.kind = chore->answer, .id = job->id};
    if (!chore->succeeded) {
        event.kind = PG_EVENT_JOB_FAILED;
        event.error = &chore->error;
    } else if (event.kind == PG_EVENT_BOUND) {
        event.plan = job->plan = chore->plan;
        tell_notes(job);
    } else if (event.kind == PG_EVENT_SPLIT) {
        event.number = chore->action.number;
        event.payload = pg_payload_hold(chore->payload);
        event.size = chore->payload->size;
    }
    pg_host_step(job->host, &event);
}

static void on_chore_done(uv_work_t *work, int status)
{
    (void)status;
    struct chore *chore = work->data;
    struct job *job = chore->job;
    if (chore->opened)
        job->data = chore->opened;
    if (chore->opened && !job->ended)
        bind_when_ready(job);
    else if (!job->ended)
        answer_core(job, chore);

    pg_payload_drop(chore->payload);
    pg_action_free(&chore->action);
    free(chore);
    if (--job->chores == 0 && job->ended)
        free_job(job);
}

static double last_row_work(const struct pg_jobs *jobs, const struct pg_id *program)
{
    for (size_t i = jobs->costs.count; i-- > 0;)
        if (pg_id_equal(&jobs->costs.items[i].program, program))
            return jobs->costs.items[i].row_work;
    return 0;
}

static void end(struct job *job, const struct pg_report *report)
{
    struct pg_jobs *jobs = job->host->jobs;
    if (jobs->costs.count == COSTS_MAX)
        PG_REMOVE(jobs->costs, 0);
    PG_PUSH(jobs->costs, (struct cost){job->program_id, report->row_work});

    json_t *described = pg_json_report(report, pg_host_now());
    if (job->host->history)
        pg_history_put(job->host->history, &job->id, described);
    PG_REMOVE_VALUE(jobs->live, job);
    job->ended = true;
    tell_notes(job);
    tell(job, "end", described);
    if (job->chores == 0)
        free_job(job);
}

void pg_jobs_perform(struct pg_host *host, struct pg_action *action)
{
    struct job *job = find(host, &action->id);
    switch (action->kind) {
    case PG_ACTION_BIND:
        job->waiting = action->signature;
        action->signature = NULL;
        bind_when_ready(job);
        break;
    case PG_ACTION_SPLIT:
        start_chore(job, run_split, PG_EVENT_SPLIT, action);
        break;
    case PG_ACTION_MERGE:
        start_chore(job, run_merge, PG_EVENT_MERGED, action);
        break;
    case PG_ACTION_FINISH:
        start_chore(job, run_finish, PG_EVENT_FINISHED, action);
        break;
    case PG_ACTION_PRINT:
        tell(job, "printed", pg_json_text(action->text));
        break;
    default:
        end(job, action->report);
    }
}

static struct pg_payload *open_whole(const struct pg_whole *whole, struct pg_error *error)
{
    const int fd = fcntl(whole->fd, F_DUPFD_CLOEXEC, 0);
    if (fd >= 0)
        return pg_payload_in_file(fd, whole->size);
    pg_error_set_errno(error, PG_FAILED, "cannot open a whole table");
    return NULL;
}

struct pg_payload *pg_jobs_open_blob(struct pg_host *host, const struct pg_id *id,
                                     struct pg_error *error)
{
    PG_EACH (each, host->jobs->live) {
        const struct job *job = *each;
        if (pg_id_equal(&job->program_id, id))
            return pg_payload_hold(job->program);
        if (job->plan)
            PG_EACH (whole, job->plan->wholes)
                if (pg_id_equal(&whole->id, id))
                    return open_whole(whole, error);
    }
    pg_error_set(error, PG_FAILED, "no job here has blob %s", pg_id_short(id).text);
    return NULL;
}

bool pg_jobs_choose_devices(const struct pg_request *request, const struct pg_device *devices,
                            size_t count, uint32_t usual, uint32_t *chosen, struct pg_error *error)
{
    uint32_t fit = 0;
    for (size_t i = 0; i < count; i++)
        fit |= (uint32_t)pg_terms_allow_device(&request->terms, &devices[i]) << i;
    if (request->device || !usual) {
        const int index = pg_workers_select(devices, count, request->device, error);
        if (index < 0)
            return false;
        usual = 1U << index;
    }
    *chosen = usual & fit;
    if (!*chosen && request->local && !request->device)
        *chosen = fit & -fit;
    return *chosen || !request->local ||
           pg_fail(error, PG_BAD_INPUT,
                   "--require %s: %s; `peergrid devices --json` describes them",
                   request->terms.require,
                   request->device ? "the device of --device is not such a one"
                                   : "this machine has no such device");
}

/* With no device here, a job is worth starting only if some peer might take it. */
static bool choose_own_devices(const struct pg_host *host, const struct pg_request *request,
                               uint32_t *devices, struct pg_error *error)
{
    const struct pg_host_config *config = &host->config;
    *devices = request->remote ? 0 : config->own_devices;
    if (request->remote || config->lone)
        return true;
    if (config->no_device && (request->local || request->device ||
                              !pg_node_peer(host->core, 0, &(struct pg_peer_view){0})))
        return pg_fail(error, PG_FAILED, "%s", config->no_device);
    return config->no_device ||
           pg_jobs_choose_devices(request, config->node.devices, config->node.device_count,
                                  config->own_devices, devices, error);
}

static struct job *new_job(struct pg_host *host, struct pg_request *request, struct pg_error *error)
{
    struct job *job = pg_alloc(1, sizeof *job);
    job->host = host;
    job->scratch_dir = pg_home_folder(host->config.home, "tmp", error);
    job->program = job->scratch_dir ? pg_payload_in_memory(request->program.size, error) : NULL;
    if (!job->program) {
        free_job(job);
        return NULL;
    }
    memcpy(job->program->bytes, request->program.data, request->program.size);
    job->program_id = pg_id_of(request->program.data, request->program.size);
    randombytes_buf(&job->id, sizeof job->id);
    job->request = *request;
    *request = (struct pg_request){0};
    return job;
}

/* So that a job that dies with its node is still listed. */
static void store_start(struct pg_host *host, const struct pg_id *id)
{
    const struct pg_report *report;
    for (size_t i = 0; host->history && (report = pg_node_job(host->core, i)); i++) {
        if (!pg_id_equal(&report->id, id))
            continue;
        json_t *described = pg_json_report(report, pg_host_now());
        pg_history_put(host->history, id, described);
        json_decref(described);
    }
}

bool pg_jobs_submit(struct pg_host *host, struct pg_request *request, struct pg_watcher watcher,
                    struct pg_id *id, struct pg_error *error)
{
    struct pg_submission submission = {.name = pg_spec_name(request->spec),
                                       .program_size = request->program.size,
                                       .use_peers = !request->local,
                                       .timeout = request->timeout,
                                       .terms = request->terms};
    if (!choose_own_devices(host, request, &submission.own_devices, error))
        return false;
    struct job *job = new_job(host, request, error);
    if (!job)
        return false;
    job->watcher = watcher;
    submission.program = job->program_id;
    submission.row_work = last_row_work(host->jobs, &job->program_id);
    *id = job->id;

    PG_PUSH(host->jobs->live, job);
    uv_timer_start(&host->jobs->progress, on_progress, PROGRESS_MS, PROGRESS_MS);
    start_chore(job, run_open, PG_EVENT_JOB_FAILED, &(struct pg_action){0});
    pg_host_step(host,
                 &(struct pg_event){.kind = PG_EVENT_SUBMIT, .id = *id, .submission = &submission});
    store_start(host, &job->id);
    return true;
}
