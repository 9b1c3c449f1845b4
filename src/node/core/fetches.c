#include "node/core/fetches.h"

#include "node/core/blobs.h"
#include "node/core/custody/custody.h"
#include "node/core/donor/donor.h"
#include "node/core/links.h"
#include "node/core/peers.h"
#include "node/core/reach.h"
#include "node/core/searches.h"
#include "node/core/uploads.h"

#define FIRST_PAUSE (50 * PG_MS)
#define LAST_PAUSE (2 * PG_SECOND)
#define HOLDER_LIMIT (20 * PG_SECOND) /* to start sending */

enum { HOLDERS_FAILED_MAX = 8, TURNS_WAITED_MAX = 4 };

enum stage { PAUSED, SEEKING, CHOOSING, ASKED, ARRIVING, STORING };

/* Each submitter's is apart, so that one who never answers holds up only its own job. */
struct fetch {
    uint64_t number;
    struct pg_id id, submitter;
    uint64_t size;
    enum stage stage;
    pg_time began_at, due_at, pause;
    struct pg_peer *source; /* in use, from ASKED to STORING */

    PG_VEC(struct pg_dht_contact) holders; /* still to ask in this round */
    bool holder_was_busy;                  /* likewise */
    PG_VEC(struct pg_id) failed;           /* not to ask again */
};

struct pg_fetches {
    PG_VEC(struct fetch *) all;
};

struct pg_fetches *pg_fetches_new(void)
{
    return pg_alloc(1, sizeof(struct pg_fetches));
}

static void free_fetch(struct fetch *fetch)
{
    free(fetch->holders.items);
    free(fetch->failed.items);
    free(fetch);
}

void pg_fetches_free(struct pg_fetches *fetches)
{
    PG_EACH (fetch, fetches->all)
        free_fetch(*fetch);
    free(fetches->all.items);
    free(fetches);
}

enum pg_blob_state pg_fetch(struct pg_node *node, const struct pg_id *id, uint64_t size,
                            const struct pg_peer *submitter)
{
    if (pg_blobs_stored_size(node, id))
        return PG_BLOB_HERE;
    PG_EACH (fetch, node->fetches->all)
        if (pg_id_equal(&(*fetch)->id, id) &&
            pg_id_equal(&(*fetch)->submitter, &submitter->contact.id))
            return PG_BLOB_COMING;
    if (!pg_blobs_reserve(node, size))
        return PG_BLOB_NO_ROOM;

    const struct fetch fetch = {.number = ++node->numbered,
                                .id = *id,
                                .submitter = submitter->contact.id,
                                .size = size,
                                .began_at = node->now,
                                .due_at = node->now,
                                .pause = FIRST_PAUSE};
    PG_PUSH(node->fetches->all, pg_memdup(&fetch, sizeof fetch));
    node->unsettled = true;
    return PG_BLOB_COMING;
}

static bool is_from_submitter(const struct fetch *fetch)
{
    return pg_id_equal(&fetch->source->contact.id, &fetch->submitter);
}

static void let_source_go(struct pg_node *node, struct fetch *fetch)
{
    if (!fetch->source)
        return;
    PgMsgBlob got = PG_MSG_BLOB__INIT;
    got.id = pg_field_of_id(&fetch->id);
    if (fetch->size >= PG_LARGE_BLOB)
        pg_send(node, fetch->source, PG_MESSAGE(GOT, got, &got));
    pg_peer_done_with(node, fetch->source);
    fetch->source = NULL;
}

/* With a `failure`, the seats that wait for the blob are given up. */
static void end(struct pg_node *node, struct fetch *fetch, const char *failure)
{
    let_source_go(node, fetch);
    pg_search_cancel(node, PG_RECORD_HOLDER, fetch->number);
    pg_blobs_unreserve(node, fetch->size);
    PG_REMOVE_VALUE(node->fetches->all, fetch);
    if (failure) {
        pg_donor_blob_failed(node, &fetch->id, &fetch->submitter, failure);
        pg_custody_blob_failed(node, &fetch->id, &fetch->submitter, failure);
    }
    free_fetch(fetch);
    node->unsettled = true;
}

