/* exec/rig.h: real workers for tests, and small jobs to give them. */
#ifndef PG_TESTS_EXEC_RIG_H
#define PG_TESTS_EXEC_RIG_H

#include "exec/worker.h"
#include "support/test.h"

#define RIG_OCLGRIND "/usr/lib/oclgrind/liboclgrind-rt-icd.so"

/* A launch with the whole job's data, each array indexed like the arguments. */
struct rig_job {
    struct pg_launch launch;
    uint8_t *in[PG_ARGS_MAX];  /* all rows, or the whole table */
    uint8_t *out[PG_ARGS_MAX]; /* all rows, or a reduction for each piece that has run */
    size_t pieces_run;
};

/* The start of main(): the test program is its own worker. */
void rig_become_worker_if_asked(int argc, char **argv);

/* Group fixtures, which make and remove the cache folder of rig_config(). */
int rig_set_up(void **state);
int rig_tear_down(void **state);
struct pg_worker_config rig_config(void);

pg_time rig_now(void);

/* Until polling is worthwhile, and until there is news. */
void rig_await(const struct pg_worker *worker);
struct pg_worker_news rig_wait(struct pg_worker *worker);

/* Starts a worker on `source`, called "mine.cl", and does not wait for it. */
struct pg_worker *rig_start(const struct pg_worker_config *config, const char *source,
                            const char *entry, const char *options);

/* A worker that is ready. `signature` may be NULL. */
struct pg_worker *rig_build(const char *source, const char *entry, struct pg_signature *signature);

/* Add an argument, and return its input: zeros for the test to fill in, or NULL if it has none. */
void *rig_add(struct rig_job *job, enum pg_role role, enum pg_type type, unsigned lanes,
              uint64_t count);
void rig_add_long(struct rig_job *job, int64_t value);
void rig_free(struct rig_job *job);

/* Give the worker rows [first, end), in pieces of `piece_rows`. rig_finish() waits for the news,
 * and puts the output in the job. */
struct rig_task {
    struct pg_task task;
    int input, output, wholes[PG_ARGS_MAX];
    size_t whole_count;
};
struct rig_task rig_give(struct pg_worker *worker, struct rig_job *job, uint64_t first,
                         uint64_t end, uint64_t piece_rows, bool check);
struct pg_worker_news rig_finish(struct pg_worker *worker, struct rig_job *job,
                                 struct rig_task *given);

/* In place of rig_finish(), where the output is not wanted. */
void rig_release(struct rig_task *given);

/* Giving and finishing, for a task of one piece and for a check. */
struct pg_worker_news rig_run(struct pg_worker *worker, struct rig_job *job, uint64_t first,
                              uint64_t end);
struct pg_worker_news rig_check(struct pg_worker *worker, struct rig_job *job, uint64_t first,
                                uint64_t end, uint64_t piece_rows);

#define assert_done(news) rig_expect((news), PG_FAULT_NONE, "", __FILE__, __LINE__)
#define assert_fault(news, fault, part) rig_expect((news), (fault), (part), __FILE__, __LINE__)
void rig_expect(struct pg_worker_news news, enum pg_fault fault, const char *part, const char *file,
                int line);

#endif
