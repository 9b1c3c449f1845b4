#include "node/core/links.h"

#include "node/core/member.h"
#include "node/core/peers.h"

/* Redials back off from the first interval to the last. Hearsay is given up after a few. */
#define FIRST_REDIAL (500 * PG_MS)
#define LAST_REDIAL (60 * PG_SECOND)
enum { HEARSAY_DIALS = 4 };

struct pg_links {
    PG_VEC(struct pg_link) all;
    uint64_t dialled;
    bool joining;
    struct pg_buf join_failures; /* a line for each address */
};

struct pg_links *pg_links_new(void)
{
    return pg_alloc(1, sizeof(struct pg_links));
}

void pg_links_free(struct pg_links *links)
{
    pg_buf_free(&links->join_failures);
    free(links->all.items);
    free(links);
}

struct pg_link *pg_links_find(const struct pg_node *node, uint64_t number)
{
    PG_EACH (link, node->links->all)
        if (link->number == number)
            return link;
    return NULL;
}

static void dial(struct pg_node *node, struct pg_link link)
{
    link.number = ++node->links->dialled;
    PG_PUSH(node->links->all, link);
    pg_act(node, (struct pg_action){
                     .kind = PG_ACTION_DIAL, .link = link.number, .address = link.address});
}

static void end_join(struct pg_node *node, char *failure)
{
    node->links->joining = false;
    pg_act(node, (struct pg_action){.kind = PG_ACTION_JOINED, .text = failure});
}

static bool has_link_to(const struct pg_node *node, const struct pg_id *peer)
{
    PG_EACH (link, node->links->all)
        if (pg_id_equal(&link->peer, peer))
            return true;
    return false;
}

/* The join fails once nothing is left that could still bring a hello. */
static void check_join(struct pg_node *node)
{
    PG_EACH (link, node->links->all)
        if (link->joining || link->up)
            return;
    if (node->links->joining)
        end_join(node, pg_buf_take(&node->links->join_failures));
}

void pg_links_join(struct pg_node *node, const struct pg_event *event)
{
    node->links->joining = true;
    for (size_t i = 0; i < event->count; i++)
        dial(node, (struct pg_link){.address = event->addresses[i], .joining = true});
    check_join(node);
}

/* Jitter keeps two peers that lost each other from always dialling at the same moment. */
static void plan_redial(struct pg_node *node, struct pg_peer *peer)
{
    const pg_time wait = PG_MIN(FIRST_REDIAL << PG_MIN(peer->failed_dials, 8), LAST_REDIAL);
    peer->failed_dials++;
    peer->dial_at = node->now + wait / 2 + (pg_time)pg_rng_below(&node->rng, (uint64_t)wait / 2);
    if (peer->contact.left)
        peer->dial_at = PG_NEVER;
    if (pg_peer_is_hearsay(peer) && peer->failed_dials >= HEARSAY_DIALS)
        pg_peers_remove(node, peer);
}

static void forget(struct pg_node *node, uint64_t number, const char *reason)
{
    const struct pg_link *found = pg_links_find(node, number);
    if (!found)
        return;
    const struct pg_link link = *found;
    PG_REMOVE(node->links->all, (size_t)(found - node->links->all.items));

    struct pg_peer *peer = pg_peers_find(node, &link.peer);
    if (peer && peer->link == number) {
        peer->link = 0;
        pg_member_lose(node, peer, reason);
    }
    if (peer && !has_link_to(node, &link.peer))
        plan_redial(node, peer);
    if (link.joining && node->links->joining)
        pg_buf_printf(&node->links->join_failures, "\n  %s: %s",
                      pg_address_format(&link.address).text, reason);
    check_join(node);
}

void pg_links_down(struct pg_node *node, const struct pg_event *event)
{
    forget(node, event->link, event->text);
}

void pg_links_hang_up(struct pg_node *node, uint64_t number, const char *reason)
{
    pg_act(node, (struct pg_action){.kind = PG_ACTION_HANG_UP, .link = number});
    forget(node, number, reason);
}

