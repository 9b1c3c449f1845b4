/* job/bound.h: a job's rules, once they have met its kernel and tables. Private to this folder. */
#ifndef PG_JOB_BOUND_H
#define PG_JOB_BOUND_H

#include "job/columns.h"
#include "job/tables.h"

/* The submitter's side of one argument: where it comes from and goes to. */
struct pg_binding {
    const struct pg_table *table; /* NULL unless it is read from one */
    struct pg_columns columns;
    uint64_t width; /* the columns that it writes; 0 unless it is an output */
    bool numbered;  /* their headers are NAME_1, NAME_2, ... */
    size_t output;  /* the file that it writes, numbered as by pg_spec_output() */
};

struct pg_bound {
    const struct pg_spec *spec;
    const struct pg_tables *tables;
    struct pg_signature signature;
    struct pg_plan plan;
    struct pg_binding bindings[PG_ARGS_MAX]; /* indexed like the arguments */
    struct pg_columns kept, together;        /* of the main table; at most one `together` */
    uint64_t row_unit;                       /* chunks are multiples of this */
    struct pg_buf notes;                     /* lines for the user */
};

/* The steps of binding, in order. Before the first, set the first three fields and zero the rest.
 */

/* The launch's rows, columns and local size, and `row_unit`. */
bool pg_bind_range(struct pg_bound *bound, struct pg_error *error);

/* The launch's arguments but for their blobs, `bindings`, `kept` and `together`. */
bool pg_bind_args(struct pg_bound *bound, struct pg_error *error);

/* Each binding's `output`, and the plan's tolerances. */
bool pg_bind_outputs(struct pg_bound *bound, struct pg_error *error);

/* Warnings in `notes`. */
void pg_bind_doubts(struct pg_bound *bound);

/* The plan's grid and checks, and the launch's `ties_rows`. */
bool pg_bind_grid(struct pg_bound *bound, struct pg_error *error);

/* The plan's wholes, in new files under `scratch_dir`, and the arguments' blobs. */
bool pg_bind_wholes(struct pg_bound *bound, const char *scratch_dir, struct pg_error *error);

/* Append one line that states every binding. */
void pg_bound_describe(const struct pg_bound *bound, struct pg_buf *out);

/* The rows that output argument `index` writes. */
uint64_t pg_bound_output_rows(const struct pg_bound *bound, size_t index);

void pg_bound_free(struct pg_bound *bound);

#endif
