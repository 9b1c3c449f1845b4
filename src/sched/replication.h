/* sched/replication.h: how much work to repeat, for a group of peers that may fail or lie. No I/O.
 * These are Choi's equations 4.1 to 4.4 and Young's rule; docs/scheduling.md has them. */
#ifndef PG_SCHED_REPLICATION_H
#define PG_SCHED_REPLICATION_H

#include <stdbool.h>

#define PG_WANTED_COMPLETION 0.8 /* the chance that some copy of a task ends */

/* The fewest copies, on peers with this mean up time, of which one ends with that chance. At most
 * UINT16_MAX. The two times are in one unit. */
unsigned pg_copies_for_completion(double task, double mean_up_time, double chance);

/* The chance that most of an odd number of voters with this record are wrong. */
double pg_majority_error(unsigned voters, double record);

/* The fewest voters, an odd number, whose majority is right with the chance `wanted`. 0 if there
 * is no such number below 1,000. */
unsigned pg_voters_for_majority(double record, double wanted);

/* A group in which the share `liars` spoils each task with the chance `lying`, and each peer does
 * `tasks` of them. */
struct pg_sabotage {
    double liars, lying, tasks;
};

/* The share of results that is wrong once those caught by spot checks at this rate are gone. */
double pg_spot_check_error(const struct pg_sabotage *sabotage, double rate);

/* The least rate that brings it down to `error`. Above 1, it cannot be reached. */
double pg_spot_check_rate(const struct pg_sabotage *sabotage, double error);

/* The time between checkpoints that loses least, to their cost and to failures. */
double pg_checkpoint_interval(double cost, double mean_up_time);

/* Whether to send a second peer the input of a task, in case the first is lost. In seconds. */
bool pg_backup_pays(double task, double sending);

#endif