void pg_links_hang_up_all(struct pg_node *node)
{
    node->links->joining = false;
    while (node->links->all.count)
        pg_links_hang_up(node, node->links->all.items[0].number, "this node is leaving");
}

/* An address may have passed to another member, who is as welcome as the one that was meant. */
static void dial_succeeded(struct pg_node *node, struct pg_link *link, const struct pg_id *id)
{
    const struct pg_id meant = link->peer;
    link->peer = *id;
    link->up = true;
    link->heard_at = node->now;

    struct pg_peer *absent = pg_peers_find(node, &meant);
    if (absent && !has_link_to(node, &meant))
        plan_redial(node, absent);

    struct pg_peer *peer = pg_peers_add(node, id, false);
    if (!peer || peer->link) {
        pg_links_hang_up(node, link->number, "no link to it is needed");
        return;
    }
    peer->link = link->number;
    pg_member_say_hello(node, peer, link->joining);
}

void pg_links_up(struct pg_node *node, const struct pg_event *event)
{
    struct pg_link *link = pg_links_find(node, event->link);
    if (link)
        dial_succeeded(node, link, &event->peer);
    else if (pg_link_was_dialled(event->link) || node->links->all.count >= PG_LINKS_MAX)
        pg_links_hang_up(node, event->link, "there are too many links");
    else
        PG_PUSH(node->links->all, (struct pg_link){.number = event->link,
                                                   .address = event->addresses[0],
                                                   .peer = event->peer,
                                                   .up = true,
                                                   .heard_at = node->now});
}

/* When both dialled, the link from the lower id stays. Otherwise a new hello means that the peer
 * has given up the old link, perhaps by restarting. */
static bool keeps_old_link(const struct pg_node *node, const struct pg_peer *peer, uint64_t boot)
{
    const bool restarted = peer->online && peer->boot != boot;
    return peer->link && pg_link_was_dialled(peer->link) && !restarted &&
           pg_id_compare(&node->self.contact.id, &peer->contact.id) < 0;
}

struct pg_peer *pg_links_choose(struct pg_node *node, uint64_t number, uint64_t boot)
{
    struct pg_peer *peer = pg_peers_add(node, &pg_links_find(node, number)->peer, false);
    if (!peer || (peer->link != number && keeps_old_link(node, peer, boot))) {
        pg_links_hang_up(node, number, "no link to it is needed");
        return NULL;
    }
    if (peer->link != number) {
        if (peer->link)
            pg_links_hang_up(node, peer->link, "it connected again");
        peer->link = number;
        pg_member_say_hello(node, peer, false);
    }
    peer->failed_dials = 0;
    if (node->links->joining)
        end_join(node, NULL);
    return peer;
}

static bool wants_dial(const struct pg_node *node, const struct pg_peer *peer)
{
    return !peer->link && peer->contact.address_count && !node->left &&
           node->links->all.count + peer->contact.address_count <= PG_LINKS_MAX;
}

void pg_links_advance(struct pg_node *node)
{
    for (size_t i = node->links->all.count; i-- > 0;) {
        const struct pg_link *link = &node->links->all.items[i];
        if (link->up && node->now >= link->heard_at + PG_SILENCE_LIMIT)
            pg_links_hang_up(node, link->number, "it has been silent for 10 s");
    }
    PG_EACH (each, node->peers) {
        struct pg_peer *peer = *each;
        if (node->now < peer->dial_at || !wants_dial(node, peer))
            continue;
        peer->dial_at = PG_NEVER; /* until the last of these dials has failed */
        for (size_t i = 0; i < peer->contact.address_count; i++)
            dial(node,
                 (struct pg_link){.address = peer->contact.addresses[i], .peer = peer->contact.id});
    }
}

pg_time pg_links_deadline(const struct pg_node *node)
{
    pg_time deadline = PG_NEVER;
    PG_EACH (link, node->links->all)
        if (link->up)
            deadline = PG_MIN(deadline, link->heard_at + PG_SILENCE_LIMIT);
    PG_EACH (peer, node->peers)
        if (wants_dial(node, *peer))
            deadline = PG_MIN(deadline, (*peer)->dial_at);
    return deadline;
}
