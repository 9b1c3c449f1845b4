#include "cli/figures.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>

static void add(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

static void add_count(json_t *object, const char *key, uint64_t count)
{
    add(object, key, json_integer((json_int_t)count));
}

static void add_number(json_t *object, const char *key, double number)
{
    add(object, key, isfinite(number) ? json_real(number) : json_null());
}

void pg_figures_add(json_t *object, const struct pg_figures *figures)
{
    static const char *const NAMES[] = {"distribution", "in_progress", "execution", "validation"};
    json_t *latencies = json_object();
    for (size_t i = 0; i < PG_LATENCIES; i++) {
        json_t *summary = json_object();
        add_number(summary, "mean", figures->latencies[i].mean);
        add_number(summary, "median", figures->latencies[i].median);
        add_number(summary, "p95", figures->latencies[i].p95);
        add(latencies, NAMES[i], summary);
    }
    add_count(object, "accepted", figures->accepted);
    add_count(object, "timeouts", figures->timeouts);
    add_count(object, "errors", figures->errors);
    add_number(object, "throughput", figures->throughput);
    add_number(object, "rows_per_second", figures->row_rate);
    add(object, "latency", latencies);
    add_number(object, "auc_bayes", figures->auc_bayes);
    add_number(object, "auc_rating", figures->auc_rating);
}

static void add_tally(json_t *object, const struct pg_tally *tally)
{
    const struct pg_figures *figures = &tally->figures;
    json_t *starvation = json_object();
    add_count(starvation, "requests", figures->requests);
    add_number(starvation, "share", figures->starvation);
    add_number(starvation, "no_work", figures->starved[PG_STARVED_NO_WORK]);
    add_number(starvation, "unfit", figures->starved[PG_STARVED_UNFIT]);
    add_number(starvation, "policy", figures->starved[PG_STARVED_POLICY]);

    add_count(object, "tasks", tally->tasks);
    add_count(object, "executions", tally->executions);
    add_count(object, "wrong", tally->wrong);
    add_count(object, "wrong_rows", tally->wrong_rows);
    add_count(object, "checks", tally->checks);
    add_count(object, "caught", tally->caught);
    add_count(object, "unverified", tally->unverified);
    pg_figures_add(object, figures);
    add_count(object, "accepted", tally->accepted); /* as merged */
    add(object, "starvation", starvation);
    add_number(object, "wasted_share", figures->wasted);
}

static json_t *state_of(const struct pg_tally *job)
{
    static const char *const STATES[] = {"waiting", "running", "done", "failed", "cancelled"};
    return job ? json_string(STATES[job->state]) : json_null();
}

static json_t *describe_jobs(const struct pg_tallies *tallies)
{
    json_t *jobs = json_array();
    PG_EACH (job, tallies->jobs) {
        json_t *object =
            json_pack("{ss so}", "application", job->application, "state", state_of(job));
        add_number(object, "start", job->start);
        add_number(object, "seconds", job->seconds);
        add_count(object, "donors", job->donors);
        add_tally(object, job);
        json_array_append_new(jobs, object);
    }
    return jobs;
}

static json_t *describe_applications(const struct pg_tallies *tallies)
{
    json_t *applications = json_array();
    PG_EACH (application, tallies->applications) {
        json_t *object = json_pack("{ss}", "name", application->application);
        add_count(object, "jobs", application->jobs);
        add_count(object, "jobs_done", application->jobs_done);
        add_tally(object, application);
        json_array_append_new(applications, object);
    }
    return applications;
}

static json_t *describe_series(const struct pg_findings *findings)
{
    json_t *series = json_array();
    PG_EACH (snapshot, findings->series) {
        json_t *accepted = json_array();
        for (size_t i = 0; i < findings->tallies.applications.count; i++)
            json_array_append_new(accepted, json_integer((json_int_t)snapshot->accepted[i]));
        json_array_append_new(series,
                              json_pack("{sf sI so}", "seconds", snapshot->seconds, "hosts_up",
                                        (json_int_t)snapshot->hosts_up, "accepted", accepted));
    }
    return series;
}

static void add_overlay(json_t *result, const struct pg_findings *findings)
{
    const struct pg_sim_totals *totals = &findings->totals;
    add_count(result, "hosts_replaced", findings->census.replaced);
    add_count(result, "hosts_restarted", findings->census.restarted);
    add_count(result, "joins_failed", totals->joins_failed);
    add_count(result, "lookups", findings->lookups);
    add_count(result, "lookups_correct", findings->lookups_correct);
    add_number(result, "lookup_rounds_mean", findings->lookup_rounds_mean);
    add_number(result, "idle_bytes_per_second", findings->idle_rate);
    add_count(result, "links_direct", totals->links[PG_ROUTE_DIRECT]);
    add_count(result, "links_punched", totals->links[PG_ROUTE_PUNCHED]);
    add_count(result, "links_relayed", totals->links[PG_ROUTE_RELAYED]);
    add_count(result, "most_links", totals->most_links);
    add_count(result, "most_peers", totals->most_peers);
}

static void add_work(json_t *result, const struct pg_scenario *scenario,
                     const struct pg_findings *findings)
{
    const struct pg_tallies *tallies = &findings->tallies;
    const struct pg_tally *job = tallies->jobs.count == 1 ? tallies->jobs.items : NULL;
    add(result, "job_state", state_of(job));
    add_number(result, "job_seconds", job ? job->seconds : NAN);
    add_number(result, "ideal_seconds", job ? job->work / findings->census.speed : NAN);
    add_count(result, "job_donors", job ? job->donors : 0);
    add_number(result, "row_bound", job ? job->row_bound : NAN);
    add_number(result, "task_bound", job ? job->task_bound : NAN);
    add_count(result, "submitter_bytes", tallies->submitter_bytes);
    add_count(result, "jobs_done", tallies->all.jobs_done);
    add_tally(result, &tallies->all);
    add_number(result, "accepted_per_host_day",
               tallies->all.figures.throughput * 86400 / (double)scenario->hosts);
}

json_t *pg_figures_of_study(const struct pg_scenario *scenario, const struct pg_findings *findings)
{
    static const char *const ENDINGS[] = {"time", "jobs", "convergence"};
    const struct pg_sim_totals *totals = &findings->totals;
    char digest[2 * sizeof totals->digest + 1];
    sodium_bin2hex(digest, sizeof digest, totals->digest, sizeof totals->digest);

    json_t *result = json_object();
    add_count(result, "seed", scenario->seed);
    add_count(result, "hosts", scenario->hosts);
    add_count(result, "owners", findings->census.owners);
    add_count(result, "pace", scenario->pace);
    add_number(result, "simulated_seconds", pg_seconds(findings->simulated));
    add(result, "stopped_by", json_string(ENDINGS[findings->ending]));
    add_overlay(result, findings);
    add_work(result, scenario, findings);
    add_count(result, "events", totals->events);
    add(result, "digest", json_string(digest));
    add(result, "applications", describe_applications(&findings->tallies));
    add(result, "jobs", describe_jobs(&findings->tallies));
    add(result, "series", describe_series(findings));
    return result;
}

static void flatten_into(json_t *flat, const char *prefix, const json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        char *path = pg_format("%s%s%s", prefix, prefix[0] ? "." : "", key);
        if (json_is_object(value))
            flatten_into(flat, path, value);
        else if (!json_is_array(value))
            json_object_set(flat, path, value);
        free(path);
    }
}

json_t *pg_figures_flatten(const json_t *result)
{
    json_t *flat = json_object();
    flatten_into(flat, "", result);
    return flat;
}

char *pg_figures_text(const json_t *value)
{
    const double number = json_number_value(value);
    if (json_is_integer(value))
        return pg_format("%lld", json_integer_value(value));
    if (json_is_real(value))
        return fabs(number) >= 1000 ? pg_format("%.0f", number) : pg_format("%.4g", number);
    return pg_strdup(json_is_string(value) ? json_string_value(value) : "-");
}

void pg_figures_show(const json_t *result)
{
    json_t *flat = pg_figures_flatten(result), *value;
    const char *key;
    json_object_foreach (flat, key, value) {
        char *text = pg_figures_text(value);
        printf("%-28s %s\n", key, text);
        free(text);
    }
    json_decref(flat);
}
