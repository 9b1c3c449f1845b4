#include "queues.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { QUEUES_MAX = 4 };

static struct mock_queue queues[QUEUES_MAX];
static size_t queue_count, launches_given, launches_run, beside[2];

void mock_require(bool holds, const char *what, const char *function)
{
    if (holds)
        return;
    fprintf(stderr, "the mock driver: %s needs %s\n", function, what);
    abort();
}

struct mock_queue *mock_queue_new(bool needs_flushing)
{
    REQUIRE(queue_count < QUEUES_MAX);
    queues[queue_count].needs_flushing = needs_flushing;
    return &queues[queue_count++];
}

static bool is_among(const void *address, const void *bytes, size_t size)
{
    return (uintptr_t)address - (uintptr_t)bytes < size;
}

bool mock_is_in_use(const void *bytes, size_t size)
{
    for (const struct mock_queue *queue = queues; queue < queues + queue_count; queue++)
        for (size_t i = queue->done; i < queue->given; i++) {
            const struct mock_work *work = &queue->works[i % MOCK_WORK_MAX];
            if (is_among(work->host, bytes, size) || is_among(work->device, bytes, size))
                return true;
        }
    return false;
}

bool mock_is_computing(void)
{
    return launches_run < launches_given;
}

static void note_copy(const struct mock_queue *queue, const struct mock_work *copy)
{
    const bool is_beside = mock_is_computing() && queue->launches < launches_given;
    mock_require(!mock_is_in_use(copy->host, copy->size), "a stage that is not in use", "a copy");
    beside[copy->kind] += is_beside ? copy->size : 0;
    if (getenv("GPU_MOCK_TELLS"))
        fprintf(stderr, "mock: %s %s: %zu\n", copy->kind == MOCK_UPLOAD ? "up" : "down",
                is_beside ? "beside" : "alone", copy->size);
}

size_t mock_bytes_beside_launches(enum mock_kind kind)
{
    return beside[kind];
}

void mock_give(struct mock_queue *queue, struct mock_work work)
{
    REQUIRE(queue->given - queue->done < MOCK_WORK_MAX);
    if (work.kind == MOCK_UPLOAD || work.kind == MOCK_DOWNLOAD)
        note_copy(queue, &work);
    if (work.kind == MOCK_LAUNCH)
        queue->launches = ++launches_given;
    if (work.awaited.launches > queue->launches)
        queue->launches = work.awaited.launches;
    queue->works[queue->given++ % MOCK_WORK_MAX] = work;
    queue->held_back += queue->needs_flushing;
}

void mock_flush(struct mock_queue *queue)
{
    queue->held_back = 0;
}

struct mock_point mock_end_of(struct mock_queue *queue)
{
    return (struct mock_point){queue, queue->given, queue->launches};
}

static void run_wait(const struct mock_work *work)
{
    mock_reach(work->awaited);
}

void mock_hold(struct mock_queue *queue, struct mock_point point)
{
    mock_give(queue, (struct mock_work){.kind = MOCK_WAIT, .run = run_wait, .awaited = point});
}

void mock_reach(struct mock_point point)
{
    struct mock_queue *queue = point.queue;
    while (queue && queue->done < point.count) {
        mock_require(point.count + queue->held_back <= queue->given, "a flush", "a wait");
        const struct mock_work *work = &queue->works[queue->done++ % MOCK_WORK_MAX];
        launches_run += work->kind == MOCK_LAUNCH;
        work->run(work);
    }
}
