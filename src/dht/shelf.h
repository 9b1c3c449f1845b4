/* dht/shelf.h: the records that a node keeps for others, in memory and for a while. No I/O.
 * Times are the caller's and never decrease. */
#ifndef PG_DHT_SHELF_H
#define PG_DHT_SHELF_H

#include "base/alloc.h"
#include "base/time.h"
#include "dht/record.h"

enum {
    PG_SHELF_PER_AUTHOR = 64,
    PG_SHELF_PER_KEY = 40,
    PG_SHELF_MAX = 2048,
};

/* Authors store their records again well within this. */
#define PG_RECORD_LIFE (75 * 60 * PG_SECOND)

struct pg_shelved {
    uint8_t kind;
    struct pg_id key, author;
    uint64_t sequence;
    pg_time expires_at;
    struct pg_bytes encoded; /* owned */
};

/* Zero-initialised with `self` set means empty. Read `records` freely, after pg_shelf_expire(). */
struct pg_shelf {
    struct pg_id self;
    PG_VEC(struct pg_shelved) records; /* soonest to expire first */
};

/* Keep a copy of `encoded`, which pg_record_open() read as `record`, for PG_RECORD_LIFE.
 * Refused if a newer one is here, or if its author or its key has its fill already. A full shelf
 * gives up the record whose key is farthest from this node, unless that is the new one. */
bool pg_shelf_put(struct pg_shelf *shelf, const struct pg_record *record, struct pg_bytes encoded,
                  pg_time now);

void pg_shelf_expire(struct pg_shelf *shelf, pg_time now);
void pg_shelf_free(struct pg_shelf *shelf);

#endif
