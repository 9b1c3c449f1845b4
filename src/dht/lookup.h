/* dht/lookup.h: one iterative lookup: whom to ask next, and when to stop. No I/O or allocation.
 * It is done when the `width` closest contacts that have not failed have all answered. */
#ifndef PG_DHT_LOOKUP_H
#define PG_DHT_LOOKUP_H

#include "base/time.h"
#include "dht/contact.h"
#include "dht/distance.h"

enum {
    PG_LOOKUP_IN_FLIGHT = 3,
    PG_QUERY_ASKS_MAX = 3,
    PG_LOOKUP_CANDIDATES = 4 * PG_DHT_K,
    PG_LOOKUP_QUERIES_MAX = 200, /* so that liars who name ever closer ids cannot lead it on */
};

/* A slow query stops holding up others after the first time, and has failed after the second. */
#define PG_QUERY_SLOW PG_SECOND
#define PG_QUERY_LIMIT (5 * PG_SECOND)

enum pg_query_state { PG_QUERY_UNASKED, PG_QUERY_ASKED, PG_QUERY_ANSWERED, PG_QUERY_FAILED };

struct pg_candidate {
    struct pg_dht_contact contact;
    uint8_t state; /* a pg_query_state */
    uint8_t round; /* 1 if the caller knew it; else one more than whoever named it */
    uint8_t asks;
    pg_time asked_at;
};

/* Zero-initialised with `target` and `width` set means ready for pg_lookup_add(). */
struct pg_lookup {
    struct pg_id target;
    size_t width;    /* 1 to PG_DHT_K */
    unsigned rounds; /* the highest round that has been asked */

    /* Private to lookup.c. */
    struct pg_candidate candidates[PG_LOOKUP_CANDIDATES]; /* closest first */
    size_t count, queries;
};

void pg_lookup_add(struct pg_lookup *lookup, const struct pg_dht_contact *contact, unsigned round);

/* A contact to ask now, if any. Call it until there is none, after every other call and at the
 * deadline. */
bool pg_lookup_next(struct pg_lookup *lookup, pg_time now, struct pg_dht_contact *ask);

/* Returns the round of the contacts that `from` names, for the caller to add them; or 0 if no
 * answer from it was awaited. */
unsigned pg_lookup_answered(struct pg_lookup *lookup, const struct pg_id *from);

/* Harmless unless its answer was awaited. */
void pg_lookup_failed(struct pg_lookup *lookup, const struct pg_id *id);

/* The question may have been lost with a link, though the contact is alive. It is asked again, up
 * to PG_QUERY_ASKS_MAX times in all. Harmless unless its answer was awaited. */
void pg_lookup_interrupted(struct pg_lookup *lookup, const struct pg_id *id);

bool pg_lookup_is_done(const struct pg_lookup *lookup);
pg_time pg_lookup_deadline(const struct pg_lookup *lookup, pg_time now);

/* The closest that have answered, closest first. Returns how many. */
size_t pg_lookup_result(const struct pg_lookup *lookup, struct pg_dht_contact closest[PG_DHT_K]);

#endif
