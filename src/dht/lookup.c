#include "dht/lookup.h"

#include "base/alloc.h"

static struct pg_candidate *find(struct pg_lookup *lookup, const struct pg_id *id)
{
    for (size_t i = 0; i < lookup->count; i++)
        if (pg_id_equal(&lookup->candidates[i].contact.id, id))
            return &lookup->candidates[i];
    return NULL;
}

void pg_lookup_add(struct pg_lookup *lookup, const struct pg_dht_contact *contact, unsigned round)
{
    struct pg_candidate *candidates = lookup->candidates;
    size_t place = 0;
    while (place < lookup->count &&
           pg_is_closer(&lookup->target, &candidates[place].contact.id, &contact->id))
        place++;
    if (place == PG_LOOKUP_CANDIDATES)
        return;
    if (place < lookup->count && pg_id_equal(&candidates[place].contact.id, &contact->id)) {
        /* It may have moved since one of those who name it last heard from it. */
        for (size_t i = 0; i < contact->address_count; i++)
            pg_dht_contact_add(&candidates[place].contact, &contact->addresses[i]);
        return;
    }
    lookup->count = PG_MIN(lookup->count + 1, PG_LOOKUP_CANDIDATES);
    memmove(&candidates[place + 1], &candidates[place],
            (lookup->count - place - 1) * sizeof *candidates);
    candidates[place] = (struct pg_candidate){.contact = *contact, .round = (uint8_t)round};
}

static bool is_slow(const struct pg_candidate *candidate, pg_time now)
{
    return candidate->state == PG_QUERY_ASKED && now >= candidate->asked_at + PG_QUERY_SLOW;
}

/* A slow contact is passed over as if it had failed, so that the lookup can end when it does. */
bool pg_lookup_next(struct pg_lookup *lookup, pg_time now, struct pg_dht_contact *ask)
{
    struct pg_candidate *next = NULL;
    size_t in_flight = 0, closer = 0;
    for (struct pg_candidate *candidate = lookup->candidates;
         candidate < lookup->candidates + lookup->count; candidate++) {
        if (candidate->state == PG_QUERY_ASKED && now >= candidate->asked_at + PG_QUERY_LIMIT)
            candidate->state = PG_QUERY_FAILED;
        if (candidate->state == PG_QUERY_FAILED || is_slow(candidate, now))
            continue;
        in_flight += candidate->state == PG_QUERY_ASKED;
        if (closer++ < lookup->width && !next && candidate->state == PG_QUERY_UNASKED)
            next = candidate;
    }
    if (!next || in_flight >= PG_LOOKUP_IN_FLIGHT || lookup->queries == PG_LOOKUP_QUERIES_MAX)
        return false;
    next->state = PG_QUERY_ASKED;
    next->asked_at = now;
    next->asks++;
    lookup->queries++;
    lookup->rounds = PG_MAX(lookup->rounds, next->round);
    *ask = next->contact;
    return true;
}

unsigned pg_lookup_answered(struct pg_lookup *lookup, const struct pg_id *from)
{
    struct pg_candidate *candidate = find(lookup, from);
    if (!candidate || candidate->state != PG_QUERY_ASKED)
        return 0;
    candidate->state = PG_QUERY_ANSWERED;
    return candidate->round + 1U;
}

void pg_lookup_failed(struct pg_lookup *lookup, const struct pg_id *id)
{
    struct pg_candidate *candidate = find(lookup, id);
    if (candidate && candidate->state == PG_QUERY_ASKED)
        candidate->state = PG_QUERY_FAILED;
}

void pg_lookup_interrupted(struct pg_lookup *lookup, const struct pg_id *id)
{
    struct pg_candidate *candidate = find(lookup, id);
    if (candidate && candidate->state == PG_QUERY_ASKED)
        candidate->state = candidate->asks < PG_QUERY_ASKS_MAX ? PG_QUERY_UNASKED : PG_QUERY_FAILED;
}

bool pg_lookup_is_done(const struct pg_lookup *lookup)
{
    const bool may_ask = lookup->queries < PG_LOOKUP_QUERIES_MAX;
    size_t answered = 0;
    for (size_t i = 0; i < lookup->count && answered < lookup->width; i++) {
        const enum pg_query_state state = lookup->candidates[i].state;
        if (state == PG_QUERY_ASKED || (state == PG_QUERY_UNASKED && may_ask))
            return false;
        answered += state == PG_QUERY_ANSWERED;
    }
    return true;
}

pg_time pg_lookup_deadline(const struct pg_lookup *lookup, pg_time now)
{
    pg_time deadline = PG_NEVER;
    for (size_t i = 0; i < lookup->count; i++) {
        const struct pg_candidate *candidate = &lookup->candidates[i];
        const pg_time wait = is_slow(candidate, now) ? PG_QUERY_LIMIT : PG_QUERY_SLOW;
        if (candidate->state == PG_QUERY_ASKED)
            deadline = PG_MIN(deadline, candidate->asked_at + wait);
    }
    return deadline;
}

size_t pg_lookup_result(const struct pg_lookup *lookup, struct pg_dht_contact closest[PG_DHT_K])
{
    size_t count = 0;
    for (size_t i = 0; i < lookup->count && count < PG_DHT_K; i++)
        if (lookup->candidates[i].state == PG_QUERY_ANSWERED)
            closest[count++] = lookup->candidates[i].contact;
    return count;
}
