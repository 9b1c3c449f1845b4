#include "sched/sizing.h"

#include <math.h>

/* A task should be long enough to hide its round trip, and short enough to be cheap to lose. */
static const double USUAL_SECONDS = 0.2, LEAST_SECONDS = 0.02, ROUND_TRIPS = 4;

/* However many devices work, the coordinator handles at most this many results a second. */
static const double RESULT_RATE = 500;

/* Tasks shrink toward the end of a shared job, so that all devices finish together. */
static const double PART_OF_REST = 0.5;

/* One lucky measurement of a tiny task must not commit a device to a huge one. */
static const double MOST_GROWTH = 16;

/* Bytes a second. No link is quicker than one core encrypts and copies, and few are slower than a
 * home's uplink. */
static const double BEST_BANDWIDTH = 1e9, POOR_BANDWIDTH = 1e6;

static const double LONG_TASK = 2, NEGLIGIBLE = 0.01;

uint64_t pg_task_chunks(const struct pg_timing *timing, const struct pg_outlook *outlook,
                        uint64_t proven)
{
    const double latency = timing->round_trip + timing->delay;
    double seconds = fmax(USUAL_SECONDS, ROUND_TRIPS * latency);
    seconds = fmax(seconds, (double)outlook->devices / RESULT_RATE);
    if (outlook->devices > 1)
        seconds = fmin(seconds, fmax(outlook->unplaced * PART_OF_REST,
                                     fmax(LEAST_SECONDS, timing->round_trip)));
    const double chunk =
        pg_task_time(timing, outlook->chunk_rows, outlook->chunk_bytes) - timing->delay;
    const double chunks = fmin(seconds / chunk, MOST_GROWTH * (double)proven);
    return chunks > 1 ? (uint64_t)chunks : 1;
}

bool pg_worth_queueing(const struct pg_timing *timing, double rows, double bytes)
{
    const double computing = pg_compute_time(timing, rows);
    const double travelling = timing->round_trip + bytes / POOR_BANDWIDTH;
    return computing < LONG_TASK || travelling > NEGLIGIBLE * computing;
}

bool pg_stays_home(const struct pg_timing *timing, double row_bytes, double home_speed)
{
    return row_bytes * fmax(timing->per_byte, 1 / BEST_BANDWIDTH) * home_speed > 1;
}
