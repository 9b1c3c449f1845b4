/* job/total.h: the running result of one reduced argument. Private to this folder.
 * It is wider than the argument's type, so combining adds no overflow and little rounding. */
#ifndef PG_JOB_TOTAL_H
#define PG_JOB_TOTAL_H

#include "job/launch.h"

struct pg_total;

/* Starts at the identity. `arg` is borrowed. */
struct pg_total *pg_total_new(const struct pg_arg *arg);

/* Combine one chunk's array. The order of calls decides a float sum's last digits. */
void pg_total_add(struct pg_total *total, const void *array);

/* Write the result as an array of the argument. PG_BAD_INPUT if a sum does not fit its type. */
bool pg_total_store(const struct pg_total *total, const char *name, void *array,
                    struct pg_error *error);

/* Accepts NULL. */
void pg_total_free(struct pg_total *total);

#endif
