/* table/parallel.h: split one call's work among threads that end with it. */
#ifndef PG_TABLE_PARALLEL_H
#define PG_TABLE_PARALLEL_H

#include <stddef.h>
#include <stdint.h>

enum { PG_PARALLEL_MAX = 16 };

/* How many parts to make of `size` so that each has at least `least`, and a processor that this
 * thread may use. From 1 to PG_PARALLEL_MAX. */
size_t pg_parallel_parts(uint64_t size, uint64_t least);

/* Where part `index` of `count` nearly equal ones starts. */
uint64_t pg_parallel_start(uint64_t size, size_t index, size_t count);

/* Call `work` on each of `count` parts of `size` bytes, and wait. The caller's thread takes the
 * first, and any for which no thread can be had. */
void pg_parallel_run(void *(*work)(void *part), void *parts, size_t count, size_t size);

#endif
