/* node/core/blobs.h: the programs and whole tables that this node has fetched, under a quota.
 * The host holds the bytes and checks their hashes. */
#ifndef PG_NODE_CORE_BLOBS_H
#define PG_NODE_CORE_BLOBS_H

#include "node/core/state.h"

enum pg_blob_state { PG_BLOB_HERE, PG_BLOB_COMING, PG_BLOB_NO_ROOM };

struct pg_blobs *pg_blobs_new(void);
void pg_blobs_free(struct pg_blobs *blobs);

/* Ask `from` for a blob, unless it is here or was asked for already. Makes room by evicting the
 * blobs longest unused that no seat needs. */
enum pg_blob_state pg_blobs_need(struct pg_node *node, const struct pg_id *id, uint64_t size,
                                 const struct pg_peer *from);

enum pg_admission pg_blobs_admit(struct pg_node *node, const struct pg_incoming *in);
void pg_blobs_no_room(struct pg_node *node, const struct pg_incoming *in, const char *reason);
void pg_blobs_on_blob(struct pg_node *node, struct pg_incoming *in);
void pg_blobs_on_no_blob(struct pg_node *node, struct pg_incoming *in);

void pg_blobs_recall(struct pg_node *node, const struct pg_event *event);
void pg_blobs_stored(struct pg_node *node, const struct pg_event *event);
void pg_blobs_lost(struct pg_node *node, const struct pg_event *event);
void pg_blobs_peer_lost(struct pg_node *node, const struct pg_peer *peer);

#endif
