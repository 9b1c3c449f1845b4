/* Finding a job its donors. */
#include "node/core/peers.h"
#include "node/core/reach.h"
#include "node/core/run.h"
#include "node/core/survey.h"

#define SURVEY_INTERVAL (60 * PG_SECOND)
#define SURVEY_INTERVAL_WAITING (5 * PG_SECOND)

#define FIRST_RETRY (500 * PG_MS)
enum { RETRIES_MAX = 3 };

static struct pg_asked *find_asked(const struct pg_run *run, const struct pg_peer *peer)
{
    PG_EACH (asked, run->asked)
        if (pg_id_equal(&asked->peer, &peer->contact.id))
            return asked;
    return NULL;
}

void pg_recruit_forget(struct pg_run *run, const struct pg_peer *peer)
{
    const struct pg_asked *asked = find_asked(run, peer);
    if (asked)
        PG_REMOVE(run->asked, (size_t)(asked - run->asked.items));
}

void pg_recruit_retry(struct pg_node *node, struct pg_run *run, const struct pg_peer *peer,
                      bool busy)
{
    struct pg_asked *asked = find_asked(run, peer);
    if (asked && busy)
        asked->again_at = pg_jittered(node, FIRST_RETRY << RETRIES_MAX);
    else if (asked && asked->setbacks < RETRIES_MAX)
        asked->again_at = node->now + (FIRST_RETRY << asked->setbacks++);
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
    return peer->device_count && !peer->lost && !peer->contact.left && !find_asked(run, peer);
}

static bool is_seated(const struct pg_run *run, const struct pg_peer *peer, unsigned device)
{
    PG_EACH (seat, run->seats)
        if ((*seat)->peer == peer && (*seat)->device_index == device)
            return true;
    return false;
}

static void offer_seats(struct pg_node *node, struct pg_run *run, struct pg_peer *peer)
{
    for (size_t i = 0; i < peer->device_count; i++)
        if (!is_seated(run, peer, peer->devices[i].index))
            pg_seats_offer(node, run, peer, peer->devices[i].index, &peer->devices[i].device);
}

/* Those that have been asked are online: they are forgotten when they go. */
static void ask_again(struct pg_node *node, struct pg_run *run)
{
    PG_EACH (asked, run->asked) {
        if (!pg_due(node, asked->again_at))
            continue;
        asked->again_at = PG_NEVER;
        offer_seats(node, run, pg_peers_find(node, &asked->peer));
    }
}

/* Those online come first, since they can start at once. Returns the connections still free. */
static size_t recruit(struct pg_node *node, struct pg_run *run)
{
    size_t room = free_connections(node);
    PG_EACH (peer, node->peers) {
        if (!(*peer)->online || !is_candidate(run, *peer) || (!room && !(*peer)->uses))
            continue;
        room -= (*peer)->uses == 0;
        PG_PUSH(run->asked, (struct pg_asked){.peer = (*peer)->contact.id, .again_at = PG_NEVER});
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
    PG_EACH (asked, run->asked)
        if (asked->again_at != PG_NEVER)
            return true;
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
    ask_again(node, run);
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
        pg_survey_begin(node, &(struct pg_region){0}, pg_acquaintances_max(node));
}
