/* node/host/digests.h: hashing a task's payloads for its seal, without holding up the loop. */
#ifndef PG_NODE_HOST_DIGESTS_H
#define PG_NODE_HOST_DIGESTS_H

#include "node/host/host.h"
#include "node/host/payload.h"

/* Step the core with `ran`, now or later, once it has the digests of its payload and of `input`,
 * which may be NULL. It takes both payloads. */
void pg_digests_answer(struct pg_host *host, const struct pg_event *ran, struct pg_payload *input);

#endif
