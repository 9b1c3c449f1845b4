/* node/host/blob_store.h: blobs as files in the home, each named by pg_id_of() its bytes.
 * A file under such a name is always whole. The caller decides how many are kept. */
#ifndef PG_NODE_HOST_BLOB_STORE_H
#define PG_NODE_HOST_BLOB_STORE_H

#include "base/id.h"
#include "node/host/payload.h"

struct pg_blob_store;

/* Also clears away what an interrupted commit left behind, so hold the home's lock. */
struct pg_blob_store *pg_blob_store_open(const char *home, struct pg_error *error);

/* No commit may be running. Payloads stay usable. Accepts NULL. */
void pg_blob_store_close(struct pg_blob_store *store);

/* Visit every blob, oldest first. `visit` may remove blobs. For start-up. */
bool pg_blob_store_list(const struct pg_blob_store *store,
                        void (*visit)(void *context, const struct pg_id *id, uint64_t size),
                        void *context, struct pg_error *error);

/* A file payload to receive `size` bytes into. Dropped without a commit, it leaves nothing. */
struct pg_payload *pg_blob_store_begin(const struct pg_blob_store *store, uint64_t size,
                                       struct pg_error *error);

enum pg_blob_outcome {
    PG_BLOB_STORED,
    PG_BLOB_WRONG,      /* the bytes do not have that hash: the sender's fault */
    PG_BLOB_DISK_FAILED /* this machine's fault */
};

/* Check a payload from pg_blob_store_begin() against `id`, and keep it. It syncs the whole
 * file, so call it on a pool thread, while the loop holds a reference. Commits may run at once,
 * even of one blob. `error` is filled in unless the blob was stored. */
enum pg_blob_outcome pg_blob_store_commit(const struct pg_blob_store *store,
                                          const struct pg_payload *payload, const struct pg_id *id,
                                          struct pg_error *error);

/* The blob as a read-only file payload, which outlives its removal. */
struct pg_payload *pg_blob_store_get(const struct pg_blob_store *store, const struct pg_id *id,
                                     struct pg_error *error);

/* Whether it is there, and has not been marked as checked since its file last changed. */
bool pg_blob_store_is_unchecked(const struct pg_blob_store *store, const struct pg_id *id);
void pg_blob_store_mark_checked(struct pg_blob_store *store, const struct pg_id *id);

/* Hash it again, on a pool thread. */
bool pg_blob_store_is_intact(const struct pg_blob_store *store, const struct pg_id *id);

/* Harmless if there is no such blob. Any other failure is logged. */
void pg_blob_store_remove(struct pg_blob_store *store, const struct pg_id *id);

#endif
