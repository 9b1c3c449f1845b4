/* exec/trial.h: one piece of a task run alone, amid real rows or amid poison, for the split check.
 * Each step that fails fills in runner->failure. */
#ifndef PG_EXEC_TRIAL_H
#define PG_EXEC_TRIAL_H

#include "exec/runner.h"
#include "exec/values.h"

enum { PG_EVERY_ARG = PG_ARGS_MAX };

/* Zero-initialised, it runs the piece amid its real neighbours. */
struct pg_trial {
    enum pg_poison poison;
    size_t arg;      /* the one to poison, or PG_EVERY_ARG */
    uint64_t spared; /* rows on either side that stay real, beyond the halo */
    bool carries_on; /* reductions start from the last piece's result, not their identity */
};

/* Zero it but for `runner`, and free it with pg_bench_free(). */
struct pg_bench {
    struct pg_runner *runner;
    uint64_t first, end; /* the piece's rows */
    struct pg_bench_arg {
        struct pg_buf real; /* the window amid real rows; those that the task lacks are zeros */
        size_t own_at, own_size; /* the piece's own part of the window */
        struct pg_buf before;    /* an output's window as the last trial found it */
        struct pg_buf expected;  /* its own part after pg_bench_expect() */
        struct pg_buf carried;   /* likewise, for the piece before */
    } args[PG_ARGS_MAX];
};

/* Move on to another piece of the runner's task. */
bool pg_bench_choose(struct pg_bench *bench, size_t piece);

/* Fails if the kernel writes outside the piece. */
bool pg_bench_run(struct pg_bench *bench, const struct pg_trial *trial);

/* The piece's own part of an output, as the last trial left it. */
const uint8_t *pg_bench_result(const struct pg_bench *bench, size_t arg);

/* Keep the last trial's results as those to compare others with. */
void pg_bench_expect(struct pg_bench *bench);

/* How many rows of `arg` beyond its halo a trial can poison, on either side. */
uint64_t pg_bench_reach(const struct pg_bench *bench, size_t arg);

void pg_bench_free(struct pg_bench *bench);

#endif
