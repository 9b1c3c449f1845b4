/* net/beacon.h: the packet by which members on one LAN find each other. To anybody without the
 * swarm's secret it is random bytes. It holds no time, so a recording stays valid: it is a hint of
 * where to dial, and proves nothing. docs/protocol.md has the fields. */
#ifndef PG_NET_BEACON_H
#define PG_NET_BEACON_H

#include "base/buf.h"
#include "base/id.h"
#include "net/swarm.h"

enum { PG_BEACON_SIZE = 96, PG_BEACON_NONCE_SIZE = 24 };

struct pg_beacon_key {
    uint8_t bytes[32];
};

struct pg_beacon_news {
    struct pg_id id;
    uint16_t port;
    bool lonely; /* the sender is connected to no member */
};

struct pg_beacon_key pg_beacon_key_of(const struct pg_swarm *swarm);

/* `nonce` is fresh and random, and becomes the start of the packet. */
void pg_beacon_seal(const struct pg_beacon_key *key, const struct pg_beacon_news *news,
                    const uint8_t nonce[PG_BEACON_NONCE_SIZE], uint8_t packet[PG_BEACON_SIZE]);

/* False for anything but a packet of this swarm in a version that this node reads. */
bool pg_beacon_unseal(const struct pg_beacon_key *key, struct pg_bytes packet,
                      struct pg_beacon_news *news);

#endif
