#include "sim/workload.h"

#include <math.h>

#include "sim/world.h"

struct order {
    struct application *application;
    struct pg_sim_job_config config;
    struct pg_timer due;
    pg_time submitted_at;
    const struct pg_sim_outcome *outcome; /* NULL until then */
};

struct application {
    struct pg_workload *workload;
    const char *name;
    struct pg_terms terms;
    struct pg_sim_host *submitter; /* for <job>, NULL until it is due */
    uint64_t sent_before;          /* by it, before its first job */
    bool begun;
    PG_VEC(struct order *) orders;
};

struct pg_workload {
    struct pg_sim *sim;
    struct pg_population *population;
    pg_time from;
    bool deputies;
    PG_VEC(struct application *) applications;
};

static bool is_member_at_home(const struct pg_sim_host *host)
{
    return pg_sim_is_member(host) && host->config.router != PG_ROUTER_NONE;
}

/* From the hardest place. It is spared from churn, since a job ends only where it began. */
static struct pg_sim_host *pick_submitter(struct pg_workload *workload)
{
    struct pg_sim_host *host = pg_sim_pick(workload->sim, is_member_at_home);
    if (!host)
        host = pg_sim_pick(workload->sim, pg_sim_is_member);
    if (host)
        pg_population_spare(workload->population, host);
    return host;
}

static void submit(void *owner)
{
    struct order *order = owner;
    struct application *application = order->application;
    struct pg_sim *sim = application->workload->sim;
    if (!application->submitter)
        application->submitter = pick_submitter(application->workload);
    if (!application->submitter || !pg_sim_is_member(application->submitter)) {
        pg_agenda_set(&sim->agenda, &order->due, pg_sim_now(sim) + PG_SECOND);
        return;
    }
    if (!application->begun) {
        application->sent_before = application->submitter->usage.bytes_sent;
        pg_population_introduce(application->workload->population, application->submitter);
    }
    application->begun = true;
    order->submitted_at = pg_sim_now(sim);
    order->outcome = pg_sim_submit(application->submitter, &order->config);
}

static void add_order(struct application *application, const struct pg_sim_job_config *config,
                      pg_time start)
{
    struct pg_workload *workload = application->workload;
    struct order *order = pg_alloc(1, sizeof *order);
    *order = (struct order){application, *config, {.fire = submit, .owner = order}, 0, NULL};
    order->config.terms = &application->terms;
    order->config.deputies = workload->deputies;
    PG_PUSH(application->orders, order);
    pg_agenda_set(&workload->sim->agenda, &order->due, workload->from + start);
}

static struct pg_sim_job_config draw_job(const struct pg_traits *traits, struct pg_rng *rng)
{
    struct pg_sim_job_config config = {0};
    config.rows = (uint64_t)pg_traits_draw(traits, PG_APP_ROWS, rng);
    config.row_cost = pg_traits_draw(traits, PG_APP_ROW_COST, rng);
    config.row_bytes = (uint64_t)pg_traits_draw(traits, PG_APP_ROW_BYTES, rng);
    config.result_bytes = (uint64_t)pg_traits_draw(traits, PG_APP_RESULT_BYTES, rng);
    config.task_rows = (uint64_t)pg_traits_draw(traits, PG_APP_TASK_ROWS, rng);
    config.chunk_rows = (uint64_t)pg_traits_draw(traits, PG_APP_CHUNK_ROWS, rng);
    config.whole = (uint64_t)pg_traits_draw(traits, PG_APP_WHOLE, rng);
    config.build = (pg_time)(pg_traits_draw(traits, PG_APP_BUILD, rng) * PG_SECOND) + 1;
    config.known = pg_traits_draw(traits, PG_APP_KNOWN, rng) > 0;
    config.remote = pg_traits_draw(traits, PG_APP_REMOTE, rng) > 0;
    return config;
}

static struct application *add_application(struct pg_workload *workload, const char *name,
                                           const struct pg_terms *terms)
{
    struct application *application = pg_alloc(1, sizeof *application);
    *application = (struct application){.workload = workload, .name = name, .terms = *terms};
    PG_PUSH(workload->applications, application);
    return application;
}

static void add_class(struct pg_workload *workload, const struct pg_class *class, pg_time duration)
{
    struct pg_rng *rng = &workload->sim->rng;
    struct application *application = add_application(workload, class->name, &class->terms);
    const double speed = pg_traits_draw(&class->traits, PG_APP_SPEED, rng);
    application->submitter = pg_population_add_submitter(
        workload->population, speed,
        (size_t)pg_traits_draw(&class->traits, PG_APP_MAX_CONNECTIONS, rng));

    PG_EACH (traits, class->members) {
        double start = pg_traits_draw(traits, PG_APP_START, rng);
        size_t jobs = (size_t)pg_traits_draw(traits, PG_APP_JOBS, rng);
        for (; jobs && start < pg_seconds(duration); jobs--) {
            const struct pg_sim_job_config config = draw_job(traits, rng);
            add_order(application, &config, (pg_time)(start * PG_SECOND));
            start += pg_traits_draw(traits, PG_APP_INTERVAL, rng);
        }
    }
}

