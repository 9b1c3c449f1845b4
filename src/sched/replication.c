#include "sched/replication.h"

#include <math.h>
#include <stdint.h>

enum { VOTERS_MAX = 999 };

static const double SLACK = 1e-12;

unsigned pg_copies_for_completion(double task, double mean_up_time, double chance)
{
    const double lost = 1 - exp(-task / mean_up_time), allowed = 1 - chance + SLACK;
    if (lost <= allowed)
        return 1;
    const double copies = lost < 1 ? ceil(log(allowed) / log(lost)) : INFINITY;
    return copies < UINT16_MAX ? (unsigned)copies : UINT16_MAX;
}

double pg_majority_error(unsigned voters, double record)
{
    double sum = 0, ways = 1;
    for (unsigned right = 0; 2 * right < voters; right++) {
        sum += ways * pow(record, right) * pow(1 - record, voters - right);
        ways *= (double)(voters - right) / (right + 1);
    }
    return sum;
}

unsigned pg_voters_for_majority(double record, double wanted)
{
    for (unsigned voters = 1; record > 0.5 && voters <= VOTERS_MAX; voters += 2)
        if (pg_majority_error(voters, record) <= 1 - wanted + SLACK)
            return voters;
    return 0;
}

double pg_spot_check_error(const struct pg_sabotage *sabotage, double rate)
{
    const double uncaught = sabotage->liars * pow(1 - rate * sabotage->lying, sabotage->tasks);
    return sabotage->lying * uncaught / (1 - sabotage->liars + uncaught);
}

double pg_spot_check_rate(const struct pg_sabotage *sabotage, double error)
{
    const double liars = sabotage->liars, lying = sabotage->lying;
    if (lying * liars <= error + SLACK)
        return 0;
    const double survival = error * (1 - liars) / (liars * (lying - error));
    return (1 - pow(survival, 1 / sabotage->tasks)) / lying;
}

double pg_checkpoint_interval(double cost, double mean_up_time)
{
    return sqrt(2 * cost * mean_up_time);
}

/* A short task is over before its loss could be noticed. And most backups are never used, so a
 * restart must cost several times what the sending does. */
bool pg_backup_pays(double task, double sending)
{
    static const double LEAST_TASK = 1, MARGIN = 10;
    return task >= LEAST_TASK && task >= MARGIN * sending;
}
