/* node/host/network.h: between the core and the transport, and the blobs that come over it. */
#ifndef PG_NODE_HOST_NETWORK_H
#define PG_NODE_HOST_NETWORK_H

#include "node/host/host.h"
#include "node/host/transport.h"

/* Hooks that turn what the transport sees into events. */
struct pg_transport_hooks pg_network_hooks(struct pg_host *host);

void pg_network_dial(struct pg_host *host, struct pg_action *action);
void pg_network_relay(struct pg_host *host, struct pg_action *action);
void pg_network_hang_up(struct pg_host *host, struct pg_action *action);
void pg_network_send(struct pg_host *host, struct pg_action *action);
void pg_network_send_blob(struct pg_host *host, struct pg_action *action);
void pg_network_send_filler(struct pg_host *host, struct pg_action *action);
void pg_network_store_blob(struct pg_host *host, struct pg_action *action);

#endif
