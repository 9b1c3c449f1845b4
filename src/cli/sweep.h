/* cli/sweep.h: the runs that `sim run` is asked for. A --set or --seed with several values, as
 * A,B,C or FROM:TO:STEP, gives a run for each; several give their cross product. */
#ifndef PG_CLI_SWEEP_H
#define PG_CLI_SWEEP_H

#include "cli/args.h"

struct pg_axis {
    const struct pg_given *flag;
    char *key;
    PG_VEC(char *) values;
};

/* Zero-initialised means none. */
struct pg_sweep {
    PG_VEC(struct pg_axis) axes; /* in the order given */
    size_t runs;
};

/* Free the sweep whatever the result. */
bool pg_sweep_read(struct pg_sweep *sweep, const struct pg_args *args, struct pg_error *error);
void pg_sweep_free(struct pg_sweep *sweep);

/* The last axis varies fastest. */
const char *pg_sweep_value(const struct pg_sweep *sweep, size_t run, const struct pg_axis *axis);

#endif
