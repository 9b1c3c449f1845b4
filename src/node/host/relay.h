/* node/host/relay.h: pairs of tickets, and the connections that wait for their partners.
 * Private to the transport. */
#ifndef PG_NODE_HOST_RELAY_H
#define PG_NODE_HOST_RELAY_H

#include "net/ticket.h"
#include "node/host/circuits.h"

enum { PG_RELAY_PAIRS_MAX = 128 };

struct pg_relay;

/* A pair is expected for `wait_ms`, and once both have come they are joined in `circuits`. */
struct pg_relay *pg_relay_open(uv_loop_t *loop, struct pg_circuits *circuits, uint64_t wait_ms);

/* As pg_transport_relay(). */
void pg_relay_expect(struct pg_relay *relay, const struct pg_id *a, const struct pg_id *b);

/* Whether the first bytes of the connection `fd` are a ticket that is expected. If so the ticket is
 * used up, and the relay has its own copy of `fd`: close yours without reading more. */
bool pg_relay_redeem(struct pg_relay *relay, const struct pg_ticket *shown, int fd);

/* The memory is freed as the loop runs out. */
void pg_relay_close(struct pg_relay *relay);

#endif
