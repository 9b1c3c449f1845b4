/* Open addressing with linear probing, at most half full. */
#include "base/index.h"

#include "base/alloc.h"

enum { LEAST_CAPACITY = 8 };

struct pg_index_slot {
    uint64_t key;
    void *item; /* NULL if the slot is free */
};

static size_t wrap(const struct pg_index *index, size_t place)
{
    return place & (index->capacity - 1);
}

static size_t home_of(const struct pg_index *index, uint64_t key)
{
    return wrap(index, (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static void put(struct pg_index *index, struct pg_index_slot slot)
{
    size_t place = home_of(index, slot.key);
    while (index->slots[place].item)
        place = wrap(index, place + 1);
    index->slots[place] = slot;
}

static void resize(struct pg_index *index, size_t capacity)
{
    const struct pg_index old = *index;
    index->slots = pg_alloc(capacity, sizeof *index->slots);
    index->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].item)
            put(index, old.slots[i]);
    free(old.slots);
}

void pg_index_add(struct pg_index *index, uint64_t key, void *item)
{
    if (2 * ++index->count > index->capacity)
        resize(index, PG_MAX(2 * index->capacity, LEAST_CAPACITY));
    put(index, (struct pg_index_slot){key, item});
}

/* Those behind the hole move into it, unless that would put them before their home. */
void pg_index_remove(struct pg_index *index, uint64_t key, const void *item)
{
    struct pg_index_slot *slots = index->slots;
    size_t hole = home_of(index, key);
    while (slots[hole].item != item || slots[hole].key != key)
        hole = wrap(index, hole + 1);
    for (size_t next = wrap(index, hole + 1); slots[next].item; next = wrap(index, next + 1)) {
        if (wrap(index, next - home_of(index, slots[next].key)) < wrap(index, next - hole))
            continue;
        slots[hole] = slots[next];
        hole = next;
    }
    slots[hole].item = NULL;
    if (8 * --index->count < index->capacity && index->capacity > LEAST_CAPACITY)
        resize(index, index->capacity / 2);
}

void *pg_index_find(const struct pg_index *index, uint64_t key, const void *after)
{
    if (index->count == 0)
        return NULL;
    for (size_t i = home_of(index, key); index->slots[i].item; i = wrap(index, i + 1)) {
        if (index->slots[i].key == key && !after)
            return index->slots[i].item;
        if (index->slots[i].key == key && index->slots[i].item == after)
            after = NULL;
    }
    return NULL;
}

void pg_index_free(struct pg_index *index)
{
    free(index->slots);
    *index = (struct pg_index){0};
}

/* From both ends, since a node's neighbours all share the first bytes. */
uint64_t pg_index_key(const struct pg_id *id)
{
    uint64_t words[PG_ID_SIZE / sizeof(uint64_t)];
    memcpy(words, id->bytes, sizeof words);
    return words[3] ^ words[0];
}
