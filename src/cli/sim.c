#include <math.h>
#include <sodium.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/show.h"
#include "sim/study.h"

static const struct pg_spec_flag FLAGS[] = {
    {"seed", "N", "what all chance is drawn from; the same seed gives the same run"},
    {"set", "KEY=VALUE", "override a key of the scenario, such as hosts or network.loss"},
    {"json", NULL, "print JSON"},
    {0},
};

static bool set_pair(struct pg_scenario *scenario, const char *pair, struct pg_error *error)
{
    const char *equals = strchr(pair, '=');
    if (!equals)
        return pg_fail(error, PG_BAD_INPUT, "write KEY=VALUE, like hosts=1000");
    char *key = pg_memdup(pair, (size_t)(equals - pair));
    const bool set = pg_scenario_set(scenario, key, equals + 1, error);
    free(key);
    return set;
}

static bool apply_flag(struct pg_scenario *scenario, const struct pg_given *flag,
                       struct pg_error *error)
{
    bool applied = true;
    if (strcmp(flag->name, "seed") == 0)
        applied = pg_scenario_set(scenario, "seed", flag->value, error);
    else if (strcmp(flag->name, "set") == 0)
        applied = set_pair(scenario, flag->value, error);
    return applied ||
           pg_fail(error, PG_BAD_INPUT, "--%s %s: %s", flag->name, flag->value, error->text);
}

static bool load(const struct pg_args *args, struct pg_scenario *scenario, struct pg_error *error)
{
    const char *path = args->operands.items[1];
    *scenario = pg_scenario_defaults();
    if (!pg_scenario_read(scenario, path, error))
        return false;
    PG_EACH (flag, args->flags)
        if (!apply_flag(scenario, flag, error))
            return false;
    return pg_scenario_check(scenario, error) ||
           pg_fail(error, PG_BAD_INPUT, "%s: %s", path, error->text);
}

static void add_count(json_t *result, const char *key, uint64_t count)
{
    json_object_set_new(result, key, json_integer((json_int_t)count));
}

static void add_number(json_t *result, const char *key, double number)
{
    json_object_set_new(result, key, isnan(number) ? json_null() : json_real(number));
}

static void add_job(json_t *result, const struct pg_findings *findings)
{
    static const char *const STATES[] = {"waiting", "running", "done", "failed", "cancelled"};
    const struct pg_sim_outcome *job = &findings->job;
    json_object_set_new(result, "job_state",
                        findings->submitted ? json_string(STATES[job->state]) : json_null());
    add_number(result, "job_seconds", job->state >= PG_JOB_DONE ? pg_seconds(job->duration) : NAN);
    add_count(result, "job_donors", findings->job_donors);
    add_count(result, "submitter_bytes", findings->submitter_bytes);
    add_count(result, "tasks", job->tasks);
    add_count(result, "accepted", job->accepted);
    add_count(result, "wrong", job->wrong);
    add_count(result, "executions", job->executions);
}

static json_t *describe(const struct pg_scenario *scenario, const struct pg_findings *findings)
{
    const struct pg_sim_totals *totals = &findings->totals;
    json_t *result = json_object();
    add_count(result, "seed", scenario->seed);
    add_count(result, "hosts", scenario->hosts);
    add_number(result, "simulated_seconds", pg_seconds(findings->simulated));
    add_count(result, "hosts_replaced", findings->replaced);
    add_count(result, "hosts_restarted", findings->restarted);
    add_count(result, "joins_failed", totals->joins_failed);
    add_count(result, "lookups", findings->lookups);
    add_count(result, "lookups_correct", findings->lookups_correct);
    add_number(result, "lookup_rounds_mean", findings->lookup_rounds_mean);
    add_number(result, "idle_bytes_per_second", findings->idle_rate);
    add_count(result, "links_direct", totals->links[PG_ROUTE_DIRECT]);
    add_count(result, "links_punched", totals->links[PG_ROUTE_PUNCHED]);
    add_count(result, "links_relayed", totals->links[PG_ROUTE_RELAYED]);
    add_count(result, "most_links", totals->most_links);
    add_job(result, findings);
    add_count(result, "events", totals->events);

    char digest[2 * sizeof totals->digest + 1];
    sodium_bin2hex(digest, sizeof digest, totals->digest, sizeof totals->digest);
    json_object_set_new(result, "digest", json_string(digest));
    return result;
}

static void show(const json_t *result)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)result, key, value) {
        printf("%-22s ", key);
        if (json_is_integer(value))
            printf("%lld\n", json_integer_value(value));
        else if (json_is_real(value))
            printf("%.2f\n", json_real_value(value));
        else
            puts(json_is_string(value) ? json_string_value(value) : "-");
    }
}

static bool run(const struct pg_args *args, struct pg_error *error)
{
    if (strcmp(args->operands.items[0], "run") != 0)
        return pg_fail(error, PG_BAD_INPUT,
                       "there is no `sim %s`; use `sim run SCENARIO.xml` or `sim etc FILE`",
                       args->operands.items[0]);
    struct pg_scenario scenario;
    if (!load(args, &scenario, error))
        return false;
    const struct pg_findings findings = pg_study(&scenario);
    json_t *result = describe(&scenario, &findings);
    pg_show(args, result, show);
    json_decref(result);
    return true;
}

const struct pg_command pg_command_sim = {
    .name = "sim",
    .operands = "run SCENARIO.xml",
    .summary = "Emulate a swarm of real nodes on a virtual clock.",
    .least_operands = 2,
    .most_operands = 2,
    .flags = FLAGS,
    .run = run,
};
