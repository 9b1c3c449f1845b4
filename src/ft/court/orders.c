/* Orders to compute, from the summons to its end. */
#include "ft/court/docket.h"

/* A hearing that has found a difference goes first, since its suspect is still at work. */
void pg_summon(struct pg_court *court, struct pg_summons summons, struct pg_range rows)
{
    struct pg_juror *juror = summons.juror;
    summons.order.number = ++court->numbered;
    summons.order.exhibit.rows = rows;
    struct pg_summons *made = pg_memdup(&summons, sizeof summons);
    PG_PUSH(juror->summonses, made);
    if (made->hearing && (made->hearing->differed || made->hearing->purpose == PG_FOR_GAUGE)) {
        memmove(juror->summonses.items + 1, juror->summonses.items,
                (juror->summonses.count - 1) * sizeof(struct pg_summons *));
        juror->summonses.items[0] = made;
    }
    if (made->order.errand == PG_ERRAND_VOTE)
        PG_PUSH(made->of->summonses, made);
    court->spot_checks_out += made->order.errand == PG_ERRAND_SPOT_CHECK;
    pg_decree(court, (struct pg_ruling){.kind = PG_RULING_SUMMON, .juror = juror});
}

/* Free it, and return what it was. */
static struct pg_summons discharge(struct pg_court *court, struct pg_summons *summons)
{
    const struct pg_summons was = *summons;
    PG_REMOVE_VALUE(was.juror->summonses, summons);
    if (was.order.errand == PG_ERRAND_VOTE)
        PG_REMOVE_VALUE(was.of->summonses, summons);
    court->spot_checks_out -= was.order.errand == PG_ERRAND_SPOT_CHECK;
    free(summons);
    return was;
}

void pg_recall_summonses(struct pg_court *court, struct pg_case *of)
{
    for (size_t i = of->summonses.count; i-- > 0;) {
        const struct pg_summons was = discharge(court, of->summonses.items[i]);
        if (was.taken)
            pg_decree(court, (struct pg_ruling){.kind = PG_RULING_RECALL,
                                                .juror = was.juror,
                                                .number = was.order.number});
    }
}

static struct pg_summons *first_waiting(const struct pg_juror *juror, unsigned device)
{
    PG_EACH (summons, juror->summonses)
        if (!(*summons)->taken && (!(*summons)->kind || (*summons)->kind == juror->kinds[device]))
            return *summons;
    return NULL;
}

bool pg_court_assign(struct pg_court *court, struct pg_juror *juror, unsigned device, bool has_rows,
                     struct pg_order *order)
{
    if (!juror->kinds[device] || juror->convicted || court->verdict->unsteady ||
        court->verdict->is_final)
        return false;
    if (!first_waiting(juror, device))
        pg_voting_find_work(court, juror, has_rows);
    struct pg_summons *summons = first_waiting(juror, device);
    if (!summons)
        return false;
    summons->taken = true;
    summons->order.exhibit = pg_court_reserve(court, summons->order.exhibit.rows);
    *order = summons->order;
    return true;
}

static struct pg_summons *find(const struct pg_court *court, const struct pg_juror *juror,
                               uint64_t number)
{
    PG_EACH (summons, juror->summonses)
        if ((*summons)->order.number == number)
            return court->verdict->unsteady || court->verdict->is_final ? NULL : *summons;
    return NULL;
}

void pg_court_delivered(struct pg_court *court, uint64_t number,
                        const struct pg_testimony *testimony, double seconds)
{
    struct pg_summons *summons = find(court, testimony->author, number);
    if (!summons || testimony->author->convicted)
        return;
    const struct pg_summons was = discharge(court, summons);
    court->verdict->repeated += was.order.errand != PG_ERRAND_PROBE;
    if (was.hearing)
        pg_hearing_delivered(court, was.hearing, testimony, seconds);
    else if (was.order.errand == PG_ERRAND_VOTE)
        pg_case_add_vote(court, was.of, testimony);
    else
        pg_hear(court, PG_FOR_SPOT_CHECK, was.of, testimony, was.of->rows, &was.of->known);
}

static void lapse(struct pg_court *court, struct pg_summons *summons)
{
    const struct pg_summons was = discharge(court, summons);
    if (was.hearing) {
        pg_hearing_lapsed(court, was.hearing);
    } else if (was.order.errand == PG_ERRAND_VOTE) {
        was.of->timeouts += !was.juror->convicted;
        pg_case_want_voter(court, was.of, false); /* so that all look at it again */
        pg_case_weigh(court, was.of);
    }
}

void pg_court_lapsed(struct pg_court *court, struct pg_juror *juror, uint64_t number)
{
    struct pg_summons *summons = find(court, juror, number);
    if (!summons)
        return;
    juror->repute->track.unfinished += !juror->convicted;
    lapse(court, summons);
}

static bool is_beyond(const struct pg_court *court, const struct pg_summons *summons)
{
    const struct pg_juror *juror = summons->juror;
    const struct pg_hearing *hearing = summons->hearing;
    if (juror->convicted ||
        (hearing && hearing->stage != PG_WITNESSING && !juror->presence.trusted))
        return true;
    return !summons->taken && !court->verdict->unsteady &&
           (!juror->devices || (summons->kind && !pg_juror_has_kind(juror, summons->kind)));
}

/* One that lapses may take others with it, so the search starts again. */
void pg_lapse_summonses(struct pg_court *court, struct pg_juror *juror)
{
    for (size_t i = 0; i < juror->summonses.count && !court->verdict->is_final;) {
        struct pg_summons *summons = juror->summonses.items[i++];
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): one that lapses has left the list */
        if (is_beyond(court, summons)) {
            lapse(court, summons);
            i = 0;
        }
    }
}
