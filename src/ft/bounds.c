#include "ft/bounds.h"

#include <math.h>

#include "ft/credibility.h"

enum { LEAST_PERCENT = 2, MOST_PERCENT = 25 };

static const double SLACK = 1e-9;

/* Over all rounds, these add up to 1%. */
static double risk(unsigned round)
{
    return 0.01 / ((double)round * (round + 1));
}

uint64_t pg_sample_size(double epsilon, unsigned round)
{
    return (uint64_t)ceil(log(risk(round)) / log1p(-epsilon));
}

double pg_sample_share(uint64_t rows, unsigned round)
{
    return 1 - pow(risk(round), 1 / (double)rows);
}

uint64_t pg_dishonest_at_most(uint64_t peers)
{
    const uint64_t share = PG_DISHONEST_PERCENT * peers / 100;
    return share ? share : 1;
}

/* A liar does best to tell about 1/exposure lies: more, and it is likely to lose them all. */
double pg_task_bound(const struct pg_audit_setting *setting, double rate)
{
    const double dishonest = (double)pg_dishonest_at_most(setting->peers);
    const double tasks = (double)setting->tasks;
    const double exposure = rate * (1 - (dishonest - 1) / (double)setting->pool);
    if (exposure <= 0)
        return NAN;
    const double lies = fmin(tasks, floor(1 / exposure + SLACK));
    return fmin(1, dishonest * lies * pow(1 - exposure, lies) / tasks);
}

double pg_audit_rate(const struct pg_audit_setting *setting, double epsilon)
{
    int percent = LEAST_PERCENT;
    while (percent < MOST_PERCENT && !(pg_task_bound(setting, percent / 100.0) <= epsilon))
        percent++;
    return percent / 100.0;
}
