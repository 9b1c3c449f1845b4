/* node/core/fetches.h: getting the blobs that a seat needs. A small one comes from the submitter.
 * A large one comes from any member whose record says that it holds it, and failing that from the
 * submitter: see uploads.h. The hash is checked, so a holder need not be trusted. */
#ifndef PG_NODE_CORE_FETCHES_H
#define PG_NODE_CORE_FETCHES_H

#include "node/core/state.h"

enum pg_blob_state { PG_BLOB_HERE, PG_BLOB_COMING, PG_BLOB_NO_ROOM };

struct pg_fetches *pg_fetches_new(void);
void pg_fetches_free(struct pg_fetches *fetches);

/* Start to fetch a blob for a job of `submitter`, unless it is here or on its way. If that comes
 * to nothing, the donor and custody are told. */
enum pg_blob_state pg_fetch(struct pg_node *node, const struct pg_id *id, uint64_t size,
                            const struct pg_peer *submitter);

enum pg_admission pg_fetches_admit(struct pg_node *node, const struct pg_incoming *in);
void pg_fetches_no_room(struct pg_node *node, const struct pg_incoming *in, const char *reason);
void pg_fetches_on_blob(struct pg_node *node, struct pg_incoming *in);
void pg_fetches_on_no_blob(struct pg_node *node, struct pg_incoming *in);
void pg_fetches_on_not_now(struct pg_node *node, struct pg_incoming *in);

/* PG_EVENT_BLOB_STORED. */
void pg_fetches_stored(struct pg_node *node, const struct pg_event *event);

void pg_fetches_peer_gone(struct pg_node *node, const struct pg_peer *peer, const char *reason);
void pg_fetches_advance(struct pg_node *node);

#endif
