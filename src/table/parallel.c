#include "table/parallel.h"

#include <assert.h>
#include <pthread.h>
#include <sched.h>

#include "base/alloc.h"

size_t pg_parallel_parts(uint64_t size, uint64_t least)
{
    const size_t wanted = (size_t)PG_MIN(size / least, PG_PARALLEL_MAX);
    if (wanted < 2)
        return 1;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return wanted; /* there are more processors than the set can hold */
    const size_t processors = (size_t)CPU_COUNT(&allowed);
    return PG_MIN(wanted, processors);
}

uint64_t pg_parallel_start(uint64_t size, size_t index, size_t count)
{
    return size / count * index + PG_MIN(size % count, index);
}

void pg_parallel_run(void *(*work)(void *part), void *parts, size_t count, size_t size)
{
    assert(count >= 1 && count <= PG_PARALLEL_MAX);
    pthread_t threads[PG_PARALLEL_MAX];
    size_t started = 1;
    while (started < count &&
           pthread_create(&threads[started], NULL, work, (char *)parts + started * size) == 0)
        started++;
    work(parts);
    for (size_t i = started; i < count; i++)
        work((char *)parts + i * size);
    for (size_t i = 1; i < started; i++)
        pthread_join(threads[i], NULL);
}
