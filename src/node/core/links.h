/* node/core/links.h: connections, from the dial to the hang-up, and the join that starts them.
 *
 * A peer may be dialled at several addresses, and may be dialling us meanwhile. The dialler says
 * hello on one link only, and that choice makes it the peer's link: see pg_links_choose(). */
#ifndef PG_NODE_CORE_LINKS_H
#define PG_NODE_CORE_LINKS_H

#include "node/core/state.h"

enum { PG_LINKS_MAX = 512 };

#define PG_SILENCE_LIMIT (10 * PG_SECOND)

struct pg_link {
    uint64_t number;
    struct pg_address address; /* dialled, or else where it came from */
    struct pg_id peer;         /* expected, or once it is up, proved */
    bool up;
    bool joining;     /* dialled from the invitation, so any member will do */
    pg_time heard_at; /* once it is up */
};

struct pg_links *pg_links_new(void);
void pg_links_free(struct pg_links *links);

/* Valid until a link is added or ended. */
struct pg_link *pg_links_find(const struct pg_node *node, uint64_t number);

static inline bool pg_link_was_dialled(uint64_t number)
{
    return !(number & PG_NODE_LINK_ACCEPTED);
}

void pg_links_join(struct pg_node *node, const struct pg_event *event);
void pg_links_up(struct pg_node *node, const struct pg_event *event);
void pg_links_down(struct pg_node *node, const struct pg_event *event);

/* A hello came on link `number` from a peer that has started as `boot`. Returns the peer if that
 * is, or now becomes, its link; otherwise hangs up. Both ends decide alike. */
struct pg_peer *pg_links_choose(struct pg_node *node, uint64_t number, uint64_t boot);

/* If it was a peer's link, the peer goes offline. */
void pg_links_hang_up(struct pg_node *node, uint64_t number, const char *reason);
void pg_links_hang_up_all(struct pg_node *node);

/* Dial whoever is due, and drop whoever is silent. */
void pg_links_advance(struct pg_node *node);
pg_time pg_links_deadline(const struct pg_node *node);

#endif
