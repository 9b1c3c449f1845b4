/* node/host/throttle.h: a cap on the bytes that a transport sends. Private to the transport.
 * Everything sent is counted, but only payloads wait, so that no heartbeat is late for it. */
#ifndef PG_NODE_HOST_THROTTLE_H
#define PG_NODE_HOST_THROTTLE_H

#include <stdbool.h>
#include <stdint.h>

/* Zero-initialised means no cap. Times are in milliseconds. */
struct pg_throttle {
    uint64_t rate; /* bytes a second */
    double credit; /* below 0 once more has gone than was due */
    uint64_t filled_at;
};

void pg_throttle_spend(struct pg_throttle *throttle, uint64_t bytes);

/* How long payloads must wait from `now`; 0 if they may go. */
uint64_t pg_throttle_wait(struct pg_throttle *throttle, uint64_t now);

#endif
