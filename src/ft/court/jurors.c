/* The peers of a job: who is there, who referees, and what passing or failing does to them. */
#include "ft/court/docket.h"

struct pg_juror *pg_court_find(const struct pg_court *court, const struct pg_id *id)
{
    struct pg_juror *juror = NULL;
    do
        juror = pg_index_find(&court->jurors_by_id, pg_index_key(id), juror);
    while (juror && !pg_id_equal(&juror->repute->id, id));
    return juror;
}

struct pg_juror *pg_court_juror(struct pg_court *court, struct pg_repute *repute)
{
    struct pg_juror *juror = pg_court_find(court, &repute->id);
    if (juror)
        return juror;
    juror = pg_alloc(1, sizeof *juror);
    juror->repute = repute;
    PG_PUSH(court->jurors, juror);
    pg_index_add(&court->jurors_by_id, pg_index_key(&repute->id), juror);
    return juror;
}

struct pg_repute *pg_juror_repute(const struct pg_juror *juror)
{
    return juror->repute;
}

uint64_t pg_kind_of(const char *name)
{
    uint64_t kind;
    memcpy(&kind, pg_id_of(name, strlen(name)).bytes, sizeof kind);
    return kind | 1;
}

bool pg_juror_is_convicted(const struct pg_juror *juror)
{
    return juror && juror->convicted;
}

bool pg_juror_has_tampered(const struct pg_juror *juror)
{
    return pg_juror_is_convicted(juror) && juror->charge == PG_CHARGE_TAMPERING;
}

void pg_court_believe(struct pg_court *court, struct pg_juror *juror)
{
    juror->believed = court->verdict->has_trusted_rows = true;
}

bool pg_juror_was_believed(const struct pg_juror *juror)
{
    return juror && juror->believed;
}

bool pg_court_admits_strangers(const struct pg_court *court)
{
    return !court->bars_strangers;
}

void pg_court_suspect(struct pg_court *court, struct pg_juror *juror, struct pg_range rows)
{
    if (juror->suspected || court->verdict->is_final)
        return;
    juror->suspected = true;
    PG_EACH (each, juror->cases) {
        struct pg_case *next = *each;
        if (court->referee && next->state != PG_CASE_VOID && !next->asked && !next->known.kind &&
            pg_range_overlaps(next->rows, rows)) {
            pg_hear_answer(court, next, court->referee);
            return;
        }
    }
}

bool pg_juror_has_kind(const struct pg_juror *juror, uint64_t kind)
{
    for (size_t i = 0; i < PG_DEVICES_MAX; i++)
        if (juror->kinds[i] == kind)
            return true;
    return false;
}

bool pg_juror_can_hold(const struct pg_court *court, const struct pg_juror *juror,
                       struct pg_range rows)
{
    const struct pg_grid *grid = &court->plan->grid;
    return pg_grid_chunk_of(grid, rows.end - 1) - pg_grid_chunk_of(grid, rows.first) <
           juror->presence.most_chunks;
}

bool pg_juror_may_vote(const struct pg_court *court, const struct pg_juror *juror,
                       const struct pg_case *of)
{
    return pg_juror_is_present(juror) && !juror->presence.only_checks &&
           of->votes.count + of->summonses.count < PG_VOTES_MAX && !pg_case_involves(of, juror) &&
           pg_juror_can_hold(court, juror, of->rows);
}

/* The owner's own device comes first. Otherwise the referee stays for as long as it can. */
static void choose_referee(struct pg_court *court)
{
    struct pg_juror *best = NULL;
    PG_EACH (each, court->jurors) {
        struct pg_juror *juror = *each;
        if (pg_juror_is_present(juror) && juror->presence.trusted &&
            (!best || juror->presence.is_own ||
             (juror == court->referee && !best->presence.is_own)))
            best = juror;
    }
    if (best && best == court->referee && pg_juror_has_kind(best, court->referee_kind))
        return;
    court->referee = best;
    court->referee_kind = 0;
    for (size_t i = 0; best && !court->referee_kind; i++)
        court->referee_kind = best->kinds[i];
}

