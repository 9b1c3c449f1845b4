/* sim/sim.h: many real nodes on a virtual clock and a model network. No I/O or globals.
 *
 * Add hosts, do things to them, and let time pass. The same seed and the same calls give the same
 * run. Hosts, answers and jobs belong to the emulator, and last as long as it does. */
#ifndef PG_SIM_SIM_H
#define PG_SIM_SIM_H

#include "sim/work.h"

struct pg_sim_config {
    uint64_t seed;
    double loss;         /* the chance that a packet must be sent again; less than 1 */
    uint64_t relay_rate; /* bytes a second that one host relays in all; 0 for no cap */
    unsigned pace;       /* as in pg_node_config */
};

struct pg_sim *pg_sim_new(const struct pg_sim_config *config);
void pg_sim_free(struct pg_sim *sim);

pg_time pg_sim_now(const struct pg_sim *sim);
void pg_sim_run_for(struct pg_sim *sim, pg_time duration);

/* Hosts */

enum pg_router {
    PG_ROUTER_NONE,      /* the host has a public address */
    PG_ROUTER_CONE,      /* one outside port for each inside port */
    PG_ROUTER_SYMMETRIC, /* a new outside port for each connection */
};

struct pg_sim_host_config {
    enum pg_router router;
    const struct pg_sim_host *neighbour; /* whose /24 it shares, if there is room; or NULL */
    const struct pg_sim_host *inviter;   /* or NULL for a few members at random */
    pg_time latency;                     /* one way, between it and the middle of the network */
    uint64_t upload, download;           /* bytes a second, not 0 */
    pg_time clock;                       /* how far its clock is ahead */
    size_t max_connections;
    double speed; /* of the device that it donates, in work a second; 0 if it has none */
    struct pg_sim_conduct conduct;
};

/* A machine with a new identity, switched off. */
struct pg_sim_host *pg_sim_add(struct pg_sim *sim, const struct pg_sim_host_config *config);

/* Start its node after `delay`. The first host founds the swarm, and the others join it, with a
 * new invitation whenever one fails. A member restarts from what it had stored. */
void pg_sim_start(struct pg_sim_host *host, pg_time delay);

enum pg_sim_stop {
    PG_STOP_LEAVE,     /* it says goodbye */
    PG_STOP_KILL,      /* its links are reset, and dials are refused */
    PG_STOP_POWER_CUT, /* it falls silent, and may lose what it had not synced */
};

void pg_sim_stop(struct pg_sim_host *host, enum pg_sim_stop how);

/* Give a stopped host an address in another network. Nothing answers at the old one. */
void pg_sim_move(struct pg_sim_host *host);

/* No packet passes between hosts on different sides. All begin on side 0. */
void pg_sim_set_side(struct pg_sim_host *host, unsigned side);

/* While it is full, no blob or line of a log can be written. */
void pg_sim_fill_disk(struct pg_sim_host *host, bool full);

/* The jobs that have a log on its disk. */
size_t pg_sim_logs_held(const struct pg_sim_host *host);

/* NULL while it is stopped. */
const struct pg_node *pg_sim_node(const struct pg_sim_host *host);
const struct pg_id *pg_sim_id(const struct pg_sim_host *host);

/* Whether it is running, and has joined. */
bool pg_sim_is_member(const struct pg_sim_host *host);

/* Questions to a running host */

struct pg_sim_answer {
    bool given;
    bool good;       /* the ping came back; the lookup found the closest live, dialable member */
    unsigned rounds; /* of a lookup */
    enum pg_route route; /* this and the rest are of a ping */
    pg_time round_trip, transfer;
};

const struct pg_sim_answer *pg_sim_find(struct pg_sim_host *host, const struct pg_id *target);
const struct pg_sim_answer *pg_sim_ping(struct pg_sim_host *host, const struct pg_sim_host *peer,
                                        uint64_t bytes);

/* Measurements */

/* Since the host was added. Bytes are those given to TCP: handshakes and frames. */
struct pg_sim_usage {
    uint64_t bytes_sent;
    size_t most_links; /* that were up at once, even if only to be tested or turned away */
    size_t most_peers; /* that were online at once, which is what max_connections limits */
};

struct pg_sim_usage pg_sim_usage(const struct pg_sim_host *host);

struct pg_sim_totals {
    uint64_t events; /* that nodes were stepped with */
    uint64_t bytes_sent;
    uint64_t links[PG_ROUTE_RELAYED + 1]; /* that came up, by route */
    uint64_t joins_failed;
    size_t most_links, most_peers; /* on one host */
    double host_seconds;           /* for which nodes have run */
    uint8_t digest[16]; /* of every event, in order: its time, its host and what it said */
};

struct pg_sim_totals pg_sim_totals(const struct pg_sim *sim);

#endif
