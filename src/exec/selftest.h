/* exec/selftest.h: a device shows, in an ordinary worker, that it gives known answers. */
#ifndef PG_EXEC_SELFTEST_H
#define PG_EXEC_SELFTEST_H

#include "exec/worker.h"

enum pg_selftest_result {
    PG_SELFTEST_PASSED,
    PG_SELFTEST_UNFINISHED, /* the kernel did not build, crashed, or passed a time limit */
    PG_SELFTEST_WRONG,
};

/* Run the kernel of exec/answers.h on config->device, with operands drawn from `seed`. Blocks,
 * within the limits of `config`. Unless the device passed, `error` says why. */
enum pg_selftest_result pg_selftest(const struct pg_worker_config *config, bool has_double,
                                    uint64_t seed, struct pg_error *error);

#endif