static void take_roll(struct pg_court *court)
{
    court->present = court->convicted = 0;
    PG_EACH (juror, court->jurors) {
        court->present += pg_juror_is_present(*juror) && !(*juror)->presence.trusted;
        court->convicted += (*juror)->convicted;
    }
    court->most_peers = PG_MAX(court->most_peers, court->present + court->convicted);
    court->roster_changed = true;
    choose_referee(court);
}

void pg_court_attend(struct pg_court *court, struct pg_juror *juror, unsigned device,
                     const struct pg_attendance *presence)
{
    const uint64_t kind = presence ? presence->kind : 0;
    const bool is_news =
        kind != juror->kinds[device] || (presence && presence->trusted != juror->presence.trusted);
    juror->devices += (unsigned)(kind != 0) - (juror->kinds[device] != 0);
    juror->kinds[device] = kind;
    if (presence && (is_news || presence->most_chunks > juror->presence.most_chunks))
        juror->passed_over = 0;
    if (presence)
        juror->presence = *presence;
    if (!is_news)
        return;
    take_roll(court);
    pg_lapse_summonses(court, juror);
}

void pg_juror_pass(struct pg_court *court, struct pg_juror *juror)
{
    if (juror->convicted)
        return;
    juror->repute->passes++;
    juror->repute->track.correct++;
    pg_decree(court, (struct pg_ruling){.kind = PG_RULING_REMEMBER, .juror = juror});
    pg_voting_rescore(court, juror);
}

void pg_juror_fail(struct pg_court *court, struct pg_juror *juror)
{
    juror->repute->passes = 0;
    juror->repute->track.wrong++;
    pg_decree(court, (struct pg_ruling){.kind = PG_RULING_REMEMBER, .juror = juror});
}

/* Its votes go at the next advance, so that nothing is deleted under a caller's feet. */
void pg_court_convict(struct pg_court *court, struct pg_juror *juror, enum pg_charge charge)
{
    const bool is_news =
        !juror->convicted || (charge == PG_CHARGE_TAMPERING && juror->charge != charge);
    if (!is_news || court->verdict->is_final)
        return;
    juror->convicted = true;
    juror->charge = charge;
    court->sample.spoilt = true;
    court->bars_strangers |= charge != PG_CHARGE_BAN && pg_policy_audits(court->policy);
    PG_PUSH(court->sentenced, juror);
    take_roll(court);
}

void pg_jurors_purge(struct pg_court *court)
{
    while (court->sentenced.count) {
        struct pg_juror *juror = court->sentenced.items[--court->sentenced.count];
        pg_lapse_summonses(court, juror);
        for (size_t i = 0; i < juror->cases.count; i++)
            pg_case_strike(court, juror->cases.items[i]);
        pg_decree(court, (struct pg_ruling){.kind = PG_RULING_CONVICT,
                                            .juror = juror,
                                            .charge = juror->charge,
                                            .rows = juror->outvoted_at});
    }
}

/* A kernel that disagrees with itself convicts nobody, and that goes for earlier hearings too. */
void pg_jurors_pardon(struct pg_court *court)
{
    pg_jurors_purge(court);
    PG_EACH (each, court->jurors) {
        struct pg_juror *juror = *each;
        if (!juror->convicted || juror->charge > PG_CHARGE_LIE)
            continue;
        juror->convicted = false;
        if (juror->repute->regard == PG_REGARD_CAUGHT)
            juror->repute->regard = PG_REGARD_NONE;
        pg_decree(court, (struct pg_ruling){.kind = PG_RULING_REMEMBER, .juror = juror});
        pg_decree(court, (struct pg_ruling){.kind = PG_RULING_PARDON, .juror = juror});
    }
    court->bars_strangers = false;
}
