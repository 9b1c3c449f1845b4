/* exec/tuner.h: finding which of a kernel's variants is quickest on this device.
 *
 * They are timed on a task's own first rows, so a kernel needs no sample data. Computing a task
 * starts from its input each time, so the trials leave no trace in its output. */
#ifndef PG_EXEC_TUNER_H
#define PG_EXEC_TUNER_H

#include "exec/runner.h"

/* As pg_runner_compute(). If the task is long and wide enough to be timed, it first makes the
 * quickest variant the runner's, and sets `settled`. */
bool pg_tuner_compute(struct pg_runner *runner, bool *settled);

#endif
