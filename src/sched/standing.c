#include "sched/standing.h"

#include <stdbool.h>

/* A stranger is taken to have been up for 30 minutes and down for 5. */
static const double PRIOR_UP = 30, PRIOR_DOWN = 5, PRIOR_RECORD = 0.65;

static const double SLACK = 1e-12;

double pg_mean_up_time(const struct pg_standing *standing)
{
    return (standing->minutes_up + PRIOR_UP) / ((double)standing->failures + 1);
}

double pg_mean_down_time(const struct pg_standing *standing)
{
    return (standing->minutes_down + PRIOR_DOWN) / ((double)standing->returns + 1);
}

double pg_availability(const struct pg_standing *standing)
{
    const double up = pg_mean_up_time(standing);
    return up / (up + pg_mean_down_time(standing));
}

double pg_service_time(double availability, double offered)
{
    return availability * offered;
}

double pg_record(const struct pg_track *track)
{
    const double checked =
        (double)track->correct + (double)track->wrong + (double)track->unfinished;
    return checked > 0 ? (double)track->correct / checked : PRIOR_RECORD;
}

enum pg_group pg_group_of(const struct pg_prospect *prospect)
{
    const bool lasts = prospect->service >= prospect->task;
    if (prospect->availability >= PG_HIGH_AVAILABILITY - SLACK)
        return lasts ? PG_GROUP_A : PG_GROUP_B;
    return lasts ? PG_GROUP_C : PG_GROUP_D;
}

enum pg_group pg_credible_group_of(const struct pg_prospect *prospect)
{
    const enum pg_group group = pg_group_of(prospect);
    if (prospect->record >= PG_WANTED_RECORD - SLACK)
        return group;
    return group == PG_GROUP_A || group == PG_GROUP_C ? PG_GROUP_C : PG_GROUP_D;
}

static int higher_first(double a, double b)
{
    return (a < b) - (a > b);
}

int pg_prospect_compare(const struct pg_prospect *a, const struct pg_prospect *b)
{
    static const int turn[] = {
        [PG_GROUP_A] = 0, [PG_GROUP_C] = 1, [PG_GROUP_B] = 2, [PG_GROUP_D] = 3};
    const enum pg_group group = pg_group_of(a), other = pg_group_of(b);
    if (group != other)
        return turn[group] - turn[other];
    const int by_availability = higher_first(a->availability, b->availability);
    const int by_service = higher_first(a->service, b->service);
    if (group == PG_GROUP_B)
        return by_service ? by_service : by_availability;
    return by_availability ? by_availability : by_service;
}
