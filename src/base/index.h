/* base/index.h: pointers found by a number, in constant time. It has no order, and owns none. */
#ifndef PG_BASE_INDEX_H
#define PG_BASE_INDEX_H

#include "base/id.h"

/* Zero-initialised means empty. Only `count` is public. */
struct pg_index {
    struct pg_index_slot *slots;
    size_t count, capacity;
};

/* `item` is not NULL. Several may have one key. */
void pg_index_add(struct pg_index *index, uint64_t key, void *item);

/* The item is there, under that key. */
void pg_index_remove(struct pg_index *index, uint64_t key, const void *item);

/* An item with that key, or NULL. `after` is NULL for the first, or else the last one given. */
void *pg_index_find(const struct pg_index *index, uint64_t key, const void *after);

void pg_index_free(struct pg_index *index);

/* Ids that differ may have one key, so compare what is found. */
uint64_t pg_index_key(const struct pg_id *id);

#endif
