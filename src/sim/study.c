#include "sim/study.h"

#include <math.h>

#include "dht/distance.h"
#include "sim/draw.h"
#include "sim/world.h"

#define LAST_ANSWER_WITHIN (120 * PG_SECOND)

struct study {
    const struct pg_scenario *scenario;
    struct pg_sim *sim;
    struct pg_findings findings;
    struct pg_timer churn, lookup, partition, job;
    pg_time begun_at; /* the last phase */
    bool split;

    PG_VEC(const struct pg_sim_answer *) answers;
    const struct pg_sim_outcome *outcome;
    struct pg_sim_host *submitter;
    uint64_t sent_before; /* by it, before the job */
};

static void set_timer(struct study *study, struct pg_timer *timer, void (*fire)(void *), pg_time at)
{
    *timer = (struct pg_timer){.fire = fire, .owner = study};
    pg_agenda_set(&study->sim->agenda, timer, at);
}

/* Hosts */

static enum pg_router draw_router(struct study *study)
{
    const double draw = pg_draw_fraction(&study->sim->rng);
    const double cone = study->scenario->routers.cone;
    if (!study->sim->hosts.count || draw >= cone + study->scenario->routers.symmetric)
        return PG_ROUTER_NONE;
    return draw < cone ? PG_ROUTER_CONE : PG_ROUTER_SYMMETRIC;
}

/* Uniform in its logarithm, so that slow and fast devices are equally common. */
static double draw_speed(struct study *study)
{
    const struct pg_scenario *scenario = study->scenario;
    if (!pg_draw_chance(&study->sim->rng, scenario->devices.share))
        return 0;
    const double spread = scenario->devices.speed_max / scenario->devices.speed_min;
    return scenario->devices.speed_min * pow(spread, pg_draw_fraction(&study->sim->rng));
}

static struct pg_sim_host *add_host(struct study *study, enum pg_router router, pg_time delay)
{
    const struct pg_scenario *scenario = study->scenario;
    struct pg_rng *rng = &study->sim->rng;
    struct pg_sim_host_config config = {.router = router,
                                        .upload = scenario->network.upload,
                                        .download = scenario->network.download,
                                        .max_connections = scenario->max_connections,
                                        .conduct.wrong = scenario->devices.wrong};
    config.latency =
        pg_draw_time(rng, scenario->network.latency_min, scenario->network.latency_max);
    config.clock = pg_draw_time(rng, 0, scenario->clock_skew);
    config.speed = draw_speed(study);
    struct pg_sim_host *host = pg_sim_add(study->sim, &config);
    pg_sim_start(host, delay);
    return host;
}

/* Churn */

static enum pg_sim_stop draw_stop(struct study *study)
{
    const double draw = pg_draw_fraction(&study->sim->rng);
    const double goodbyes = study->scenario->churn.goodbyes;
    if (draw < goodbyes)
        return PG_STOP_LEAVE;
    return draw < goodbyes + study->scenario->churn.power_cuts ? PG_STOP_POWER_CUT : PG_STOP_KILL;
}

/* The newcomer is the same sort of host, on the same side, so the swarm keeps its make-up. */
static void replace(struct study *study, struct pg_sim_host *host)
{
    pg_sim_disk_erase(host);
    pg_sim_set_side(add_host(study, host->config.router, 0), host->side);
    study->findings.replaced++;
}

static void restart(struct study *study, struct pg_sim_host *host)
{
    if (pg_draw_chance(&study->sim->rng, study->scenario->churn.moved))
        pg_sim_move(host);
    pg_sim_start(host, study->scenario->churn.downtime);
    study->findings.restarted++;
}

static void plan_churn(struct study *study);

/* A job does not yet outlive its submitter, which is therefore spared. */
static void churn(void *owner)
{
    struct study *study = owner;
    const double replaced = study->scenario->churn.replaced;
    const double share = replaced / (replaced + study->scenario->churn.restarted);
    struct pg_sim_host *host = pg_sim_pick(study->sim, pg_sim_is_member);
    if (host && host != study->submitter) {
        pg_sim_stop(host, draw_stop(study));
        (pg_draw_chance(&study->sim->rng, share) ? replace : restart)(study, host);
    }
    plan_churn(study);
}

