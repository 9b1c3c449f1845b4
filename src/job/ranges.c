#include "job/ranges.h"

#include "base/alloc.h"

/* The index of the first range that ends at `end` or later. */
static size_t search(const struct pg_ranges *set, uint64_t end)
{
    size_t low = 0, high = set->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (set->items[middle].end < end)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void pg_ranges_add(struct pg_ranges *set, struct pg_range range)
{
    const size_t at = search(set, range.first);
    size_t after = at;
    for (; after < set->count && set->items[after].first <= range.end; after++) {
        range.first = PG_MIN(range.first, set->items[after].first);
        range.end = PG_MAX(range.end, set->items[after].end);
    }
    set->items = pg_make_room(set->items, set->count, &set->capacity, sizeof range);
    memmove(&set->items[at + 1], &set->items[after], (set->count - after) * sizeof range);
    set->items[at] = range;
    set->count = at + 1 + (set->count - after);
}

bool pg_ranges_hold(const struct pg_ranges *set, struct pg_range *range)
{
    const size_t at = search(set, range->first + 1);
    if (at == set->count)
        return false;
    const bool held = set->items[at].first <= range->first;
    range->end = PG_MIN(range->end, held ? set->items[at].end : set->items[at].first);
    return held;
}
