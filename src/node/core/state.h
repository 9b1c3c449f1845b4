/* node/core/state.h: the inside of a node, shared by its roles and by nothing else. */
#ifndef PG_NODE_CORE_STATE_H
#define PG_NODE_CORE_STATE_H

#include "base/rng.h"
#include "net/message.h"
#include "node/core/node.h"

/* A message as a handler gets it. A handler that keeps the payload sets the field to NULL. */
struct pg_incoming {
    struct pg_peer *from; /* &node->self for the node's own */
    const PgMsg *message;
    pg_handle payload;
    uint64_t size;
};

/* A message from this node to itself. */
struct pg_letter {
    struct pg_buf message;
    pg_handle payload;
    uint64_t size;
};

struct pg_node {
    struct pg_node_config config;
    struct pg_rng rng;
    pg_time now;
    bool left;

    struct pg_peer self; /* so that a coordinator treats its own devices like anyone's */
    PG_VEC(struct pg_peer *) peers;

    PG_VEC(struct pg_action) actions;
    size_t actions_taken;
    PG_VEC(struct pg_letter) letters;

    struct pg_links *links;
    struct pg_member *member;
    struct pg_blobs *blobs;
    struct pg_donor *donor;
    struct pg_coordinator *coordinator;
};

/* Queue an action, which takes over whatever it points to. */
void pg_act(struct pg_node *node, struct pg_action action);

__attribute__((format(printf, 2, 3))) void pg_act_log(struct pg_node *node, const char *format,
                                                      ...);

/* Accepts NULL. */
void pg_release(struct pg_node *node, pg_handle payload);

/* `to` may be the node itself. Nothing is sent to a peer that has no link. */
void pg_send(struct pg_node *node, const struct pg_peer *to, const PgMsg *message);

/* Likewise, and gives up the payload. */
void pg_send_with(struct pg_node *node, const struct pg_peer *to, const PgMsg *message,
                  pg_handle payload, uint64_t size);

#endif