static void plan_churn(struct study *study)
{
    const struct pg_scenario *scenario = study->scenario;
    const double per_hour =
        (scenario->churn.replaced + scenario->churn.restarted) * (double)scenario->hosts;
    if (per_hour > 0)
        set_timer(study, &study->churn, churn,
                  pg_sim_now(study->sim) + pg_draw_wait(&study->sim->rng, per_hour));
}

/* What the last phase holds */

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

static bool is_member_at_home(const struct pg_sim_host *host)
{
    return pg_sim_is_member(host) && host->config.router != PG_ROUTER_NONE;
}

/* Submit the job from the hardest place, and then watch for its end. */
static void tend_job(void *owner)
{
    struct study *study = owner;
    if (!study->submitter)
        study->submitter = pg_sim_pick(study->sim, is_member_at_home);
    if (!study->submitter)
        study->submitter = pg_sim_pick(study->sim, pg_sim_is_member);
    if (study->submitter && !study->outcome) {
        study->sent_before = study->submitter->usage.bytes_sent;
        study->outcome = pg_sim_submit(study->submitter, &study->scenario->job.config);
    }
    if (study->submitter)
        study->findings.submitter_bytes = study->submitter->usage.bytes_sent - study->sent_before;
    if (!study->outcome || !study->outcome->report)
        set_timer(study, &study->job, tend_job, pg_sim_now(study->sim) + PG_SECOND);
}

/* Phases */

static void gather(struct study *study)
{
    const struct pg_scenario *scenario = study->scenario;
    for (uint64_t i = 0; i < scenario->hosts; i++)
        add_host(study, draw_router(study),
                 (pg_time)((double)scenario->join * (double)i / (double)scenario->hosts));
    pg_sim_run_for(study->sim, scenario->join);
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

static void experiment(struct study *study)
{
    const struct pg_scenario *scenario = study->scenario;
    const pg_time now = study->begun_at = pg_sim_now(study->sim);
    if (scenario->partition.length)
        set_timer(study, &study->partition, split_or_heal, now + scenario->partition.start);
    if (scenario->lookups.count)
        set_timer(study, &study->lookup, look_up, now + scenario->lookups.start);
    if (scenario->job.config.rows)
        set_timer(study, &study->job, tend_job, now + scenario->job.start);
    pg_sim_run_for(study->sim, scenario->duration);
    for (pg_time extra = 0; extra < LAST_ANSWER_WITHIN && awaits_answer(study); extra += PG_SECOND)
        pg_sim_run_for(study->sim, PG_SECOND);
}

static void conclude(struct study *study)
{
    struct pg_findings *findings = &study->findings;
    findings->simulated = pg_sim_now(study->sim);
    findings->totals = pg_sim_totals(study->sim);

    uint64_t answered = 0, rounds = 0;
    PG_EACH (answer, study->answers) {
        answered += (*answer)->given;
        rounds += (*answer)->rounds;
        findings->lookups_correct += (*answer)->good;
    }
    findings->lookup_rounds_mean = answered ? (double)rounds / (double)answered : NAN;

    findings->submitted = study->outcome;
    if (study->outcome)
        findings->job = *study->outcome;
    if (findings->job.report)
        PG_EACH (share, findings->job.report->shares)
            findings->job_donors += share->rows > 0;
    findings->job.report = NULL;
}

struct pg_findings pg_study(const struct pg_scenario *scenario)
{
    const struct pg_sim_config config = {.seed = scenario->seed,
                                         .loss = scenario->network.loss,
                                         .relay_rate = scenario->network.relay_rate};
    struct study study = {.scenario = scenario, .sim = pg_sim_new(&config)};
    gather(&study);
    plan_churn(&study);
    pg_sim_run_for(study.sim, scenario->settle);
    measure_idle(&study);
    experiment(&study);
    conclude(&study);
    pg_sim_free(study.sim);
    free(study.answers.items);
    return study.findings;
}
