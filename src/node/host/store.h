/* node/host/store.h: what a node remembers across restarts, in SQLite.
 * Call these from one thread. Writes copy their arguments and return at once: a thread of the
 * store's own commits them in order, in groups, and logs any failure. Reads wait for the disk and
 * for earlier writes, so they are for start-up. */
#ifndef PG_NODE_HOST_STORE_H
#define PG_NODE_HOST_STORE_H

#include "base/error.h"
#include "base/id.h"
#include "ft/credibility.h"
#include "net/address.h"
#include "sched/bayes.h"

enum { PG_STORE_JOBS_MAX = 1000 };

struct pg_store;

struct pg_stored_peer {
    struct pg_id id;
    const char *name;
    struct pg_address addresses[PG_ADDRESSES_MAX];
    size_t address_count;
    bool left;
    struct pg_standing standing;
};

/* Open the database in `home`, creating it or bringing it up to date. Hold the home's lock. */
struct pg_store *pg_store_open(const char *home, struct pg_error *error);

/* Each waits until every write is committed. Closing accepts NULL. */
void pg_store_flush(struct pg_store *store);
void pg_store_close(struct pg_store *store);

/* `*value` is for the caller to free, and NULL if the key is not set. */
bool pg_store_get_setting(struct pg_store *store, const char *key, char **value,
                          struct pg_error *error);
void pg_store_put_setting(struct pg_store *store, const char *key, const char *value);

/* Adds the peer, or replaces the one with its id. */
void pg_store_put_peer(struct pg_store *store, const struct pg_stored_peer *peer);
void pg_store_forget_peer(struct pg_store *store, const struct pg_id *id);

/* `visit` borrows its arguments. It may write to the store, but not read. */
bool pg_store_list_peers(struct pg_store *store,
                         void (*visit)(void *context, const struct pg_stored_peer *peer),
                         void *context, struct pg_error *error);

/* Likewise. A repute is never forgotten. */
void pg_store_put_repute(struct pg_store *store, const struct pg_repute *repute);
bool pg_store_list_reputes(struct pg_store *store,
                           void (*visit)(void *context, const struct pg_repute *repute),
                           void *context, struct pg_error *error);

/* The model of peers' reliability: an untrained one, until the first put. */
bool pg_store_get_model(struct pg_store *store, struct pg_bayes *model, struct pg_error *error);
void pg_store_put_model(struct pg_store *store, const struct pg_bayes *model);

/* A job keeps the place of its first put. Only the newest PG_STORE_JOBS_MAX are kept. */
void pg_store_put_job(struct pg_store *store, const struct pg_id *id, const char *report);

/* Oldest first. `visit` is as for peers. */
bool pg_store_list_jobs(struct pg_store *store,
                        void (*visit)(void *context, const struct pg_id *id, const char *report),
                        void *context, struct pg_error *error);

#endif
