#include "sched/allot.h"

#include <assert.h>
#include <math.h>

#include "base/alloc.h"

/* Each round has a batch for every lane, in proportion to its speed, and takes half of what the
 * one before did. The rounds after the last are one, as large as the last. */
enum { MOST_ROUNDS = 8, LEAST_ROUNDS = 3, BATCHES_WANTED = 512 };

struct batches {
    uint64_t *items;
    size_t count, capacity;
};

struct pg_allotment *pg_allotment_new(uint32_t count)
{
    struct pg_allotment *allotment =
        pg_alloc(1, sizeof *allotment + count * sizeof *allotment->lanes);
    allotment->count = count;
    return allotment;
}

/* Rounding is carried from lane to lane, so the round adds up to `chunks`. */
static void cut_round(const struct pg_allotment *allotment, double total_speed, uint64_t chunks,
                      struct batches *batches)
{
    double speed = 0;
    uint64_t cut = 0;
    for (uint32_t i = 0; i < allotment->count; i++) {
        speed += 1 / allotment->lanes[i].per_chunk;
        const uint64_t until = i + 1 == allotment->count
                                   ? chunks
                                   : (uint64_t)floor((double)chunks * (speed / total_speed));
        if (until <= cut || until > chunks)
            continue;
        PG_PUSH(*batches, until - cut);
        cut = until;
    }
}

static struct batches cut_batches(const struct pg_allotment *allotment)
{
    assert(allotment->count > 0);
    double total_speed = 0;
    for (uint32_t i = 0; i < allotment->count; i++)
        total_speed += 1 / allotment->lanes[i].per_chunk;

    struct batches batches = {0};
    uint64_t left = allotment->chunks;
    const uint32_t rounds =
        PG_MIN(PG_MAX(BATCHES_WANTED / allotment->count, LEAST_ROUNDS), MOST_ROUNDS);
    if (left <= (uint64_t)rounds * allotment->count)
        for (; left; left--)
            PG_PUSH(batches, 1);
    for (uint32_t round = 1; left; round++) {
        const uint64_t chunks = round == rounds ? left : left - left / 2;
        cut_round(allotment, total_speed, chunks, &batches);
        left -= chunks;
    }
    return batches;
}

static double within_bounds(double seconds)
{
    return fmin(fmax(seconds, PG_ETC_LEAST), PG_ETC_MOST);
}

void pg_allot(struct pg_allotment *allotment)
{
    struct batches batches = cut_batches(allotment);
    const uint32_t count = allotment->count;
    struct pg_lane *lanes = allotment->lanes;
    double *times = pg_alloc(batches.count * count, sizeof *times);
    double *ready = pg_alloc(count, sizeof *ready);

    /* A lane's tasks overlap their round trips, so only its first is waited for. */
    for (uint32_t lane = 0; lane < count; lane++) {
        ready[lane] = fmax(lanes[lane].ready, lanes[lane].latency);
        lanes[lane].chunks = 0;
        for (size_t i = 0; i < batches.count; i++)
            times[i * count + lane] =
                within_bounds((double)batches.items[i] * lanes[lane].per_chunk);
    }

    const struct pg_etc etc = {(uint32_t)batches.count, count, times, ready};
    uint32_t *assignment = pg_alloc(batches.count, sizeof *assignment);
    allotment->makespan = pg_heuristic_run(allotment->heuristic, &etc, assignment);
    for (size_t i = 0; i < batches.count; i++)
        lanes[assignment[i]].chunks += batches.items[i];
    free(assignment);
    free(ready);
    free(times);
    free(batches.items);
}
