/* sched/speed.h: how long a device will take over some rows of one job. No I/O.
 * Times are in seconds. */
#ifndef PG_SCHED_SPEED_H
#define PG_SCHED_SPEED_H

#include <stdbool.h>

/* How many times faster all of a device's cores are than one. 1 if either time is 0. */
double pg_efficiency(double time_on_one, double time_on_all);

/* The guess for a device that has not been timed. `work` is in rating-seconds. */
double pg_rated_time(double work, double efficiency, double rating);

/* Rows a second, after one more measurement. A `speed` of 0 means that there was none before. */
double pg_speed_update(double speed, double measured);

/* What has been seen of one device and the way to it. Zero-initialised means nothing. */
struct pg_timing {
    double speed;      /* rows a second while it has the device, or 0 */
    double round_trip; /* of a small message */
    double delay;      /* that a small task takes beyond its computing and that */
    double per_byte;   /* that a large one does, for each byte in or out */
    unsigned sharers;  /* it gets one part in this many of the device's time; 0 counts as 1 */
};

/* One finished task. */
struct pg_timed {
    double rows, bytes;
    double on_device; /* the donor's claim */
    double waited;    /* the coordinator's own figure: since it was sent, or the one before came */
    bool queued;      /* it travelled while the one before was computed */
};

/* Whatever the donor claims, estimates add up to what was waited. */
void pg_timing_learn(struct pg_timing *timing, const struct pg_timed *timed);

/* The time that the device is occupied for. It has been timed. */
double pg_compute_time(const struct pg_timing *timing, double rows);

/* The time from one result to the next, with tasks of this size queued behind each other. */
double pg_task_time(const struct pg_timing *timing, double rows, double bytes);

/* The time from sending a task to an idle device until its result is back. */
double pg_estimate(const struct pg_timing *timing, double rows, double bytes);

#endif
