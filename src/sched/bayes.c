#include "sched/bayes.h"

enum { LEAST_SAMPLES = 5, MOST_SAMPLES = 1000 };

static const double EDGES[PG_FEATURES][PG_FEATURE_BINS - 1] = {
    {1e4, 1e5, 1e6},              /* rating */
    {1 << 20, 32 << 20, 1 << 30}, /* bytes sent */
    {1 << 20, 32 << 20, 1 << 30}, /* bytes received */
    {1, 4, 16},                   /* tasks */
    {0.5, 0.75, 0.9},             /* share delivered */
    {5, 30, 300},                 /* seconds unheard */
};

struct pg_features pg_features_of(const struct pg_standing *standing, double rating,
                                  double seconds_unheard)
{
    const double tasks = (double)standing->labelled;
    struct pg_features features = {.own_rate = ((double)standing->delivered + 1) / (tasks + 2)};
    const double values[PG_FEATURES] = {rating,
                                        (double)standing->bytes_sent,
                                        (double)standing->bytes_received,
                                        tasks,
                                        features.own_rate,
                                        seconds_unheard};
    for (int i = 0; i < PG_FEATURES; i++)
        while (features.bins[i] < PG_FEATURE_BINS - 1 && values[i] >= EDGES[i][features.bins[i]])
            features.bins[i]++;
    return features;
}

/* So that the model follows a swarm that changes. */
static void halve(struct pg_bayes *model)
{
    for (int label = 0; label < 2; label++) {
        model->samples[label] /= 2;
        for (int i = 0; i < PG_FEATURES; i++)
            for (int bin = 0; bin < PG_FEATURE_BINS; bin++)
                model->counts[label][i][bin] /= 2;
    }
}

void pg_bayes_learn(struct pg_bayes *model, const struct pg_features *features, bool delivered)
{
    model->samples[delivered]++;
    for (int i = 0; i < PG_FEATURES; i++)
        model->counts[delivered][i][features->bins[i]]++;
    if (model->samples[0] + model->samples[1] >= MOST_SAMPLES)
        halve(model);
}

static double score(const struct pg_bayes *model, const struct pg_features *features, int label)
{
    const double samples = model->samples[label];
    double product = samples + 1;
    for (int i = 0; i < PG_FEATURES; i++)
        product *= (model->counts[label][i][features->bins[i]] + 1) / (samples + PG_FEATURE_BINS);
    return product;
}

double pg_bayes_reliability(const struct pg_bayes *model, const struct pg_features *features)
{
    if (model->samples[0] < LEAST_SAMPLES || model->samples[1] < LEAST_SAMPLES)
        return features->own_rate;
    const double delivers = score(model, features, 1);
    return delivers / (delivers + score(model, features, 0));
}
