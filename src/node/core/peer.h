/* node/core/peer.h: what a node knows of another member. */
#ifndef PG_NODE_CORE_PEER_H
#define PG_NODE_CORE_PEER_H

#include "base/id.h"
#include "base/time.h"
#include "exec/device.h"
#include "net/address.h"

enum { PG_NAME_MAX = 64 };

/* The part that outlives a restart. */
struct pg_contact {
    struct pg_id id;
    char name[PG_NAME_MAX]; /* one clean line; empty for a peer known only by hearsay */
    struct pg_address addresses[PG_ADDRESSES_MAX]; /* the likeliest first */
    size_t address_count;
    bool left; /* it said goodbye, and has not been back */
};

struct pg_donated {
    unsigned index; /* the peer's own number for the device */
    struct pg_device device;
};

struct pg_peer {
    struct pg_contact contact;
    bool online; /* it has said hello on `link` */
    bool busy;
    struct pg_donated *devices; /* while online */
    size_t device_count;

    /* Private to the core. */
    uint64_t link; /* the one chosen to talk on, or 0 */
    uint64_t boot;
    pg_time heard_at, dial_at;
    unsigned failed_dials;
};

/* Another member has spoken of it, but it has never said hello. */
static inline bool pg_peer_is_hearsay(const struct pg_peer *peer)
{
    return peer->contact.name[0] == '\0';
}

#endif
