/* sched/standing.h: what a node has seen of one peer for itself, and what follows from it: how
 * available the peer is, and which group it is in. No I/O.
 * docs/scheduling.md has the formulas. */
#ifndef PG_SCHED_STANDING_H
#define PG_SCHED_STANDING_H

#include <stdint.h>

#define PG_WANTED_RECORD 0.98
#define PG_HIGH_AVAILABILITY 0.8

/* It outlives a restart. Zero-initialised means a stranger. */
struct pg_standing {
    double minutes_up, minutes_down;
    uint64_t failures, returns;
    uint64_t labelled, delivered; /* tasks whose fate is known, and those that came in time */
    uint64_t bytes_sent, bytes_received; /* of tasks: to it, and from it */
};

/* In minutes. */
double pg_mean_up_time(const struct pg_standing *standing);
double pg_mean_down_time(const struct pg_standing *standing);

double pg_availability(const struct pg_standing *standing);

/* The part of the time `offered` for which it will be up, in the same unit. */
double pg_service_time(double availability, double offered);

/* A peer's tasks that were checked, or were to check another's. */
struct pg_track {
    uint64_t correct, wrong, unfinished;
};

/* The share of them that it finished correctly. */
double pg_record(const struct pg_track *track);

enum pg_group { PG_GROUP_A, PG_GROUP_B, PG_GROUP_C, PG_GROUP_D };

/* A peer beside one task. The two times are in one unit, and `service` may be infinite. */
struct pg_prospect {
    double availability, service, record;
    double task;
};

/* By availability and service time; and by the record as well. */
enum pg_group pg_group_of(const struct pg_prospect *prospect);
enum pg_group pg_credible_group_of(const struct pg_prospect *prospect);

/* Negative if `a` is served before `b`: A, C, B and D, each in its own order. */
int pg_prospect_compare(const struct pg_prospect *a, const struct pg_prospect *b);

#endif
