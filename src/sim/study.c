#include "sim/study.h"

#include <math.h>

#include "dht/distance.h"
#include "sim/draw.h"
#include "sim/world.h"

#define LAST_ANSWER_WITHIN (120 * PG_SECOND)

/* The last phase is sampled this often. It has converged when throughput so far has stayed within
 * the tolerance for a number of samples. */
enum { SAMPLES = 200, STEADY_SAMPLES = 10 };

struct study {
    const struct pg_scenario *scenario;
    struct pg_sim *sim;
    struct pg_workload *workload;
    struct pg_findings findings;
    struct pg_timer lookup, partition;
    pg_time begun_at; /* the last phase */
    bool split;

    PG_VEC(const struct pg_sim_answer *) answers;
};

static void set_timer(struct study *study, struct pg_timer *timer, void (*fire)(void *), pg_time at)
{
    *timer = (struct pg_timer){.fire = fire, .owner = study};
    pg_agenda_set(&study->sim->agenda, timer, at);
}

static void split_or_heal(void *owner)
{
    struct study *study = owner;
    study->split = !study->split;
    PG_EACH (host, study->sim->hosts)
        pg_sim_set_side(*host, study->split && pg_draw_chance(&study->sim->rng,
                                                              study->scenario->partition.share));
    if (study->split)
        set_timer(study, &study->partition, split_or_heal,
                  pg_sim_now(study->sim) + study->scenario->partition.length);
}

/* They are evenly spaced. One with no member to ask counts as wrong. */
static void look_up(void *owner)
{
    struct study *study = owner;
    const struct pg_scenario *scenario = study->scenario;
    struct pg_sim_host *host = pg_sim_pick(study->sim, pg_sim_is_member);
    const struct pg_id target = pg_random_id(&study->sim->rng);
    if (host)
        PG_PUSH(study->answers, pg_sim_find(host, &target));

    const double done = (double)++study->findings.lookups / (double)scenario->lookups.count;
    const double span = (double)(scenario->duration - scenario->lookups.start);
    if (study->findings.lookups < scenario->lookups.count)
        set_timer(study, &study->lookup, look_up,
                  study->begun_at + scenario->lookups.start + (pg_time)(done * span));
}

static void measure_idle(struct study *study)
{
    const struct pg_sim_totals before = pg_sim_totals(study->sim);
    pg_sim_run_for(study->sim, study->scenario->idle);
    const struct pg_sim_totals after = pg_sim_totals(study->sim);
    const double seconds = after.host_seconds - before.host_seconds;
    study->findings.idle_rate =
        seconds > 0 ? (double)(after.bytes_sent - before.bytes_sent) / seconds : NAN;
}

static bool awaits_answer(const struct study *study)
{
    PG_EACH (answer, study->answers)
        if (!(*answer)->given)
            return true;
    return false;
}

static void take_snapshot(struct study *study)
{
    const size_t count = pg_workload_applications(study->workload);
    const struct pg_snapshot snapshot = {pg_seconds(pg_sim_now(study->sim) - study->begun_at),
                                         study->sim->running.count,
                                         pg_alloc(count, sizeof(uint64_t))};
    for (size_t i = 0; i < count; i++)
        snapshot.accepted[i] = pg_workload_accepted(study->workload, i);
    PG_PUSH(study->findings.series, snapshot);
}

static double throughput_at(const struct study *study, const struct pg_snapshot *snapshot)
{
    uint64_t accepted = 0;
    for (size_t i = 0; i < pg_workload_applications(study->workload); i++)
        accepted += snapshot->accepted[i];
    return (double)accepted / snapshot->seconds;
}

static bool has_converged(const struct study *study)
{
    const size_t count = study->findings.series.count;
    if (study->scenario->converge == 0 || count <= STEADY_SAMPLES + 1)
        return false;
    const struct pg_snapshot *last = &study->findings.series.items[count - 1];
    const double latest = throughput_at(study, last);
    for (size_t back = 1; back <= STEADY_SAMPLES; back++)
        if (!(fabs(throughput_at(study, last - back) - latest) <
              study->scenario->converge * latest))
            return false;
    return true;
}

static enum pg_ending run_last_phase(struct study *study)
{
    const struct pg_scenario *scenario = study->scenario;
    take_snapshot(study);
    for (int sample = 1; sample <= SAMPLES; sample++) {
        const pg_time until = study->begun_at + scenario->duration * sample / SAMPLES;
        pg_sim_run_for(study->sim, until - pg_sim_now(study->sim));
        take_snapshot(study);
        if (study->findings.lookups < scenario->lookups.count)
            continue;
        if (pg_workload_is_over(study->workload))
            return PG_ENDED_WITH_JOBS;
        if (has_converged(study))
            return PG_ENDED_CONVERGED;
    }
    return PG_ENDED_IN_TIME;
}

static void experiment(struct study *study)
{
    const struct pg_scenario *scenario = study->scenario;
    const pg_time now = study->begun_at = pg_sim_now(study->sim);
    if (scenario->partition.length)
        set_timer(study, &study->partition, split_or_heal, now + scenario->partition.start);
    if (scenario->lookups.count)
        set_timer(study, &study->lookup, look_up, now + scenario->lookups.start);
    study->findings.ending = run_last_phase(study);
    for (pg_time extra = 0; extra < LAST_ANSWER_WITHIN && awaits_answer(study); extra += PG_SECOND)
        pg_sim_run_for(study->sim, PG_SECOND);
}

static void conclude(struct study *study)
{
    struct pg_findings *findings = &study->findings;
    findings->simulated = pg_sim_now(study->sim);
    findings->totals = pg_sim_totals(study->sim);
    findings->tallies = pg_workload_tally(study->workload);

    uint64_t answered = 0, rounds = 0;
    PG_EACH (answer, study->answers) {
        answered += (*answer)->given;
        rounds += (*answer)->rounds;
        findings->lookups_correct += (*answer)->good;
    }
    findings->lookup_rounds_mean = answered ? (double)rounds / (double)answered : NAN;
}

struct pg_findings pg_study(const struct pg_scenario *scenario)
{
    const struct pg_sim_config config = {.seed = scenario->seed,
                                         .loss = scenario->network.loss,
                                         .relay_rate = scenario->network.relay_rate,
                                         .pace = (unsigned)scenario->pace};
    struct study study = {.scenario = scenario, .sim = pg_sim_new(&config)};
    struct pg_population *population = pg_population_new(scenario, study.sim);
    pg_sim_run_for(study.sim, scenario->join);
    study.workload = pg_workload_new(scenario, study.sim, population,
                                     pg_sim_now(study.sim) + scenario->settle + scenario->idle);
    pg_population_begin_churn(population);
    pg_sim_run_for(study.sim, scenario->settle);
    measure_idle(&study);
    experiment(&study);
    conclude(&study);
    study.findings.census = pg_population_census(population);

    pg_sim_free(study.sim);
    pg_workload_free(study.workload);
    pg_population_free(population);
    free(study.answers.items);
    return study.findings;
}

void pg_findings_free(struct pg_findings *findings)
{
    PG_EACH (snapshot, findings->series)
        free(snapshot->accepted);
    free(findings->series.items);
    free(findings->tallies.applications.items);
    free(findings->tallies.jobs.items);
}
