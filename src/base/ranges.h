/* base/ranges.h: a set of rows or chunks, whose memory grows with its gaps and not with its
 * members. */
#ifndef PG_BASE_RANGES_H
#define PG_BASE_RANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `end` is not included. */
struct pg_range {
    uint64_t first, end;
};

static inline uint64_t pg_range_size(struct pg_range range)
{
    return range.end - range.first;
}

static inline bool pg_range_overlaps(struct pg_range a, struct pg_range b)
{
    return a.first < b.end && b.first < a.end;
}

/* Zero-initialised means empty. The owner frees `items`, which rise and never touch. */
struct pg_ranges {
    struct pg_range *items;
    size_t count, capacity;
    uint64_t size; /* members */
};

/* `range` may be empty, and may overlap what is there or not. */
void pg_ranges_add(struct pg_ranges *set, struct pg_range range);
void pg_ranges_remove(struct pg_ranges *set, struct pg_range range);

void pg_ranges_add_all(struct pg_ranges *set, const struct pg_ranges *more);
void pg_ranges_remove_all(struct pg_ranges *set, const struct pg_ranges *fewer);

/* Keeps its memory. */
void pg_ranges_clear(struct pg_ranges *set);

/* Whether range->first is in the set. Shortens `range` to the part of which the same is true. */
bool pg_ranges_hold(const struct pg_ranges *set, struct pg_range *range);

/* The first stretch of `within` that is not in the set; empty if there is none. */
struct pg_range pg_ranges_first_gap(const struct pg_ranges *set, struct pg_range within);

static inline bool pg_ranges_cover(const struct pg_ranges *set, struct pg_range range)
{
    return pg_range_size(pg_ranges_first_gap(set, range)) == 0;
}

#endif
