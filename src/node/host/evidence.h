/* node/host/evidence.h: the outputs that jobs keep until they have been checked, and the thread
 * that writes, hashes and compares them. */
#ifndef PG_NODE_HOST_EVIDENCE_H
#define PG_NODE_HOST_EVIDENCE_H

#include "node/host/host.h"

struct pg_evidence *pg_evidence_new(struct pg_host *host);

/* Once the loop has run out. Run it again afterwards. */
void pg_evidence_free(struct pg_evidence *evidence);

/* The actions from PG_ACTION_OPEN_EVIDENCE to PG_ACTION_CLOSE_EVIDENCE. */
void pg_evidence_perform(struct pg_host *host, struct pg_action *action);

#endif
