/* node/core/searches.h: Kademlia over links: running lookups, and answering those of others. */
#ifndef PG_NODE_CORE_SEARCHES_H
#define PG_NODE_CORE_SEARCHES_H

#include "dht/lookup.h"
#include "node/core/state.h"

struct pg_search;

struct pg_search_for {
    uint8_t kind;  /* of the records wanted, or 0 for members alone */
    size_t width;  /* 0 for PG_DHT_K */
    bool clients;  /* get to know those that the members it meets relay for */
    bool acquaint; /* and those members themselves */
    uint64_t tag;  /* the caller's */

    /* Called from pg_searches_advance(), never from pg_search_begin(). May be NULL. */
    void (*done)(struct pg_node *node, const struct pg_search *search);
};

/* Peers' records go straight to the peer table. A search for any other kind ends with the first
 * answer that has some. */
struct pg_search {
    struct pg_search_for aim;
    struct pg_lookup lookup;
    PG_VEC(struct pg_dht_contact) authors; /* of the records found, with the addresses in them */

    /* Private to searches.c. */
    uint64_t number;
    bool started;
};

struct pg_searches *pg_searches_new(void);
void pg_searches_free(struct pg_searches *searches);

void pg_search_begin(struct pg_node *node, const struct pg_id *target, struct pg_search_for aim);

/* How many run at once. The rest wait their turn. */
size_t pg_searches_at_once(const struct pg_node *node);

/* Drop the search for that kind of record with that tag, if there is one. Not from a `done`. */
void pg_search_cancel(struct pg_node *node, uint8_t kind, uint64_t tag);

/* PG_EVENT_FIND. */
void pg_searches_find(struct pg_node *node, const struct pg_event *event);

void pg_searches_on_find(struct pg_node *node, struct pg_incoming *in);
void pg_searches_on_found(struct pg_node *node, struct pg_incoming *in);
void pg_searches_on_store(struct pg_node *node, struct pg_incoming *in);
void pg_searches_peer_gone(struct pg_node *node, const struct pg_peer *peer);

/* Ask whoever is next, end the searches that are over, and refresh buckets. */
void pg_searches_advance(struct pg_node *node);

#endif
