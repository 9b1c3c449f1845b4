#include "node/core/blobs.h"

#include "node/core/donor.h"

/* A tiny blob counts as this much, which also bounds how many there can be. */
enum { LEAST_CHARGE = 1 << 20 };

enum stage { ASKED, ARRIVING, STORING, STORED };

/* Each submitter is asked apart, so that one who never answers holds up only its own job. */
struct blob {
    struct pg_id id;
    uint64_t size;
    enum stage stage;
    struct pg_id from; /* until it is stored */
    pg_time used_at;
};

struct pg_blobs {
    PG_VEC(struct blob) all;
};

struct pg_blobs *pg_blobs_new(void)
{
    return pg_alloc(1, sizeof(struct pg_blobs));
}

void pg_blobs_free(struct pg_blobs *blobs)
{
    free(blobs->all.items);
    free(blobs);
}

/* `from` may be NULL for anyone. */
static struct blob *find(const struct pg_node *node, const struct pg_id *id, enum stage stage,
                         const struct pg_id *from)
{
    PG_EACH (blob, node->blobs->all)
        if (blob->stage == stage && pg_id_equal(&blob->id, id) &&
            (!from || pg_id_equal(&blob->from, from)))
            return blob;
    return NULL;
}

static struct blob *find_named(const struct pg_node *node, const struct pg_incoming *in,
                               const PgMsgBlob *named, enum stage stage)
{
    struct pg_id id;
    return pg_field_id(named->id, &id) ? find(node, &id, stage, &in->from->contact.id) : NULL;
}

static void drop(struct pg_node *node, const struct blob *blob)
{
    PG_REMOVE(node->blobs->all, (size_t)(blob - node->blobs->all.items));
}

static uint64_t charge(uint64_t size)
{
    return PG_MAX(size, LEAST_CHARGE);
}

static bool can_evict(const struct pg_node *node, const struct blob *blob)
{
    return blob->stage == STORED && !pg_donor_needs_blob(node, &blob->id);
}

/* Evicts nothing unless that makes enough room. */
static bool make_room(struct pg_node *node, uint64_t size)
{
    uint64_t used = charge(size), kept = used;
    PG_EACH (blob, node->blobs->all) {
        used += charge(blob->size);
        kept += can_evict(node, blob) ? 0 : charge(blob->size);
    }
    if (size > node->config.max_disk || kept > node->config.max_disk)
        return false;

    while (used > node->config.max_disk) {
        const struct blob *oldest = NULL;
        PG_EACH (blob, node->blobs->all)
            if ((!oldest || blob->used_at < oldest->used_at) && can_evict(node, blob))
                oldest = blob;
        if (!oldest)
            return false;
        used -= charge(oldest->size);
        pg_act(node, (struct pg_action){.kind = PG_ACTION_REMOVE_BLOB, .id = oldest->id});
        drop(node, oldest);
    }
    return true;
}

enum pg_blob_state pg_blobs_need(struct pg_node *node, const struct pg_id *id, uint64_t size,
                                 const struct pg_peer *from)
{
    struct blob *stored = find(node, id, STORED, NULL);
    if (stored) {
        stored->used_at = node->now;
        return PG_BLOB_HERE;
    }
    for (enum stage stage = ASKED; stage < STORED; stage++)
        if (find(node, id, stage, &from->contact.id))
            return PG_BLOB_COMING;
    if (!make_room(node, size))
        return PG_BLOB_NO_ROOM;

    PG_PUSH(node->blobs->all,
            (struct blob){.id = *id, .size = size, .stage = ASKED, .from = from->contact.id});
    PgMsgBlob want = PG_MSG_BLOB__INIT;
    want.id = pg_field_of_id(id);
    pg_send(node, from, PG_MESSAGE(WANT, want, &want));
    return PG_BLOB_COMING;
}

static void give_up(struct pg_node *node, const struct blob *blob, const char *reason)
{
    const struct blob failed = *blob;
    drop(node, blob);
    pg_donor_blob_failed(node, &failed.id, &failed.from, reason);
}

enum pg_admission pg_blobs_admit(struct pg_node *node, const struct pg_incoming *in)
{
    struct blob *blob = find_named(node, in, in->message->blob, ASKED);
    if (!blob)
        return PG_ADMIT_NOT;
    if (blob->size != in->size) {
        give_up(node, blob, "it is not of the size that was announced");
        return PG_ADMIT_NOT;
    }
    blob->stage = ARRIVING;
    return PG_ADMIT_TO_BLOB;
}

void pg_blobs_no_room(struct pg_node *node, const struct pg_incoming *in, const char *reason)
{
    const struct blob *blob = find_named(node, in, in->message->blob, ARRIVING);
    if (blob)
        give_up(node, blob, reason);
}

void pg_blobs_on_blob(struct pg_node *node, struct pg_incoming *in)
{
    struct blob *blob = find_named(node, in, in->message->blob, ARRIVING);
    if (!blob || !in->payload)
        return;
    blob->stage = STORING;
    pg_act(node, (struct pg_action){.kind = PG_ACTION_STORE_BLOB,
                                    .id = blob->id,
                                    .peer = blob->from,
                                    .payload = in->payload});
}

void pg_blobs_on_no_blob(struct pg_node *node, struct pg_incoming *in)
{
    const struct blob *blob = find_named(node, in, in->message->no_blob, ASKED);
    if (blob)
        give_up(node, blob, "the submitter no longer has it");
}

void pg_blobs_recall(struct pg_node *node, const struct pg_event *event)
{
    if (!find(node, &event->id, STORED, NULL))
        PG_PUSH(node->blobs->all,
                (struct blob){
                    .id = event->id, .size = event->size, .stage = STORED, .used_at = node->now});
}

void pg_blobs_stored(struct pg_node *node, const struct pg_event *event)
{
    const struct blob *blob = find(node, &event->id, STORING, &event->peer);
    if (blob && event->error) {
        give_up(node, blob, event->error->text);
    } else if (blob) {
        drop(node, blob);
        pg_blobs_recall(node, event);
    }
}

void pg_blobs_lost(struct pg_node *node, const struct pg_event *event)
{
    const struct blob *blob = find(node, &event->id, STORED, NULL);
    if (blob)
        drop(node, blob);
}

void pg_blobs_peer_lost(struct pg_node *node, const struct pg_peer *peer)
{
    for (size_t i = node->blobs->all.count; i-- > 0;) {
        const struct blob *blob = &node->blobs->all.items[i];
        if (blob->stage < STORING && pg_id_equal(&blob->from, &peer->contact.id))
            drop(node, blob);
    }
}
