#include "node/core/reputes.h"

#include "base/text.h"
#include "node/core/peers.h"

static struct pg_repute *find(const struct pg_node *node, const struct pg_id *id)
{
    struct pg_repute *repute = NULL;
    do
        repute = pg_index_find(&node->reputes_by_id, pg_index_key(id), repute);
    while (repute && !pg_id_equal(&repute->id, id));
    return repute;
}

const struct pg_repute *pg_node_repute(const struct pg_node *node, size_t index)
{
    return index < node->reputes.count ? node->reputes.items[index] : NULL;
}

const struct pg_repute *pg_node_repute_of(const struct pg_node *node, const struct pg_id *id)
{
    static const struct pg_repute stranger;
    const struct pg_repute *repute = find(node, id);
    return repute ? repute : &stranger;
}

struct pg_repute *pg_reputes_of(struct pg_node *node, const struct pg_id *id, const char *name)
{
    const struct pg_peer *peer = pg_peers_find(node, id);
    struct pg_repute *repute = find(node, id);
    if (!repute) {
        repute = pg_alloc(1, sizeof *repute);
        repute->id = *id;
        PG_PUSH(node->reputes, repute);
        pg_index_add(&node->reputes_by_id, pg_index_key(id), repute);
    }
    if (peer && peer->contact.name[0])
        memcpy(repute->name, peer->contact.name, sizeof repute->name);
    else if (!repute->name[0])
        pg_text_copy_line(repute->name, sizeof repute->name, name[0] ? name : pg_id_short(id).text);
    return repute;
}

void pg_reputes_store(struct pg_node *node, const struct pg_repute *repute)
{
    if (!pg_id_equal(&repute->id, &node->self.contact.id))
        pg_act(node, (struct pg_action){.kind = PG_ACTION_REMEMBER_REPUTE,
                                        .repute = pg_memdup(repute, sizeof *repute)});
}

void pg_reputes_recall(struct pg_node *node, const struct pg_event *event)
{
    *pg_reputes_of(node, &event->repute->id, "") = *event->repute;
}

/* A peer that is forgiven starts again with no wrong result on its record. */
void pg_reputes_regard(struct pg_node *node, const struct pg_event *event)
{
    struct pg_repute *repute = pg_reputes_of(node, &event->peer, event->text);
    struct pg_peer *peer = pg_peers_find(node, &event->peer);
    repute->regard = (enum pg_regard)event->number;
    if (!pg_repute_is_banned(repute))
        repute->track.wrong = 0;
    pg_reputes_store(node, repute);
    if (peer)
        pg_peer_changed(node, peer);
}

void pg_reputes_free(struct pg_node *node)
{
    PG_EACH (repute, node->reputes)
        free(*repute);
    free(node->reputes.items);
    pg_index_free(&node->reputes_by_id);
}
