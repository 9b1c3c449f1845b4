#include "job/grid.h"

#include <assert.h>

#include "base/alloc.h"

uint64_t pg_grid_start(const struct pg_grid *grid, uint64_t chunk)
{
    assert(chunk <= grid->chunks);
    if (chunk == grid->chunks)
        return grid->rows;
    return grid->starts ? grid->starts[chunk] : chunk * grid->chunk_rows;
}

uint64_t pg_grid_chunk_of(const struct pg_grid *grid, uint64_t row)
{
    assert(row < grid->rows);
    if (!grid->starts)
        return row / grid->chunk_rows;

    uint64_t low = 0, high = grid->chunks;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        if (grid->starts[middle] <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

uint64_t pg_grid_rows(const struct pg_grid *grid, struct pg_span span)
{
    return pg_grid_start(grid, span.first + span.count) - pg_grid_start(grid, span.first);
}

struct pg_task pg_grid_task(const struct pg_grid *grid, const struct pg_launch *launch,
                            struct pg_span span)
{
    assert(span.count >= 1 && span.count <= PG_PIECES_MAX);

    const bool by_chunk = pg_launch_reduces(launch);
    struct pg_task task = {.first = pg_grid_start(grid, span.first),
                           .pieces = by_chunk ? span.count : 1};
    task.ends = pg_alloc(task.pieces, sizeof *task.ends);
    for (size_t i = 0; i < task.pieces; i++)
        task.ends[i] = pg_grid_start(grid, span.first + (by_chunk ? i + 1 : span.count));
    return task;
}
