#include "node/host/kept_jobs.h"

#include "base/log.h"
#include "node/host/history.h"
#include "node/host/job_folder.h"
#include "node/host/jobs.h"
#include "node/host/json.h"
#include "node/host/logs.h"

enum { SWEEP_MS = 3600 * 1000 };

struct resumption {
    struct pg_host *host;
    struct pg_error *error;
    bool failed;
};

/* Only a job whose request is damaged is given up. */
static bool resume(struct pg_host *host, const struct pg_id *job, struct pg_error *error)
{
    struct pg_request request;
    struct pg_error damage;
    bool resumed = true;
    if (pg_job_folder_load(host->config.home, job, &request, &damage)) {
        pg_log("resuming job %s", pg_id_short(job).text);
        resumed = pg_jobs_resume(host, &request, job, error);
    } else {
        pg_error_set(&damage, PG_FAILED, "it cannot be resumed: %s; run it again", damage.text);
        pg_log("job %s: %s", pg_id_short(job).text, damage.text);
        pg_history_end(host->history, job, "failed", damage.text);
        pg_job_folder_remove(host->config.home, job);
    }
    pg_request_free(&request);
    return resumed;
}

/* The database may not have heard that a job was done. */
static void recall(void *context, const struct pg_id *job)
{
    struct resumption *resumption = context;
    struct pg_host *host = resumption->host;
    struct pg_error error;
    json_t *result = pg_job_folder_result(host->config.home, job, &error);
    if (result)
        pg_history_put(host->history, job, json_object_get(result, "report"));
    else if (pg_job_folder_is_finished(host->config.home, job))
        pg_log("%s", error.text);
    else if (!pg_job_folder_is_unfinished(host->config.home, job))
        pg_job_folder_remove(host->config.home, job);
    else if (!resumption->failed)
        resumption->failed = !resume(host, job, resumption->error);
    json_decref(result);
}

bool pg_kept_jobs_resume(struct pg_host *host, struct pg_error *error)
{
    struct pg_error cause;
    struct resumption resumption = {host, &cause, false};
    pg_job_folder_list(host->config.home, recall, &resumption);
    if (resumption.failed)
        return pg_fail(error, PG_FAILED, "cannot resume a job: %s", cause.text);
    pg_logs_recall_all(host);
    return true;
}

struct listing {
    const struct pg_host *host;
    json_t *reports;
};

static void add_if_missing(void *context, const struct pg_id *job)
{
    const struct listing *listing = context;
    const struct pg_id_text id = pg_id_hex(job);
    struct pg_error error;
    if (json_object_get(listing->reports, id.text))
        return;
    json_t *result = pg_job_folder_result(listing->host->config.home, job, &error);
    json_t *report = json_incref(json_object_get(result, "report"));
    if (!report) {
        report = json_pack("{ss}", "job", id.text);
        pg_json_end_report(report, "failed", "it is shelved, or its result is damaged", PG_FAILED);
    }
    json_object_set_new(listing->reports, id.text, report);
    json_decref(result);
}

void pg_kept_jobs_add_missing(const struct pg_host *host, json_t *reports)
{
    pg_job_folder_list(host->config.home, add_if_missing, &(struct listing){host, reports});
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

void pg_kept_jobs_cancel(struct pg_host *host, const struct pg_id *job)
{
    if (pg_jobs_is_live(host, job) || !pg_job_folder_is_unfinished(host->config.home, job))
        return;
    pg_job_folder_remove(host->config.home, job);
    pg_history_end(host->history, job, "cancelled", "the job was cancelled");
}
