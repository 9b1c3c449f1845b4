/* sim/network.h: addresses, and what the path between two hosts does to bytes.
 * The network is a star. Each host's line has its own latency and rates; the middle is free. */
#ifndef PG_SIM_NETWORK_H
#define PG_SIM_NETWORK_H

#include "sim/world.h"

/* TCP's shortest wait before it sends a packet again, on top of the round trip. */
#define PG_SIM_RESEND_AFTER (200 * PG_MS)

struct pg_sim_path {
    struct pg_sim_host *from, *to;
    struct pg_sim_host *relay; /* or NULL */
};

/* In the neighbour's /24, or in a new one if that is NULL or full. */
void pg_sim_give_address(struct pg_sim_host *host, const struct pg_sim_host *neighbour);

/* Whose public IP address this is, or whose router's; or NULL. */
struct pg_sim_host *pg_sim_host_at(const struct pg_sim *sim, const struct pg_address *address);

/* Where a connection from a new port of this host seems to come from. */
struct pg_address pg_sim_new_port(struct pg_sim_host *host);

/* One way. */
pg_time pg_sim_latency(struct pg_sim_path path);

/* Whether no partition cuts it. */
bool pg_sim_is_open(struct pg_sim_path path);

/* Count `bytes` as sent and charge the lines for them. Returns when the last of them has left.
 * Bulk bytes wait for the other bulk bytes on each line, so links share it a frame at a time. */
pg_time pg_sim_transmit(struct pg_sim_path path, uint64_t bytes, bool bulk);

/* A draw of how much lost packets delay these bytes. */
pg_time pg_sim_loss_delay(struct pg_sim_path path, uint64_t bytes);

#endif
