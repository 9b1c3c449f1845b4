#include "sched/mct.h"

#include <math.h>

#include "base/alloc.h"

/* A task should be long enough to hide a round trip, and short enough to be cheap to lose. */
static const double USUAL_SECONDS = 0.2, LEAST_SECONDS = 0.02;

/* One lucky measurement of a tiny task must not commit a lane to a huge one. */
static const double MOST_GROWTH = 16;

/* A lane that has never been timed gets a single chunk, whatever the others could do with it. */
static bool place_probe(const struct pg_mct_lane *lanes, size_t count,
                        struct pg_placement *placement)
{
    const struct pg_mct_lane *best = NULL;
    for (const struct pg_mct_lane *lane = lanes; lane < lanes + count; lane++)
        if (lane->speed == 0 && lane->has_room && lane->queued_rows == 0 &&
            (!best || lane->rating > best->rating))
            best = lane;
    if (best)
        *placement = (struct pg_placement){(size_t)(best - lanes), 1};
    return best != NULL;
}

/* Tasks shrink toward the end of a shared job, so that all lanes finish together. */
static uint64_t task_size(const struct pg_mct_lane *lane, const struct pg_backlog *backlog,
                          double seconds_left, bool shared)
{
    double seconds = USUAL_SECONDS;
    if (shared)
        seconds = PG_MIN(seconds, PG_MAX(seconds_left / 2, LEAST_SECONDS));
    double chunks = lane->speed * seconds / backlog->chunk_rows;
    chunks = PG_MIN(chunks, MOST_GROWTH * (double)lane->proven);
    chunks = PG_MIN(chunks, (double)PG_MIN(backlog->task_chunks, backlog->chunks));
    return chunks < 1 ? 1 : (uint64_t)chunks;
}

static double completion(const struct pg_mct_lane *lane, double rows)
{
    return ((double)lane->queued_rows + rows) / lane->speed;
}

/* When `rows` would be done if they waited for a lane that has no room now. */
static double completion_if_kept(const struct pg_mct_lane *lanes, size_t count, double rows)
{
    double soonest = INFINITY;
    for (const struct pg_mct_lane *lane = lanes; lane < lanes + count; lane++)
        if (lane->speed > 0 && !lane->has_room)
            soonest = PG_MIN(soonest, completion(lane, rows));
    return soonest;
}

bool pg_mct_place(const struct pg_mct_lane *lanes, size_t count, const struct pg_backlog *backlog,
                  struct pg_placement *placement)
{
    if (place_probe(lanes, count, placement))
        return true;

    double total_speed = 0;
    for (size_t i = 0; i < count; i++)
        total_speed += lanes[i].speed;
    if (total_speed == 0)
        return false;

    const double seconds_left = (double)backlog->chunks * backlog->chunk_rows / total_speed;
    double best = INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (lanes[i].speed == 0 || !lanes[i].has_room)
            continue;
        const uint64_t chunks = task_size(&lanes[i], backlog, seconds_left, count > 1);
        const double rows = (double)chunks * backlog->chunk_rows;
        const double done = completion(&lanes[i], rows);

        /* A full lane has the rest of the backlog to do as well. So a slow lane is fed for as long
         * as it shortens the job, and no longer. */
        const double rest = seconds_left - rows / total_speed;
        if (done < best && done <= rest + completion_if_kept(lanes, count, rows)) {
            best = done;
            *placement = (struct pg_placement){i, chunks};
        }
    }
    return best < INFINITY;
}
