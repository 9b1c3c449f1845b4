/* sim/link.h: a model of the transport. dial.c makes connections, and link.c carries their bytes.
 *
 * As in TCP, what one socket sends reaches the other in order or never. Loss and partitions only
 * delay it. No link is ended for silence: that is the node's own decision. */
#ifndef PG_SIM_LINK_H
#define PG_SIM_LINK_H

#include "sim/network.h"

enum pg_segment_kind {
    PG_SEGMENT_HANDSHAKE, /* message `step` of it, where 0 says that TCP has connected */
    PG_SEGMENT_MESSAGE,
    PG_SEGMENT_OPEN, /* a message whose payload follows */
    PG_SEGMENT_DATA,
    PG_SEGMENT_LAST_DATA,
    PG_SEGMENT_CLOSE,
};

struct pg_sim_segment {
    struct pg_sim_segment *next;
    enum pg_segment_kind kind;
    unsigned step;
    pg_time due;
    struct pg_buf message;
    struct pg_sim_payload *payload;
    const char *reason; /* for closing */
};

struct pg_sim_segments {
    struct pg_sim_segment *first, *last;
};

/* One end of a connection. */
struct pg_sim_socket {
    struct pg_sim_path path;     /* from its own host; `to` is NULL until it has connected */
    struct pg_sim_socket *other; /* NULL before it has connected, and once that end has gone */
    uint64_t number;
    size_t place; /* in its host's sockets */
    bool up;
    bool orphaned; /* its relay has stopped */

    struct pg_sim_segments inbox; /* on their way here */
    struct pg_timer arrival;      /* of the first of them */
    pg_time backoff;              /* while a partition holds that up */

    struct pg_sim_segments outbox;   /* messages with payloads, which go one at a time */
    uint64_t unsent;                 /* of the payload that is going */
    struct pg_timer pump;            /* the next frame of it, or the next try at connecting */
    struct pg_sim_segments incoming; /* the message whose admitted payload is arriving */
    bool counting;                   /* that payload is not kept */

    struct pg_timer limit;           /* on connecting and the handshake */
    struct pg_address local, remote; /* as the network between them sees them */
    enum pg_route route;
    bool initiator;
    unsigned tries; /* at connecting */
    struct pg_id ticket;
};

/* link.c */

struct pg_sim_socket *pg_sim_socket_new(struct pg_sim_host *host, uint64_t number);
struct pg_sim_socket *pg_sim_socket_find(const struct pg_sim_host *host, uint64_t number);

/* Close it, and tell its node if the node knows of it. */
void pg_sim_socket_fail(struct pg_sim_socket *socket, const char *reason);

/* Send `bytes` to the other end, which gets a copy of `segment`. Returns when they have left. */
pg_time pg_sim_emit(struct pg_sim_socket *socket, struct pg_sim_segment segment, uint64_t bytes);

/* Have a copy of `segment` reach this socket after `delay`. */
void pg_sim_expect(struct pg_sim_socket *socket, struct pg_sim_segment segment, pg_time delay);
void pg_sim_expect_close(struct pg_sim_socket *socket, const char *reason, pg_time delay);

void pg_sim_send(struct pg_sim_host *host, struct pg_action *action);
void pg_sim_hang_up(struct pg_sim_host *host, struct pg_action *action);

/* The node has gone, with its links and those that it relayed. If the host has no power, nobody
 * is told. */
void pg_sim_close_all(struct pg_sim_host *host);

void pg_sim_free_spare_segments(struct pg_sim *sim);

/* What the framing makes of a message, with a payload of `payload_size` if that is not 0. */
uint64_t pg_sim_framed_size(uint64_t message_size, uint64_t payload_size);

/* dial.c */

enum { PG_SIM_HANDSHAKE_STEPS = 4 };

/* The bytes of each message of the handshake, from 1. */
uint64_t pg_sim_handshake_size(unsigned step);

void pg_sim_dial(struct pg_sim_host *host, struct pg_action *action);
void pg_sim_relay(struct pg_sim_host *host, struct pg_action *action);
void pg_sim_shake_hands(struct pg_sim_socket *socket, unsigned step);

#endif
