#include "sim/etc_play.h"

#include <math.h>
#include <time.h>

#include "base/alloc.h"

struct play {
    const struct pg_heuristic *heuristic;
    const struct pg_etc *etc;
    const double *arrival;
    uint32_t arrived;

    /* The tasks that wait, oldest first, with their rows and the peers planned for them. */
    uint32_t count, *waiting, *assignment;
    double *times;

    double *free_at, *ready; /* by peer: when its running task ends, and how far off that is */
    struct pg_etc_outcome outcome;
};

static double processor_seconds(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double pg_etc_run_timed(const struct pg_heuristic *heuristic, const struct pg_etc *etc,
                        uint32_t *assignment, double *seconds)
{
    const double start = processor_seconds();
    const double makespan = pg_heuristic_run(heuristic, etc, assignment);
    *seconds += processor_seconds() - start;
    return makespan;
}

static void plan(struct play *play, double now)
{
    const size_t peers = play->etc->peers;
    while (play->arrived < play->etc->tasks && play->arrival[play->arrived] <= now)
        play->waiting[play->count++] = play->arrived++;
    for (uint32_t i = 0; i < play->count; i++)
        memcpy(play->times + i * peers, pg_etc_row(play->etc, play->waiting[i]),
               peers * sizeof *play->times);
    for (size_t peer = 0; peer < peers; peer++) {
        play->free_at[peer] = fmax(play->free_at[peer], now);
        play->ready[peer] = play->free_at[peer] - now;
    }
    const struct pg_etc batch = {play->count, play->etc->peers, play->times, play->ready};
    pg_etc_run_timed(play->heuristic, &batch, play->assignment, &play->outcome.seconds);
}

/* Follow the plan: start each task whose peer comes free before `until`. */
static void work(struct play *play, double until)
{
    uint32_t left = 0;
    for (uint32_t i = 0; i < play->count; i++) {
        const uint32_t task = play->waiting[i], peer = play->assignment[i];
        if (play->free_at[peer] >= until) {
            play->waiting[left++] = task;
            continue;
        }
        const double end = play->free_at[peer] += pg_etc_row(play->etc, task)[peer];
        play->outcome.makespan = fmax(play->outcome.makespan, end);
        play->outcome.latency += (end - play->arrival[task]) / play->etc->tasks;
    }
    play->count = left;
}

/* Divided first, so that the last step is exactly the window. */
static double time_of(const struct pg_etc_arrivals *arrivals, uint32_t step)
{
    return step > arrivals->plans ? INFINITY : arrivals->window * ((double)step / arrivals->plans);
}

struct pg_etc_outcome pg_etc_play(const struct pg_heuristic *heuristic, const struct pg_etc *etc,
                                  const struct pg_etc_arrivals *arrivals)
{
    struct play play = {
        .heuristic = heuristic,
        .etc = etc,
        .arrival = arrivals->at,
        .waiting = pg_alloc(etc->tasks, sizeof *play.waiting),
        .assignment = pg_alloc(etc->tasks, sizeof *play.assignment),
        .times = pg_alloc((size_t)etc->tasks * etc->peers, sizeof *play.times),
        .free_at = pg_alloc(etc->peers, sizeof *play.free_at),
        .ready = pg_alloc(etc->peers, sizeof *play.ready),
    };
    for (uint32_t step = 1; step <= arrivals->plans; step++) {
        plan(&play, time_of(arrivals, step));
        work(&play, time_of(arrivals, step + 1));
    }
    free(play.waiting);
    free(play.assignment);
    free(play.times);
    free(play.free_at);
    free(play.ready);
    return play.outcome;
}
