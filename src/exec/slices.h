/* exec/slices.h: cutting rows into launches. No I/O. */
#ifndef PG_EXEC_SLICES_H
#define PG_EXEC_SLICES_H

#include "base/time.h"
#include "exec/backend.h"
#include "job/launch.h"

/* One stretch of rows: as many as fill whole work-groups, then any that are left over. */
struct pg_slice {
    struct pg_ndrange ranges[2];
    size_t count;
    uint64_t rows, items;
};

/* The next slice from row `first`, of about `items` work-items (0 for the least that keeps the
 * device busy) and not past row `end`. */
struct pg_slice pg_slice_plan(const struct pg_launch *launch, const struct pg_device *device,
                              const struct pg_limits *limits, uint64_t first, uint64_t end,
                              uint64_t items);

/* How many work-items to ask for next, given that `slice` came of asking for `items`. */
uint64_t pg_slice_adapt(const struct pg_slice *slice, uint64_t items, pg_time took);

#endif