static void source_failed(struct pg_node *node, struct fetch *fetch, const char *reason)
{
    if (is_from_submitter(fetch)) {
        end(node, fetch, reason);
        return;
    }
    PG_PUSH(fetch->failed, fetch->source->contact.id);
    let_source_go(node, fetch);
    fetch->stage = CHOOSING;
    node->unsettled = true;
}

static struct fetch *find(const struct pg_node *node, const struct pg_incoming *in,
                          const PgMsgBlob *named, enum stage stage)
{
    struct pg_id id;
    if (pg_field_id(named->id, &id))
        PG_EACH (fetch, node->fetches->all)
            if ((*fetch)->stage == stage && (*fetch)->source == in->from &&
                pg_id_equal(&(*fetch)->id, &id))
                return *fetch;
    return NULL;
}

enum pg_admission pg_fetches_admit(struct pg_node *node, const struct pg_incoming *in)
{
    struct fetch *fetch = find(node, in, in->message->blob, ASKED);
    if (!fetch)
        return PG_ADMIT_NOT;
    if (fetch->size != in->size) {
        source_failed(node, fetch, "it is not of the size that was announced");
        return PG_ADMIT_NOT;
    }
    fetch->stage = ARRIVING;
    fetch->due_at = is_from_submitter(fetch) ? PG_NEVER : node->now + pg_blob_time_limit(in->size);
    return PG_ADMIT_TO_BLOB;
}

void pg_fetches_no_room(struct pg_node *node, const struct pg_incoming *in, const char *reason)
{
    struct fetch *fetch = find(node, in, in->message->blob, ARRIVING);
    if (fetch)
        end(node, fetch, reason);
}

void pg_fetches_on_blob(struct pg_node *node, struct pg_incoming *in)
{
    struct fetch *fetch = find(node, in, in->message->blob, ARRIVING);
    if (!fetch || !in->payload)
        return;
    fetch->stage = STORING;
    pg_act(node, (struct pg_action){.kind = PG_ACTION_STORE_BLOB,
                                    .id = fetch->id,
                                    .peer = fetch->submitter,
                                    .payload = in->payload});
}

void pg_fetches_on_no_blob(struct pg_node *node, struct pg_incoming *in)
{
    struct fetch *fetch = find(node, in, in->message->no_blob, ASKED);
    if (fetch)
        source_failed(node, fetch, "the submitter no longer has it");
}

static void pause_fetch(struct pg_node *node, struct fetch *fetch)
{
    fetch->stage = PAUSED;
    fetch->due_at = pg_jittered(node, fetch->pause);
    fetch->pause = PG_MIN(2 * fetch->pause, LAST_PAUSE);
    node->unsettled = true;
}

void pg_fetches_on_not_now(struct pg_node *node, struct pg_incoming *in)
{
    struct fetch *fetch = find(node, in, in->message->not_now, ASKED);
    if (!fetch)
        return;
    if (is_from_submitter(fetch)) {
        pause_fetch(node, fetch);
    } else {
        fetch->holder_was_busy = true;
        fetch->stage = CHOOSING;
    }
    pg_peer_done_with(node, fetch->source);
    fetch->source = NULL;
}

void pg_fetches_stored(struct pg_node *node, const struct pg_event *event)
{
    if (!event->error)
        pg_blobs_add(node, event);
    PG_EACH (each, node->fetches->all) {
        struct fetch *fetch = *each;
        if (fetch->stage != STORING || !pg_id_equal(&fetch->id, &event->id) ||
            !pg_id_equal(&fetch->submitter, &event->peer))
            continue;
        if (!event->error && fetch->size >= PG_LARGE_BLOB)
            pg_act_log(node, "fetched blob %s from %s: %.1f MB in %.3f s",
                       pg_id_short(&fetch->id).text, fetch->source->contact.name,
                       (double)fetch->size / 1e6, pg_seconds(node->now - fetch->began_at));
        if (event->error && event->flag)
            source_failed(node, fetch, event->error->text);
        else
            end(node, fetch, event->error ? event->error->text : NULL);
        return;
    }
}

void pg_fetches_peer_gone(struct pg_node *node, const struct pg_peer *peer, const char *reason)
{
    for (size_t i = node->fetches->all.count; i-- > 0;) {
        struct fetch *fetch = node->fetches->all.items[i];
        if (fetch->source == peer && fetch->stage != STORING)
            source_failed(node, fetch, reason);
    }
}

