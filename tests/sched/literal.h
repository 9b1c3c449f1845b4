/* sched/literal.h: the heuristics that work in rounds, word for word and in cubic time, as a
 * reference for the product's shortcuts. */
#ifndef PG_TESTS_SCHED_LITERAL_H
#define PG_TESTS_SCHED_LITERAL_H

#include "sched/heuristic.h"

/* `name` is min-min, min-load, max-min or sufferage. */
void literal_schedule(const char *name, const struct pg_etc *etc, uint32_t *assignment);

#endif
