#include "node/host/job_commands.h"

#include "node/host/history.h"
#include "node/host/jobs.h"
#include "node/host/json.h"
#include "node/host/kept_jobs.h"

/* A command that waits for a job. */
struct pg_attached {
    struct pg_job_commands *commands;
    struct pg_caller *caller;
    struct pg_id job;
    bool submitted;
};

/* The owner's own jobs come first, and a peer cannot hide one by taking its id. */
json_t *pg_job_commands_list(struct pg_host *host, const json_t *request, struct pg_error *error)
{
    (void)request, (void)error;
    json_t *by_id = pg_history_copy(host->history), *jobs = json_array(), *job;
    const struct pg_report *live;
    for (size_t i = 0; (live = pg_node_job(host->core, i)); i++)
        json_object_set_new(by_id, pg_id_hex(&live->id).text, pg_json_report(live, pg_host_now()));
    pg_kept_jobs_add_missing(host, by_id);
    const char *id;
    json_object_foreach (by_id, id, job)
        json_array_append(jobs, job);
    for (size_t i = 0; (live = pg_node_held_job(host->core, i)); i++)
        if (!json_object_get(by_id, pg_id_hex(&live->id).text))
            json_array_append_new(jobs, pg_json_report(live, pg_host_now()));
    json_decref(by_id);
    return jobs;
}

/* The report and id of the one job whose id starts with `prefix`. */
static json_t *find_job(struct pg_host *host, const char *prefix, struct pg_id *id,
                        struct pg_error *error)
{
    json_t *jobs = pg_job_commands_list(host, NULL, error), *job, *found = NULL;
    size_t i, matches = 0;
    json_array_foreach (jobs, i, job) {
        const char *hex = pg_json_string(job, "job");
        if (prefix[0] && strncmp(hex, prefix, strlen(prefix)) == 0 && pg_id_parse(hex, id)) {
            found = job;
            matches++;
        }
    }
    found = matches == 1 ? json_incref(found) : NULL;
    json_decref(jobs);
    if (!found)
        pg_error_set(error, PG_BAD_INPUT,
                     "%s job's id starts with '%s'; `peergrid jobs` lists them",
                     matches ? "more than one" : "no", prefix);
    return found;
}

json_t *pg_job_commands_cancel(struct pg_host *host, const json_t *request, struct pg_error *error)
{
    struct pg_event event = {.kind = PG_EVENT_CANCEL};
    json_t *job = find_job(host, pg_json_string(request, "job"), &event.id, error);
    if (!job)
        return NULL;
    pg_kept_jobs_cancel(host, &event.id);
    pg_host_step(host, &event);
    if (pg_json_is_deputy(job)) {
        pg_json_end_report(job, "cancelled", "this node no longer holds it", PG_FAILED);
        return job;
    }
    json_decref(job);
    return find_job(host, pg_id_hex(&event.id).text, &event.id, error);
}

static struct pg_attached *attach(struct pg_job_commands *commands, struct pg_caller *caller,
                                  bool submitted)
{
    struct pg_attached *attached = pg_alloc(1, sizeof *attached);
    *attached =
        (struct pg_attached){.commands = commands, .caller = caller, .submitted = submitted};
    PG_PUSH(commands->attached, attached);
    return attached;
}

static void detach(struct pg_attached *attached)
{
    pg_jobs_unwatch(attached->commands->host, attached);
    PG_REMOVE_VALUE(attached->commands->attached, attached);
    free(attached);
}

static void tell_caller(void *context, const json_t *update)
{
    struct pg_attached *attached = context;
    if (!json_object_get(update, "progress") || !pg_caller_is_behind(attached->caller))
        pg_caller_send(attached->caller, update);
    if (json_object_get(update, "end") ||
        (attached->submitted && json_object_get(update, "held"))) {
        pg_caller_dismiss(attached->caller);
        detach(attached);
    }
}

/* So that the answer does not depend on whether a small job is over before the search for one. */
static bool might_be_held(const struct pg_host *host, struct pg_error *error)
{
    struct pg_peer_view peer;
    for (size_t i = 0; pg_node_peer(host->core, i, &peer); i++)
        if (!peer.lost && !peer.contact->left)
            return true;
    return pg_fail(error, PG_FAILED,
                   "--detach: nobody can hold the job: no other member is online; "
                   "run it without --detach");
}

void pg_job_commands_run(struct pg_job_commands *commands, struct pg_caller *caller,
                         const json_t *packed, struct pg_files *files)
{
    struct pg_attached *attached = attach(commands, caller, true);
    struct pg_request request;
    struct pg_error error;
    if (!pg_request_unpack(packed, files, &request, &error) ||
        (request.detach && !might_be_held(commands->host, &error)) ||
        !pg_jobs_submit(commands->host, &request, (struct pg_watcher){tell_caller, attached},
                        &attached->job, &error)) {
        pg_caller_refuse(caller, &error);
        detach(attached);
    }
    pg_request_free(&request);
}

static bool follow(struct pg_attached *attached, json_t *job, struct pg_error *error)
{
    struct pg_host *host = attached->commands->host;
    const struct pg_id_text id = pg_id_short(&attached->job);
    if (pg_json_is_deputy(job))
        return pg_fail(error, PG_BAD_INPUT,
                       "this node is only a deputy for job %s; fetch it where it was submitted",
                       id.text);
    if (pg_jobs_is_live(host, &attached->job))
        return pg_jobs_watch(host, &attached->job, (struct pg_watcher){tell_caller, attached}) ||
               pg_fail(error, PG_BAD_INPUT,
                       "job %s is not detached: the `run` that started it will write its output",
                       id.text);
    json_t *update = json_pack("{sO}", "end", job);
    tell_caller(attached, update);
    json_decref(update);
    return true;
}

void pg_job_commands_fetch(struct pg_job_commands *commands, struct pg_caller *caller,
                           const json_t *request)
{
    struct pg_attached *attached = attach(commands, caller, false);
    struct pg_error error;
    json_t *job = find_job(commands->host, pg_json_string(request, "job"), &attached->job, &error);
    if (!job || !follow(attached, job, &error)) {
        pg_caller_refuse(caller, &error);
        detach(attached);
    }
    json_decref(job);
}

void pg_job_commands_gone(struct pg_job_commands *commands, const struct pg_caller *caller)
{
    PG_EACH (each, commands->attached) {
        const struct pg_attached attached = **each;
        if (attached.caller != caller)
            continue;
        detach(*each);
        if (attached.submitted)
            pg_host_step(commands->host,
                         &(struct pg_event){.kind = PG_EVENT_CANCEL, .id = attached.job});
        return;
    }
}
