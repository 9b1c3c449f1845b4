/* Finding a job its donors. */
#include "node/core/peers.h"
#include "node/core/reach.h"
#include "node/core/run.h"
#include "node/core/survey.h"

#define SURVEY_INTERVAL (60 * PG_SECOND)
#define SURVEY_INTERVAL_WAITING (5 * PG_SECOND)

static size_t index_of_asked(const struct pg_run *run, const struct pg_peer *peer)
{
    size_t index = 0;
    while (index < run->asked.count && !pg_id_equal(&run->asked.items[index], &peer->contact.id))
        index++;
    return index;
}

void pg_recruit_forget(struct pg_run *run, const struct pg_peer *peer)
{
    const size_t index = index_of_asked(run, peer);
    if (index < run->asked.count)
        PG_REMOVE(run->asked, index);
}

/* A quarter of the connections stay free for lookups and for other members' jobs. */
static size_t free_connections(const struct pg_node *node)
{
    const size_t most = node->config.max_connections - node->config.max_connections / 4;
    size_t taken = 0;
    PG_EACH (peer, node->peers)
        taken += (*peer)->uses || ((*peer)->reach && (*peer)->device_count);
    return taken < most ? most - taken : 0;
}

static bool is_candidate(const struct pg_run *run, const struct pg_peer *peer)
{
    return peer->device_count && !peer->lost && !peer->contact.left &&
           index_of_asked(run, peer) == run->asked.count;
}

static void offer_seats(struct pg_node *node, struct pg_run *run, struct pg_peer *peer)
{
    PG_PUSH(run->asked, peer->contact.id);
    for (size_t i = 0; i < peer->device_count; i++)
        pg_seats_offer(node, run, peer, peer->devices[i].index, &peer->devices[i].device);
}

/* Those online first, since they can start at once. Returns the connections still free. */
static size_t recruit(struct pg_node *node, struct pg_run *run)
{
    size_t room = free_connections(node);
    PG_EACH (peer, node->peers) {
        if (!(*peer)->online || !is_candidate(run, *peer) || (!room && !(*peer)->uses))
            continue;
        room -= (*peer)->uses == 0;
        offer_seats(node, run, *peer);
    }
    PG_EACH (peer, node->peers) {
        if (!room || (*peer)->link || (*peer)->reach || (*peer)->dial_at > node->now ||
            !is_candidate(run, *peer))
            continue;
        room--;
        pg_reach(node, *peer, true);
    }
    return room;
}

bool pg_recruit_is_hopeful(const struct pg_node *node, const struct pg_run *run)
{
    PG_EACH (peer, node->peers)
        if (run->use_peers && (*peer)->reach && is_candidate(run, *peer))
            return true;
    return false;
}

void pg_recruit_advance(struct pg_node *node, struct pg_run *run)
{
    const bool wants_more =
        run->use_peers && (!run->plan || run->backlog.count || !run->seats.count);
    if (!wants_more)
        return;
    const pg_time interval = run->seats.count ? SURVEY_INTERVAL : SURVEY_INTERVAL_WAITING;
    const bool survey_due = !run->surveyed || pg_due(node, run->surveyed_at + interval);
    if (!survey_due && run->news == node->news)
        return;
    run->news = node->news;
    const size_t room = recruit(node, run);
    if (!survey_due)
        return;
    run->surveyed = true;
    run->surveyed_at = node->now;
    node->unsettled = true;
    if (room)
        pg_survey_begin(node);
}
