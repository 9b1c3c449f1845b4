#include "node/host/kept_jobs.h"

#include "base/log.h"
#include "node/host/history.h"
#include "node/host/job_folder.h"
#include "node/host/jobs.h"
#include "node/host/logs.h"

enum { SWEEP_MS = 3600 * 1000 };

static void resume(struct pg_host *host, const struct pg_id *job)
{
    struct pg_request request;
    struct pg_error error;
    if (pg_job_folder_load(host->config.home, job, &request, &error) &&
        pg_jobs_resume(host, &request, job, &error)) {
        pg_log("resuming job %s", pg_id_short(job).text);
    } else {
        pg_error_set(&error, PG_FAILED, "it cannot be resumed: %s; run it again", error.text);
        pg_log("job %s: %s", pg_id_short(job).text, error.text);
        pg_history_end(host->history, job, "failed", error.text);
        pg_job_folder_remove(host->config.home, job);
    }
    pg_request_free(&request);
}

/* The database may not have heard that a job was done. */
static void recall(void *context, const struct pg_id *job)
{
    struct pg_host *host = context;
    json_t *result = pg_job_folder_result(host->config.home, job);
    if (result)
        pg_history_put(host->history, job, json_object_get(result, "report"));
    else if (pg_job_folder_is_unfinished(host->config.home, job))
        resume(host, job);
    else
        pg_job_folder_remove(host->config.home, job);
    json_decref(result);
}

void pg_kept_jobs_resume(struct pg_host *host)
{
    pg_job_folder_list(host->config.home, recall, host);
    pg_logs_recall_all(host);
}

static void remove_if_old(void *context, const struct pg_id *job)
{
    const struct pg_host *host = context;
    const char *home = host->config.home;
    if (!pg_jobs_is_live(host, job) && !pg_job_folder_is_unfinished(home, job) &&
        pg_job_folder_age(home, job) > host->config.node.keeps_for)
        pg_job_folder_remove(home, job);
}

static void sweep(uv_timer_t *timer)
{
    const struct pg_host *host = timer->data;
    pg_job_folder_list(host->config.home, remove_if_old, timer->data);
}

void pg_kept_jobs_sweep(struct pg_host *host, uv_timer_t *timer)
{
    uv_timer_init(&host->loop, timer);
    timer->data = host;
    uv_timer_start(timer, sweep, SWEEP_MS, SWEEP_MS);
    sweep(timer);
}

bool pg_kept_jobs_cancel(struct pg_host *host, const struct pg_id *job)
{
    if (pg_jobs_is_live(host, job) || !pg_job_folder_is_unfinished(host->config.home, job))
        return false;
    pg_job_folder_remove(host->config.home, job);
    pg_history_end(host->history, job, "cancelled", "the job was cancelled");
    return true;
}
