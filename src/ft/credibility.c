#include "ft/credibility.h"

#include <math.h>

static const double SLACK = 1e-12;

static double doubt(uint64_t passes)
{
    return PG_DISHONEST_PERCENT / 100.0 / (double)(passes ? passes : 1);
}

double pg_credibility(uint64_t passes)
{
    return 1 - doubt(passes);
}

double pg_log_odds(uint64_t passes)
{
    return log(1 / doubt(passes) - 1);
}

double pg_repute_credibility(const struct pg_repute *repute)
{
    if (repute->regard == PG_REGARD_NONE)
        return pg_credibility(repute->passes);
    return repute->regard == PG_REGARD_TRUSTED;
}

/* Each term is divided by the group's own odds, which many voters would take past any double. */
double pg_group_credibility(const double *log_odds, size_t groups, size_t which)
{
    double sum = exp(-log_odds[which]);
    for (size_t i = 0; i < groups; i++)
        sum += i == which ? 1 : exp(log_odds[i] - log_odds[which]);
    return 1 / sum;
}

bool pg_is_credible(double credibility, double epsilon)
{
    return credibility >= 1 - epsilon - SLACK;
}
