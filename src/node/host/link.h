/* node/host/link.h: one TCP connection of a transport, and the channel that runs on it.
 * Private to the transport. */
#ifndef PG_NODE_HOST_LINK_H
#define PG_NODE_HOST_LINK_H

#include "net/channel.h"
#include "net/packing.h"
#include "node/host/relay.h"
#include "node/host/strand.h"
#include "node/host/throttle.h"
#include "node/host/transport.h"

enum {
    PG_LINK_READ_SIZE = 32 * 1024,
    PG_LINK_TURN = 1 << 20, /* bytes of a payload, before a strand turns to another link */
    PG_LINK_STRANDS = 2,    /* for each direction */
};

enum pg_link_direction { PG_LINK_SENDS, PG_LINK_RECEIVES };

struct pg_link;

/* What the links of one transport share. */
struct pg_link_owner {
    uv_loop_t *loop;
    struct pg_credentials credentials;
    struct pg_transport_hooks hooks;
    struct pg_relay *relay; /* takes the accepted connections that show a ticket */
    struct pg_throttle throttle;
    void (*held)(struct pg_link_owner *owner); /* a link has payloads that wait for that */
    void (*wants_flush)(struct pg_link_owner *owner,
                        struct pg_link *link);                       /* before it next waits */
    void (*gone)(struct pg_link_owner *owner, struct pg_link *link); /* just before it is freed */
    struct pg_strand *strands[2][PG_LINK_STRANDS]; /* each NULL until it is needed */
    uint8_t read_buffer[PG_LINK_READ_SIZE]; /* a read is used up before the next one starts */
};

enum pg_link_state {
    PG_LINK_CONNECTING,
    PG_LINK_SHAKING_HANDS,
    PG_LINK_UP,
    PG_LINK_LINGERING, /* hung up, and sending what was queued */
    PG_LINK_CLOSING,
};

enum pg_link_kind { PG_LINK_DIRECT, PG_LINK_PUNCHED, PG_LINK_RELAYED };

/* While either is away, a strand has the rest of it and that direction of the channel. */
struct pg_link_sender {
    bool is_away;
    uint64_t allowance, bytes; /* of the payload, for this turn; on the wire, in it */
    size_t written;            /* of `out`, where the socket did not take it all */
    uint64_t stalled_at;       /* since when the rest has waited, in nanoseconds; or 0 */
    struct pg_packing packing;
    char *failure;
};

struct pg_link_receiver {
    bool is_away;
    struct pg_buf buffer;
    struct pg_bytes rest;      /* of that, which the channel has not had */
    struct pg_arrival arrival; /* that the turn ended with */
    int status;                /* or the libuv status that it did */
    char *failure;
};

/* The transport reads the first five fields. */
struct pg_link {
    uint64_t id;
    enum pg_link_state state;
    struct pg_channel channel;
    uint64_t held_since; /* by the throttle, on the loop's clock; or 0 */
    bool awaits_flush;   /* the transport's own */

    bool owes_down; /* the caller knows of the link and has not hung up */
    bool shut_down;
    enum pg_link_kind kind;
    struct pg_link_owner *owner;
    struct pg_address remote;
    struct pg_ticket ticket; /* what a relayed link shows, or an accepted link's first bytes */
    size_t ticket_left;      /* still to be sent, or to arrive */
    char *reason;
    struct pg_payload *incoming[PG_STREAMS]; /* NULL where a payload is being thrown away */

    struct pg_link_sender sender;
    struct pg_link_receiver receiver;

    uv_tcp_t tcp;
    int fd; /* of that, once it is connected */
    int open_handles;
    uv_timer_t timer, retry;
    uv_connect_t connect;
    uv_write_t write;
    uv_shutdown_t shutdown;
    struct pg_buf out; /* not empty while a write is under way */
};

/* A link with no connection yet. Follow with one of the next five. It frees itself when it has
 * ended, always from a later turn of the loop. */
struct pg_link *pg_link_new(struct pg_link_owner *owner, uint64_t id,
                            const struct pg_address *remote, bool initiator);

/* As their namesakes in transport.h. `via` may be NULL. */
void pg_link_dial(struct pg_link *link);
void pg_link_dial_relay(struct pg_link *link, const struct pg_id *secret);
void pg_link_punch(struct pg_link *link, const struct pg_link *via);

/* Take over an accepted socket. */
void pg_link_adopt(struct pg_link *link, int fd);

/* Close the socket now. The `down` hook follows if it is owed. Harmless if repeated. */
void pg_link_fail(struct pg_link *link, const char *reason);

/* As their namesakes in transport.h. */
void pg_link_send(struct pg_link *link, struct pg_bytes message, struct pg_payload *payload);
void pg_link_hang_up(struct pg_link *link);

/* Send what the throttle has held back, if it now may. */
void pg_link_release(struct pg_link *link);

/* For link_read.c and link_write.c. pg_link_read() starts reading, or fails the link. */
void pg_link_fail_with(struct pg_link *link, int status);
bool pg_link_read(struct pg_link *link);
void pg_link_flush(struct pg_link *link);
struct pg_strand *pg_link_strand(const struct pg_link *link, enum pg_link_direction direction);

/* After a turn on a strand. False if the link has been closed meanwhile. */
bool pg_link_is_back(struct pg_link *link);

/* For link_dial.c: the outcome of connecting, as a libuv status, and the socket or -1. */
void pg_link_connected(struct pg_link *link, int status);
int pg_link_fd(const struct pg_link *link);

#endif
