/* sched/bayes.h: the chance that a peer delivers a task in time, by naive Bayes. No I/O.
 * The features are correlated, so the figure is good for ranking peers and for little else. */
#ifndef PG_SCHED_BAYES_H
#define PG_SCHED_BAYES_H

#include <stdbool.h>

#include "sched/standing.h"

enum { PG_FEATURES = 6, PG_FEATURE_BINS = 4 };

/* A peer at the moment that it is given a task. */
struct pg_features {
    uint8_t bins[PG_FEATURES];
    double own_rate; /* of deliveries, smoothed: the estimate until the model has learnt enough */
};

/* One submitter's model, indexed first by whether the task was delivered. It outlives a restart.
 * Zero-initialised means untrained. */
struct pg_bayes {
    double samples[2];
    double counts[2][PG_FEATURES][PG_FEATURE_BINS];
};

struct pg_features pg_features_of(const struct pg_standing *standing, double rating,
                                  double seconds_unheard);

void pg_bayes_learn(struct pg_bayes *model, const struct pg_features *features, bool delivered);
double pg_bayes_reliability(const struct pg_bayes *model, const struct pg_features *features);

#endif
