/* node/host/circuits.h: pairs of sockets joined byte for byte, under one bandwidth cap.
 * Private to the transport. */
#ifndef PG_NODE_HOST_CIRCUITS_H
#define PG_NODE_HOST_CIRCUITS_H

#include <stdint.h>
#include <uv.h>

enum { PG_CIRCUITS_MAX = 128 };

struct pg_circuits;

/* A circuit that carries nothing for `idle_ms` is closed within a second more. */
struct pg_circuits *pg_circuits_open(uv_loop_t *loop, uint64_t idle_ms);

/* Takes both connected sockets, and closes them if there is no room. */
void pg_circuits_join(struct pg_circuits *all, int a, int b);

/* As pg_transport_limit_relay(). */
void pg_circuits_limit(struct pg_circuits *all, uint64_t bytes_per_second);

/* The bytes passed on since this was last called. */
uint64_t pg_circuits_take_carried(struct pg_circuits *all);

size_t pg_circuits_count(const struct pg_circuits *all);

/* The memory is freed as the loop runs out. */
void pg_circuits_close(struct pg_circuits *all);

#endif
