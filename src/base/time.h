/* base/time.h: instants and durations in microseconds, on the caller's monotonic clock. */
#ifndef PG_BASE_TIME_H
#define PG_BASE_TIME_H

#include <stdint.h>

typedef int64_t pg_time;

#define PG_MS INT64_C(1000)
#define PG_SECOND INT64_C(1000000)
#define PG_NEVER INT64_MAX

static inline double pg_seconds(pg_time duration)
{
    return (double)duration / (double)PG_SECOND;
}

#endif
