#include "sim/etc_study.h"

#include <assert.h>
#include <math.h>

#include "base/alloc.h"
#include "sim/draw.h"

#define TIE 1e-12 /* equal schedules may have been summed in different orders */

static double mct_makespan(const struct pg_etc *etc)
{
    uint32_t *assignment = pg_alloc(etc->tasks, sizeof *assignment);
    const double makespan = pg_heuristic_run(pg_heuristic_named("mct"), etc, assignment);
    free(assignment);
    return makespan;
}

/* A Poisson process, scaled so that the last task arrives as the window ends. */
static double *draw_arrivals(uint32_t tasks, double window, struct pg_rng *rng)
{
    double *at = pg_alloc(tasks, sizeof *at), clock = 0;
    for (uint32_t task = 0; task < tasks; task++)
        at[task] = clock -= log1p(-pg_draw_fraction(rng));
    for (uint32_t task = 0; task < tasks && clock > 0; task++)
        at[task] = window * (at[task] / clock);
    return at;
}

static void play_instance(const struct pg_etc_study *study, const struct pg_etc_class *kind,
                          struct pg_rng *rng, const struct pg_etc_score *scores, size_t count,
                          struct pg_etc_outcome *outcomes)
{
    double *times = pg_etc_draw(kind, study->tasks, study->peers, rng);
    const struct pg_etc etc = {study->tasks, study->peers, times, NULL};
    const double window = study->arrivals * mct_makespan(&etc);
    double *at = draw_arrivals(study->tasks, window, rng);
    const struct pg_etc_arrivals arrivals = {at, window, window > 0 ? study->plans : 1};
    for (size_t i = 0; i < count; i++)
        outcomes[i] = pg_etc_play(scores[i].heuristic, &etc, &arrivals);
    free(at);
    free(times);
}

static void tally(struct pg_etc_score *scores, const struct pg_etc_outcome *outcomes, size_t count,
                  size_t reference, double weight)
{
    double shortest = INFINITY;
    for (size_t i = 0; i < count; i++)
        shortest = fmin(shortest, outcomes[i].makespan);
    for (size_t i = 0; i < count; i++) {
        struct pg_etc_score *score = &scores[i];
        const double gain = 1 - outcomes[i].makespan / outcomes[reference].makespan;
        score->mean.makespan += weight * outcomes[i].makespan;
        score->mean.latency += weight * outcomes[i].latency;
        score->mean.seconds += weight * outcomes[i].seconds;
        score->gain += weight * gain;
        score->worst_gain = fmin(score->worst_gain, gain);
        score->wins += outcomes[i].makespan <= shortest * (1 + TIE);
    }
}

void pg_etc_compare(const struct pg_etc_study *study, struct pg_etc_score *scores, size_t count,
                    size_t reference)
{
    assert(reference < count && count <= PG_HEURISTIC_COUNT);
    for (size_t i = 0; i < count; i++)
        scores[i].worst_gain = INFINITY;
    struct pg_rng rng = pg_rng_seeded(study->seed);
    for (uint64_t instance = 0; instance < study->instances; instance++) {
        const struct pg_etc_class *kind =
            study->kind ? study->kind : pg_etc_class_at(instance % PG_ETC_CLASS_COUNT);
        struct pg_etc_outcome outcomes[PG_HEURISTIC_COUNT];
        play_instance(study, kind, &rng, scores, count, outcomes);
        tally(scores, outcomes, count, reference, 1 / (double)study->instances);
    }
}
