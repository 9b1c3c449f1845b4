#include "node/core/join.h"

#include "node/core/links.h"
#include "node/core/neighbours.h"
#include "node/core/peers.h"
#include "node/core/reach.h"

#define LAN_WAIT (2 * PG_SECOND) /* for a member to hear the beacon and dial */

struct pg_join {
    pg_time not_before;     /* it is not given up sooner */
    struct pg_buf failures; /* a line for each address */
};

void pg_join_free(struct pg_join *join)
{
    if (join)
        pg_buf_free(&join->failures);
    free(join);
}

static void end(struct pg_node *node, char *failure)
{
    pg_links_abandon(node, PG_LINK_TO_JOIN, NULL, false);
    pg_join_free(node->join);
    node->join = NULL;
    pg_act(node, (struct pg_action){.kind = PG_ACTION_JOINED, .text = failure});
}

void pg_join_begin(struct pg_node *node, const struct pg_event *event)
{
    pg_join_free(node->join);
    node->join = pg_alloc(1, sizeof *node->join);
    node->join->not_before = node->now + (event->flag ? LAN_WAIT : 0);
    for (size_t i = 0; i < event->count; i++)
        pg_links_dial(node, PG_LINK_TO_JOIN, NULL,
                      (struct pg_action){.address = event->addresses[i]});
}

void pg_join_dial_failed(struct pg_node *node, const struct pg_address *address, const char *reason)
{
    if (node->join)
        pg_buf_printf(&node->join->failures, "\n  %s: %s", pg_address_format(address).text, reason);
}

void pg_join_succeeded(struct pg_node *node)
{
    if (node->join)
        end(node, NULL);
}

static bool is_greeting(const struct pg_node *node)
{
    PG_EACH (peer, node->peers)
        if ((*peer)->link)
            return true;
    return false;
}

void pg_join_advance(struct pg_node *node)
{
    if (node->join && node->online)
        end(node, NULL);
    else if (node->join && !pg_links_any(node, PG_LINK_TO_JOIN, NULL) && !is_greeting(node) &&
             pg_due(node, node->join->not_before))
        end(node, pg_buf_take(&node->join->failures));
}

/* On a large LAN only its neighbours dial a node, unless it has nobody at all. */
void pg_join_beacon_heard(struct pg_node *node, const struct pg_event *event)
{
    struct pg_dht_contact contact = {.id = event->peer};
    pg_dht_contact_add(&contact, &event->addresses[0]);
    struct pg_peer *peer = pg_peers_meet(node, &contact);
    if (peer && (event->flag || pg_neighbours_would_take(node, &event->peer)))
        pg_reach(node, peer, false);
}
