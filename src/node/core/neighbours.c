#include "node/core/neighbours.h"

#include "node/core/member.h"
#include "node/core/peers.h"
#include "node/core/reach.h"

enum {
    REACHING_MAX = 24,
    LONG_LOST = 8, /* failed dials, after which a peer waits its turn with all other such */
};

/* So the cost of the dead stays the same, however many are remembered. */
#define LONG_LOST_INTERVAL (30 * PG_SECOND)

/* Most news is of strangers who pass through, and changes no choice. All peers are looked at again
 * after this much of it, or after as much as there are peers. */
enum { NEWS_BETWEEN_LOOKS = 64 };

struct pg_neighbours {
    bool full;
    struct pg_id farthest;    /* if so */
    uint64_t news, chosen_at; /* the node's news: when it last looked, and last chose */
    pg_time due_at, long_lost_at;
};

struct pg_neighbours *pg_neighbours_new(void)
{
    return pg_alloc(1, sizeof(struct pg_neighbours));
}

void pg_neighbours_free(struct pg_neighbours *neighbours)
{
    free(neighbours);
}

bool pg_neighbours_would_take(const struct pg_node *node, const struct pg_id *id)
{
    const struct pg_neighbours *neighbours = node->neighbours;
    return !neighbours->full || !pg_is_closer(&node->self.contact.id, &neighbours->farthest, id);
}

static bool is_known_alive(const struct pg_peer *peer)
{
    return peer->online || (peer->acquainted && !peer->lost && !peer->contact.left);
}

/* Half of the connections are left for work, lookups and those who choose this node. */
static void find_farthest(struct pg_node *node)
{
    const size_t wanted = PG_MIN(PG_DHT_K, node->config.max_connections / 2);
    const struct pg_id *closest[PG_DHT_K + 1];
    size_t count = 0;
    PG_EACH (peer, node->peers) {
        if (!is_known_alive(*peer))
            continue;
        const struct pg_id *id = &(*peer)->contact.id;
        size_t place = count;
        for (; place > 0 && pg_is_closer(&node->self.contact.id, id, closest[place - 1]); place--)
            closest[place] = closest[place - 1];
        closest[place] = id;
        count = PG_MIN(count + 1, wanted);
    }
    node->neighbours->full = count > 0 && count == wanted;
    if (node->neighbours->full)
        node->neighbours->farthest = *closest[count - 1];
}

/* A node with no link at all tries everyone that it remembers. */
static bool is_missed(const struct pg_node *node, const struct pg_peer *peer)
{
    return peer->acquainted && !peer->link && !peer->reach &&
           (peer->contact.address_count || peer->relay_count) &&
           (node->online == 0 || pg_neighbours_would_take(node, &peer->contact.id));
}

static bool has_come(struct pg_node *node, pg_time time)
{
    if (time > node->now)
        node->neighbours->due_at = PG_MIN(node->neighbours->due_at, time);
    return time <= node->now;
}

static void dial_missed(struct pg_node *node)
{
    size_t reaching = node->reaching.count;
    struct pg_peer *longest = NULL;
    PG_EACH (each, node->peers) {
        struct pg_peer *peer = *each;
        if (!is_missed(node, peer) || !has_come(node, peer->dial_at))
            continue;
        if (peer->failed_dials >= LONG_LOST && node->online > 0) {
            if (!longest || peer->dial_at < longest->dial_at)
                longest = peer;
        } else if (reaching++ < REACHING_MAX) {
            pg_reach(node, peer, false);
        }
    }
    if (longest && has_come(node, node->neighbours->long_lost_at)) {
        node->neighbours->long_lost_at = node->now + pg_paced(node, LONG_LOST_INTERVAL);
        pg_reach(node, longest, false);
    }
}

static bool news_is_of_strangers(const struct pg_node *node)
{
    const struct pg_neighbours *neighbours = node->neighbours;
    if (node->online == 0 ||
        node->news - neighbours->chosen_at > PG_MAX(NEWS_BETWEEN_LOOKS, node->peers.count) ||
        node->peers.count > node->online + pg_acquaintances_max(node))
        return false;
    for (struct pg_peer *peer = NULL;
         (peer = pg_peers_changed_since(node, neighbours->news, peer));)
        if (peer->is_neighbour || peer->is_client ||
            pg_neighbours_would_take(node, &peer->contact.id))
            return false;
    return true;
}

void pg_neighbours_advance(struct pg_node *node)
{
    struct pg_neighbours *neighbours = node->neighbours;
    if (!pg_due(node, neighbours->due_at) &&
        (neighbours->news == node->news || news_is_of_strangers(node))) {
        pg_peers_tidy_changed(node, neighbours->news);
        neighbours->news = node->news;
        return;
    }
    neighbours->news = neighbours->chosen_at = node->news;
    neighbours->due_at = PG_NEVER;

    find_farthest(node);
    PG_EACH (each, node->peers) {
        struct pg_peer *peer = *each;
        const bool was_neighbour = peer->is_neighbour;
        peer->is_neighbour =
            is_known_alive(peer) && pg_neighbours_would_take(node, &peer->contact.id);
        if (peer->is_neighbour != was_neighbour)
            pg_member_look_at(node, peer);
        if (peer->is_neighbour || (peer->online && peer->is_client))
            pg_peer_acquaint(node, peer);
    }
    dial_missed(node);
    pg_peers_tidy(node);
    pg_due(node, neighbours->due_at);
}
