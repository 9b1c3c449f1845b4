#include "base/ranges.h"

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

/* Put `count` ranges in the place of those from `at` up to `after`. */
static void replace(struct pg_ranges *set, size_t at, size_t after, const struct pg_range *with,
                    size_t count)
{
    set->items = pg_make_room(set->items, set->count, &set->capacity, sizeof *with);
    for (size_t i = at; i < after; i++)
        set->size -= pg_range_size(set->items[i]);
    if (at + count != after)
        memmove(&set->items[at + count], &set->items[after], (set->count - after) * sizeof *with);
    for (size_t i = 0; i < count; i++) {
        set->items[at + i] = with[i];
        set->size += pg_range_size(with[i]);
    }
    set->count = at + count + (set->count - after);
}

void pg_ranges_add(struct pg_ranges *set, struct pg_range range)
{
    if (range.first >= range.end)
        return;
    const size_t at = search(set, range.first);
    size_t after = at;
    for (; after < set->count && set->items[after].first <= range.end; after++) {
        range.first = PG_MIN(range.first, set->items[after].first);
        range.end = PG_MAX(range.end, set->items[after].end);
    }
    replace(set, at, after, &range, 1);
}

void pg_ranges_remove(struct pg_ranges *set, struct pg_range range)
{
    if (range.first >= range.end)
        return;
    const size_t at = search(set, range.first + 1);
    size_t after = at;
    while (after < set->count && set->items[after].first < range.end)
        after++;
    if (after == at)
        return;
    struct pg_range left[2] = {{0}};
    size_t count = 0;
    if (set->items[at].first < range.first)
        left[count++] = (struct pg_range){set->items[at].first, range.first};
    if (set->items[after - 1].end > range.end)
        left[count++] = (struct pg_range){range.end, set->items[after - 1].end};
    replace(set, at, after, left, count);
}

void pg_ranges_add_all(struct pg_ranges *set, const struct pg_ranges *more)
{
    PG_EACH (range, *more)
        pg_ranges_add(set, *range);
}

void pg_ranges_remove_all(struct pg_ranges *set, const struct pg_ranges *fewer)
{
    PG_EACH (range, *fewer)
        pg_ranges_remove(set, *range);
}

void pg_ranges_clear(struct pg_ranges *set)
{
    set->count = 0;
    set->size = 0;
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

struct pg_range pg_ranges_first_gap(const struct pg_ranges *set, struct pg_range within)
{
    struct pg_range part = within;
    if (part.first >= part.end || !pg_ranges_hold(set, &part))
        return part;
    part = (struct pg_range){part.end, within.end};
    if (part.first < part.end)
        pg_ranges_hold(set, &part);
    return part;
}