struct pg_workload *pg_workload_new(const struct pg_scenario *scenario, struct pg_sim *sim,
                                    struct pg_population *population, pg_time from)
{
    struct pg_workload *workload = pg_alloc(1, sizeof *workload);
    *workload = (struct pg_workload){
        .sim = sim, .population = population, .from = from, .deputies = scenario->deputies};
    PG_EACH (class, scenario->applications)
        add_class(workload, class, scenario->duration);
    if (scenario->job.config.rows)
        add_order(add_application(workload, "job", &scenario->terms), &scenario->job.config,
                  scenario->job.start);
    return workload;
}

void pg_workload_free(struct pg_workload *workload)
{
    PG_EACH (application, workload->applications) {
        PG_EACH (order, (*application)->orders)
            free(*order);
        free((*application)->orders.items);
        free(*application);
    }
    free(workload->applications.items);
    free(workload);
}

bool pg_workload_is_over(const struct pg_workload *workload)
{
    PG_EACH (application, workload->applications)
        PG_EACH (order, (*application)->orders)
            if (!(*order)->outcome || !(*order)->outcome->report)
                return false;
    return workload->sim->jobs.count > 0;
}

size_t pg_workload_applications(const struct pg_workload *workload)
{
    return workload->applications.count;
}

uint64_t pg_workload_accepted(const struct pg_workload *workload, size_t application)
{
    uint64_t accepted = 0;
    uint64_t wrong = 0;
    PG_EACH (order, workload->applications.items[application]->orders) {
        if (!(*order)->outcome)
            continue;
        accepted += (*order)->outcome->accepted;
        pg_sim_count_findings((*order)->outcome, &accepted, &wrong);
    }
    return accepted;
}

/* A job that has not ended is measured until now. */
static struct pg_tally tally_job(const struct order *order, struct pg_metrics *metrics)
{
    const struct pg_workload *workload = order->application->workload;
    const struct pg_sim_outcome *outcome = order->outcome;
    const struct pg_report *report = pg_sim_report(outcome);
    const struct pg_verdict *verdict = &report->verdict;
    pg_metrics_add_all(metrics, &outcome->metrics);
    pg_metrics_add_requests(metrics, report);
    if (!outcome->report)
        metrics->until = pg_sim_now(workload->sim);

    struct pg_tally tally = {.application = order->application->name,
                             .jobs = 1,
                             .jobs_done = report->state == PG_JOB_DONE,
                             .tasks = outcome->tasks,
                             .accepted = outcome->accepted,
                             .wrong = outcome->wrong,
                             .executions = outcome->executions,
                             .wrong_rows = outcome->wrong_rows,
                             .checks = verdict->recomputed + verdict->repeated,
                             .caught = verdict->convicts.count,
                             .unverified = verdict->unverified,
                             .row_bound = verdict->has_row_bound ? verdict->row_bound : NAN,
                             .task_bound = verdict->has_task_bound ? verdict->task_bound : NAN,
                             .work = (double)order->config.rows * order->config.row_cost,
                             .figures = pg_metrics_figures(metrics),
                             .state = report->state,
                             .start = pg_seconds(order->submitted_at - workload->from),
                             .seconds = outcome->report ? pg_seconds(outcome->duration) : NAN};
    pg_sim_count_findings(outcome, &tally.accepted, &tally.wrong);
    PG_EACH (share, report->shares)
        tally.donors += share->rows > 0;
    return tally;
}

/* It uses `part` up. */
static void add_up(struct pg_tally *sum, struct pg_metrics *metrics, const struct pg_tally *tally,
                   struct pg_metrics *part)
{
    sum->jobs += tally->jobs;
    sum->jobs_done += tally->jobs_done;
    sum->tasks += tally->tasks;
    sum->accepted += tally->accepted;
    sum->wrong += tally->wrong;
    sum->executions += tally->executions;
    sum->wrong_rows += tally->wrong_rows;
    sum->checks += tally->checks;
    sum->caught += tally->caught;
    sum->unverified += tally->unverified;
    sum->work += tally->work;
    pg_metrics_add_all(metrics, part);
    pg_metrics_free(part);
}

struct pg_tallies pg_workload_tally(const struct pg_workload *workload)
{
    struct pg_tallies tallies = {0};
    struct pg_metrics of_all = {0}, of_application = {0}, of_job = {0};
    PG_EACH (each, workload->applications) {
        const struct application *application = *each;
        struct pg_tally sum = {.application = application->name};
        PG_EACH (order, application->orders) {
            if (!(*order)->outcome)
                continue;
            const struct pg_tally job = tally_job(*order, &of_job);
            PG_PUSH(tallies.jobs, job);
            add_up(&sum, &of_application, &job, &of_job);
        }
        sum.figures = pg_metrics_figures(&of_application);
        PG_PUSH(tallies.applications, sum);
        add_up(&tallies.all, &of_all, &sum, &of_application);
        if (application->begun)
            tallies.submitter_bytes +=
                application->submitter->usage.bytes_sent - application->sent_before;
    }
    tallies.all.figures = pg_metrics_figures(&of_all);
    pg_metrics_free(&of_all);
    return tallies;
}
