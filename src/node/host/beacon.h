/* node/host/beacon.h: tell the LAN that this node is here, and hear of other members, by multicast.
 * Many networks block that, so nothing may depend on it. Hooks are called from the loop, never
 * from inside these functions, and `heard` may close the beacon. */
#ifndef PG_NODE_HOST_BEACON_H
#define PG_NODE_HOST_BEACON_H

#include <uv.h>

#include "base/id.h"
#include "net/address.h"

struct pg_beacon;
struct pg_swarm;

struct pg_beacon_hooks {
    void *context;

    /* Whether this node is connected to no member. Asked each time that it announces itself. */
    bool (*lonely)(void *context);

    /* Another member may be listening at `address`, which is dialable. Only a handshake can prove
     * it. Calls are limited to a few a second, after a first burst. */
    void (*heard)(void *context, const struct pg_id *id, const struct pg_address *address,
                  bool lonely);
};

/* Announce the node `id` that listens on `listen`: three times in the first second, then about once
 * a minute, on the interfaces that are up at the time. The arguments are copied. NULL, which is no
 * error, if `listen` is on no LAN, as loopback is not, or multicast is unavailable. */
struct pg_beacon *pg_beacon_open(uv_loop_t *loop, const struct pg_address *listen,
                                 const struct pg_id *id, const struct pg_swarm *swarm,
                                 const struct pg_beacon_hooks *hooks);

/* No more hooks follow. The memory is freed as the loop runs out. Harmless for NULL. */
void pg_beacon_close(struct pg_beacon *beacon);

#endif
