#include "sched/speed.h"

#include "base/alloc.h"

double pg_speed_update(double speed, uint64_t rows, pg_time took)
{
    const double measured = (double)rows / pg_seconds(PG_MAX(took, 1));
    return speed > 0 ? 0.7 * speed + 0.3 * measured : measured;
}
