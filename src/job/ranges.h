/* job/ranges.h: a set of rows or chunks, whose memory grows with its gaps and not with its members.
 * Private to this folder. */
#ifndef PG_JOB_RANGES_H
#define PG_JOB_RANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `end` is not included. */
struct pg_range {
    uint64_t first, end;
};

/* Zero-initialised means empty. The owner frees `items`, which rise and never touch. */
struct pg_ranges {
    struct pg_range *items;
    size_t count, capacity;
};

/* `range` is not empty, and may overlap what is there. */
void pg_ranges_add(struct pg_ranges *set, struct pg_range range);

/* Whether range->first is in the set. Shortens `range` to the part of which the same is true. */
bool pg_ranges_hold(const struct pg_ranges *set, struct pg_range *range);

#endif
