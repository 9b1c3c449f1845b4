#include "exec/slices.h"

#include "base/alloc.h"

enum {
    GPU_GROUP_MOST = 256,
    GPU_GROUP_LEAST = 64, /* fewer leave lanes idle */
    CPU_GROUP_MOST = 64,  /* the private arrays of a whole group lie on one thread's stack */
    GROUPS_PER_UNIT = 8,  /* so that units which finish early find more to do */
    GROWTH_MAX = 16,      /* from one launch to the next: cheap rows may come before dear ones */
    ITEMS_MAX = 1 << 30,  /* drivers count work-groups in 32 bits */
};

static const pg_time LAUNCH_TIME = 50 * PG_MS;

static uint64_t largest_divisor(uint64_t number, uint64_t limit)
{
    uint64_t divisor = PG_MAX(PG_MIN(number, limit), 1);
    while (number % divisor)
        divisor--;
    return divisor;
}

/* Across the rows the size divides the columns, so only rows are ever left over. */
static void choose_local(const struct pg_device *device, const struct pg_limits *limits,
                         unsigned along, uint64_t rows, uint64_t columns, uint64_t local[2])
{
    const uint64_t groups = PG_MAX(device->compute_units, 1) * (uint64_t)GROUPS_PER_UNIT;
    const uint64_t least = device->is_gpu ? GPU_GROUP_LEAST : 1;
    const uint64_t most = device->is_gpu ? GPU_GROUP_MOST : CPU_GROUP_MOST;
    uint64_t items = PG_MAX(rows * columns / groups, least);
    items = PG_MIN(items, PG_MIN(limits->group_items, most));

    local[!along] = largest_divisor(columns, PG_MIN(items, limits->group_side[!along]));
    const uint64_t room = PG_MIN(items / local[!along], PG_MIN(rows, limits->group_side[along]));
    local[along] = 1;
    while (2 * local[along] <= room)
        local[along] *= 2;
}

struct pg_slice pg_slice_plan(const struct pg_launch *launch, const struct pg_device *device,
                              const struct pg_limits *limits, uint64_t first, uint64_t end,
                              uint64_t items)
{
    const unsigned along = launch->row_dimension;
    const uint64_t columns = PG_MAX(launch->columns, 1);
    struct pg_ndrange range = {.local = {PG_MAX(launch->local[0], 1), PG_MAX(launch->local[1], 1)}};
    const uint64_t group = launch->local[0] ? range.local[0] * range.local[1]
                           : device->is_gpu ? GPU_GROUP_MOST
                                            : 1;
    items = PG_MAX(items, PG_MAX(device->compute_units, 1) * group);
    uint64_t rows = PG_MIN(PG_MAX(items / columns, range.local[along]), end - first);
    if (!launch->local[0])
        choose_local(device, limits, along, rows, columns, range.local);

    /* Whole waves of groups, or some units would stand idle at the end of every launch. */
    const bool is_last = rows == end - first;
    const uint64_t units = PG_MAX(device->compute_units, 1), groups = rows / range.local[along];
    if (!is_last && groups > units)
        rows = (groups - groups % units) * range.local[along];
    const uint64_t left_over = is_last && launch->pads_groups ? 0 : rows % range.local[along];
    range.has_own_local = launch->local[0] != 0;
    range.row_dimension = along;
    range.whole[along] = launch->rows;
    range.whole[!along] = launch->columns;
    range.first[along] = first;
    range.size[along] = rows - left_over;
    range.size[!along] = columns;
    struct pg_slice slice = {.ranges = {range, range}, .count = 1, .rows = rows - left_over};
    if (is_last && left_over) {
        slice.ranges[1].first[along] = end - left_over;
        slice.ranges[1].size[along] = left_over;
        slice.ranges[1].local[along] = 1;
        slice.count = 2;
        slice.rows = rows;
    }
    slice.items = slice.rows * columns;
    return slice;
}

uint64_t pg_slice_adapt(const struct pg_slice *slice, uint64_t items, pg_time took)
{
    const double scale = (double)LAUNCH_TIME / (double)PG_MAX(took, 1);
    const double fitting = (double)slice->items * PG_MIN(scale, (double)GROWTH_MAX);
    const uint64_t next = (uint64_t)PG_MIN(fitting, (double)ITEMS_MAX);
    /* A launch that was quick because few rows were left says nothing against a longer one. */
    return scale >= GROWTH_MAX ? PG_MAX(next, items) : next;
}
