/* sched/order.h: sorting by a number, in linear time. */
#ifndef PG_SCHED_ORDER_H
#define PG_SCHED_ORDER_H

#include <stddef.h>
#include <stdint.h>

/* Fill `order` with the indices below `count`, by rising keys[index * stride]. Equal keys stay in
 * the order of their indices. No key is NaN. */
void pg_order_rising(const double *keys, size_t stride, uint32_t count, uint32_t *order);

#endif
