/* A mock of a GPU's queues. Work is done only when something that the host waits for depends on it,
 * so a missing wait or a missing event gives a wrong answer. Misuse aborts, and says what it was.
 * With $GPU_MOCK_TELLS set, each copy says whether a launch could have run at the same time. */
#ifndef PG_TESTS_MOCKS_QUEUES_H
#define PG_TESTS_MOCKS_QUEUES_H

#include <stdbool.h>
#include <stddef.h>

enum { MOCK_WORK_MAX = 1024 }; /* that a queue has yet to do */

enum mock_kind { MOCK_UPLOAD, MOCK_DOWNLOAD, MOCK_FILL, MOCK_LAUNCH, MOCK_WAIT };

/* What an event stands for: a queue's first `count` works. Zero-initialised, it is reached. */
struct mock_point {
    struct mock_queue *queue;
    size_t count, launches; /* the second counts those that must have ended by then */
};

/* What is after `run` means whatever run() takes it to. */
struct mock_work {
    enum mock_kind kind;
    void (*run)(const struct mock_work *work);
    void *host, *device;
    size_t offset, size;
    struct mock_point awaited;
    void *call;
    size_t shape[3][3];
};

struct mock_queue {
    struct mock_work works[MOCK_WORK_MAX];
    size_t given, done, launches;
    size_t held_back; /* its last works, which cannot start until mock_flush() */
    bool needs_flushing;
};

void mock_require(bool holds, const char *what, const char *function);
#define REQUIRE(condition) mock_require(condition, #condition, __func__)

struct mock_queue *mock_queue_new(bool needs_flushing);
void mock_give(struct mock_queue *queue, struct mock_work work);
void mock_flush(struct mock_queue *queue);

struct mock_point mock_end_of(struct mock_queue *queue);

/* Have a queue wait for a point; and wait for one as the host. */
void mock_hold(struct mock_queue *queue, struct mock_point point);
void mock_reach(struct mock_point point);

/* Whether a launch has been given and not run. */
bool mock_is_computing(void);

/* Whether any copy or fill that is not done has its `host` or `device` among these bytes. */
bool mock_is_in_use(const void *bytes, size_t size);

/* The bytes of MOCK_UPLOAD or MOCK_DOWNLOAD so far that were not ordered after the last launch. */
size_t mock_bytes_beside_launches(enum mock_kind kind);

#endif