static bool has_failed(const struct fetch *fetch, const struct pg_id *holder)
{
    PG_EACH (id, fetch->failed)
        if (pg_id_equal(id, holder))
            return true;
    return false;
}

static void holders_found(struct pg_node *node, const struct pg_search *search)
{
    PG_EACH (each, node->fetches->all) {
        struct fetch *fetch = *each;
        if (fetch->number != search->aim.tag)
            continue;
        fetch->stage = CHOOSING;
        PG_EACH (holder, search->authors)
            if (!has_failed(fetch, &holder->id) && !pg_id_equal(&holder->id, &fetch->submitter))
                PG_PUSH(fetch->holders, *holder);
    }
}

static bool is_out_of_patience(const struct pg_node *node, const struct fetch *fetch)
{
    return fetch->failed.count >= HOLDERS_FAILED_MAX ||
           node->now >= fetch->began_at + TURNS_WAITED_MAX * pg_blob_turn_time(fetch->size);
}

static void ask(struct pg_node *node, struct fetch *fetch, struct pg_peer *source)
{
    PgMsgBlob want = PG_MSG_BLOB__INIT;
    want.id = pg_field_of_id(&fetch->id);
    want.has_insist = want.insist = is_out_of_patience(node, fetch);
    fetch->source = source;
    fetch->stage = ASKED;
    fetch->due_at = is_from_submitter(fetch) ? PG_NEVER : node->now + HOLDER_LIMIT;
    pg_peer_use(node, source);
    pg_reach_and_send(node, source, PG_MESSAGE(WANT, want, &want), true);
    node->unsettled = true;
}

/* At random, so that those who wait spread over the holders. */
static void choose_source(struct pg_node *node, struct fetch *fetch, struct pg_peer *submitter)
{
    const bool patient = !is_out_of_patience(node, fetch);
    if (patient && fetch->holders.count) {
        const size_t index = pg_rng_below(&node->rng, fetch->holders.count);
        struct pg_peer *holder = pg_peers_meet(node, &fetch->holders.items[index]);
        PG_REMOVE(fetch->holders, index);
        ask(node, fetch, holder);
    } else if (patient && fetch->holder_was_busy) {
        pause_fetch(node, fetch);
    } else {
        ask(node, fetch, submitter);
    }
}

static void begin_round(struct pg_node *node, struct fetch *fetch)
{
    fetch->holders.count = 0;
    fetch->holder_was_busy = false;
    fetch->stage = fetch->size < PG_LARGE_BLOB ? CHOOSING : SEEKING;
    if (fetch->stage == SEEKING)
        pg_search_begin(node, &fetch->id,
                        (struct pg_search_for){
                            .kind = PG_RECORD_HOLDER, .tag = fetch->number, .done = holders_found});
}

/* A transfer that has begun is finished even if its job has ended: the next job may need it. */
static void advance(struct pg_node *node, struct fetch *fetch)
{
    if (fetch->stage == ARRIVING && pg_due(node, fetch->due_at)) {
        pg_links_hang_up(node, fetch->source->link, "a blob from it has stalled");
    } else if (fetch->stage == ASKED && pg_due(node, fetch->due_at)) {
        source_failed(node, fetch, "it did not answer");
    } else if (fetch->stage <= ASKED) {
        struct pg_peer *submitter = pg_peers_find(node, &fetch->submitter);
        if (!submitter || !submitter->online || !pg_blob_is_needed(node, &fetch->id) ||
            pg_blobs_stored_size(node, &fetch->id)) {
            end(node, fetch, NULL);
            return;
        }
        if (fetch->stage == PAUSED && pg_due(node, fetch->due_at))
            begin_round(node, fetch);
        if (fetch->stage == CHOOSING)
            choose_source(node, fetch, submitter);
    }
}

/* Ending a link can end other fetches, so the list is checked anew each time. */
void pg_fetches_advance(struct pg_node *node)
{
    for (size_t i = node->fetches->all.count; i-- > 0;)
        if (i < node->fetches->all.count)
            advance(node, node->fetches->all.items[i]);
}
