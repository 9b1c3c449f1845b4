/* Any bytes are a matrix that every heuristic can schedule, or are refused as bad input. */
#include <assert.h>
#include <math.h>

#include "base/alloc.h"
#include "sim/etc_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pg_error error;
    struct pg_etc etc;
    double *times = pg_etc_parse((struct pg_bytes){data, size}, &etc, &error);
    if (!times) {
        assert(error.status == PG_BAD_INPUT);
        return 0;
    }
    uint32_t *assignment = pg_alloc(etc.tasks, sizeof *assignment);
    for (size_t i = 0; i < PG_HEURISTIC_COUNT; i++) {
        const double makespan = pg_heuristic_run(pg_heuristic_at(i), &etc, assignment);
        assert(isfinite(makespan) && makespan >= pg_hybrid_target(&etc) * (1 - 1e-9));
    }
    free(assignment);
    free(times);
    return 0;
}
