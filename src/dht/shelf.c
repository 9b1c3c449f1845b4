#include "dht/shelf.h"

#include "dht/distance.h"

static void drop(struct pg_shelf *shelf, const struct pg_shelved *shelved)
{
    free((void *)shelved->encoded.data);
    PG_REMOVE(shelf->records, (size_t)(shelved - shelf->records.items));
}

void pg_shelf_expire(struct pg_shelf *shelf, pg_time now)
{
    while (shelf->records.count && shelf->records.items[0].expires_at <= now)
        drop(shelf, shelf->records.items);
}

void pg_shelf_free(struct pg_shelf *shelf)
{
    PG_EACH (shelved, shelf->records)
        free((void *)shelved->encoded.data);
    free(shelf->records.items);
}

/* True if the record may be added, once whatever it displaces has been dropped. */
static bool make_room(struct pg_shelf *shelf, const struct pg_record *record)
{
    const struct pg_shelved *farthest = NULL;
    size_t by_author = 0, at_key = 0;
    PG_EACH (other, shelf->records) {
        const bool same_author = pg_id_equal(&other->author, &record->author);
        const bool same_key = other->kind == record->kind && pg_id_equal(&other->key, &record->key);
        if (same_author && same_key && other->sequence > record->sequence)
            return false;
        if (same_author && same_key) {
            drop(shelf, other);
            return true;
        }
        by_author += same_author;
        at_key += same_key;
        if (!farthest || pg_is_closer(&shelf->self, &farthest->key, &other->key))
            farthest = other;
    }
    if (by_author >= PG_SHELF_PER_AUTHOR || at_key >= PG_SHELF_PER_KEY)
        return false;
    if (!farthest || shelf->records.count < PG_SHELF_MAX)
        return true;
    if (!pg_is_closer(&shelf->self, &record->key, &farthest->key))
        return false;
    drop(shelf, farthest);
    return true;
}

bool pg_shelf_put(struct pg_shelf *shelf, const struct pg_record *record, struct pg_bytes encoded,
                  pg_time now)
{
    pg_shelf_expire(shelf, now);
    if (!make_room(shelf, record))
        return false;
    PG_PUSH(shelf->records,
            (struct pg_shelved){.kind = record->kind,
                                .key = record->key,
                                .author = record->author,
                                .sequence = record->sequence,
                                .expires_at = now + PG_RECORD_LIFE,
                                .encoded = {pg_memdup(encoded.data, encoded.size), encoded.size}});
    return true;
}
