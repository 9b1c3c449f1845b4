/* Hearings: the referee's answer beside a peer's, and the steps from a difference to a conviction.
 * Each rules out an innocent cause: the kernel, a deputy's input, or the kind of device. */
#include "ft/court/docket.h"

/* The referee repeats a row among this many, since a driver may compute a lone one otherwise. */
enum { REPEATED_ROWS = 64 };

enum { TIMEOUTS_MAX = 5 };

static void adjourn(struct pg_court *court, struct pg_hearing *hearing)
{
    const struct pg_hearing was = *hearing;
    struct pg_hearing *last = court->hearings.items[--court->hearings.count];
    court->hearings.items[last->place = was.place] = last;
    free(hearing);
    court->glances -= was.purpose == PG_FOR_GLANCE;
    court->answers_asked -= was.purpose == PG_FOR_ANSWER;
    if (was.purpose == PG_FOR_GAUGE && --court->gauge_hearings == 0)
        pg_gauge_is_complete(court);
    if (!was.of)
        return;
    was.of->hearings--;
    was.of->asked &= was.purpose != PG_FOR_ANSWER;
    if (was.purpose == PG_FOR_DISPUTE || was.purpose == PG_FOR_ANSWER)
        pg_case_weigh(court, was.of);
}

static void ask(struct pg_court *court, struct pg_hearing *hearing, struct pg_juror *juror,
                uint64_t kind, struct pg_range rows)
{
    const enum pg_errand errand =
        hearing->purpose == PG_FOR_ANSWER ? PG_ERRAND_ANSWER : PG_ERRAND_PROBE;
    pg_summon(court,
              (struct pg_summons){
                  .order.errand = errand, .juror = juror, .kind = kind, .hearing = hearing},
              rows);
}

static void recompute(struct pg_court *court, struct pg_hearing *hearing)
{
    hearing->stage = PG_RECOMPUTING;
    ask(court, hearing, court->referee, court->referee_kind, hearing->rows);
}

static struct pg_hearing *new_hearing(struct pg_court *court, enum pg_purpose purpose,
                                      struct pg_case *of, struct pg_range rows)
{
    struct pg_hearing *hearing = pg_alloc(1, sizeof *hearing);
    *hearing = (struct pg_hearing){
        .purpose = purpose, .of = of, .rows = rows, .place = court->hearings.count};
    PG_PUSH(court->hearings, hearing);
    court->glances += purpose == PG_FOR_GLANCE;
    court->answers_asked += purpose == PG_FOR_ANSWER;
    court->gauge_hearings += purpose == PG_FOR_GAUGE;
    if (of)
        of->hearings++;
    return hearing;
}

static void compare_suspect(struct pg_court *court, struct pg_hearing *hearing,
                            struct pg_exhibit with)
{
    pg_compare_exhibits(court, hearing->suspect.exhibit, with, hearing->rows, hearing, NULL);
}

void pg_hear(struct pg_court *court, enum pg_purpose purpose, struct pg_case *of,
             const struct pg_testimony *suspect, struct pg_range rows,
             const struct pg_answer *answer)
{
    struct pg_hearing *hearing = new_hearing(court, purpose, of, rows);
    if (suspect)
        hearing->suspect = *suspect;
    if (!answer) {
        recompute(court, hearing);
        return;
    }
    hearing->answer = *answer;
    compare_suspect(court, hearing, answer->exhibit);
}

void pg_hear_answer(struct pg_court *court, struct pg_case *of, struct pg_juror *referee)
{
    of->asked = true;
    pg_case_want_voter(court, of, false);
    pg_recall_summonses(court, of);
    ask(court, new_hearing(court, PG_FOR_ANSWER, of, of->rows), referee, 0, of->rows);
}

/* Whoever else has voted on those rows may have confirmed the lie. */
static void hear_the_others(struct pg_court *court, const struct pg_hearing *hearing)
{
    struct pg_case *of = hearing->of;
    if (hearing->purpose == PG_FOR_GLANCE || hearing->purpose == PG_FOR_SAMPLE)
        PG_EACH (vote, of->votes)
            if (vote->testimony.author != hearing->suspect.author)
                pg_hear(court, PG_FOR_DISPUTE, of, &vote->testimony, hearing->rows,
                        &hearing->answer);
}

/* Only what rounding cannot explain is held against a peer after the job. */
static void convict(struct pg_court *court, struct pg_hearing *hearing, bool is_certain)
{
    struct pg_juror *author = hearing->suspect.author;
    const bool lied = is_certain && court->policy->exact;
    if (lied && author->repute->regard == PG_REGARD_NONE)
        author->repute->regard = PG_REGARD_CAUGHT;
    pg_juror_fail(court, author);
    pg_decree(court, (struct pg_ruling){.kind = PG_RULING_REJECT, .tag = hearing->suspect.tag});
    pg_court_convict(court, author, lied ? PG_CHARGE_LIE : PG_CHARGE_MISMATCH);
    hear_the_others(court, hearing);
    adjourn(court, hearing);
}

/* A trusted one if there is any, and otherwise one by lot. */
static struct pg_juror *choose_witness(struct pg_court *court, const struct pg_hearing *hearing)
{
    struct pg_juror *chosen = NULL;
    uint64_t seen = 0;
    PG_EACH (each, court->jurors) {
        struct pg_juror *juror = *each;
        if (juror == hearing->suspect.author || !pg_juror_is_present(juror) ||
            !pg_juror_has_kind(juror, hearing->suspect.kind))
            continue;
        if (juror->presence.trusted)
            return juror;
        chosen = pg_draw_below(court, ++seen) == 0 ? juror : chosen;
    }
    return chosen;
}

static void seek_witness(struct pg_court *court, struct pg_hearing *hearing)
{
    const bool may_differ = !court->policy->exact && hearing->suspect.kind != hearing->answer.kind;
    struct pg_juror *witness =
        may_differ && hearing->timeouts < TIMEOUTS_MAX ? choose_witness(court, hearing) : NULL;
    hearing->stage = PG_WITNESSING;
    if (witness)
        ask(court, hearing, witness, hearing->suspect.kind, hearing->rows);
    else
        convict(court, hearing, true);
}

/* A peer that is trusted is never convicted, but nothing is then claimed of the job. */
static void accuse_author(struct pg_court *court, struct pg_hearing *hearing)
{
    const struct pg_juror *author = hearing->suspect.author;
    if (author->presence.trusted || author->repute->regard == PG_REGARD_TRUSTED) {
        court->verdict->trusted_differs = true;
        adjourn(court, hearing);
    } else {
        seek_witness(court, hearing);
    }
}

static void check_input(struct pg_court *court, struct pg_hearing *hearing)
{
    const struct pg_ruling check = {.kind = PG_RULING_CHECK_INPUT,
                                    .rows = hearing->suspect.given.rows};
    hearing->stage = PG_CHECKING_INPUT;
    if (hearing->suspect.relay && pg_range_size(check.rows))
        pg_inquire(court, (struct pg_inquiry){.ruling = check, .hearing = hearing});
    else
        accuse_author(court, hearing);
}

void pg_hearing_input_checked(struct pg_court *court, struct pg_hearing *hearing,
                              const struct pg_id *digest)
{
    if (pg_id_equal(digest, &hearing->suspect.given.digest)) {
        accuse_author(court, hearing);
        return;
    }
    pg_court_convict(court, hearing->suspect.relay, PG_CHARGE_TAMPERING);
    adjourn(court, hearing);
}

static struct pg_range surroundings(const struct pg_court *court, const struct pg_hearing *hearing)
{
    const struct pg_range within = hearing->of->rows, unit = hearing->rows;
    const uint64_t size = pg_range_size(unit);
    if (court->verdict->unit == PG_UNIT_CHUNK || size >= REPEATED_ROWS)
        return unit;
    const uint64_t span = REPEATED_ROWS / size * size;
    const uint64_t first = unit.first - (unit.first - within.first) % span;
    return (struct pg_range){first, PG_MIN(first + span, within.end)};
}

/* Two answers show something only if one kind of device gave both. */
static void repeat(struct pg_court *court, struct pg_hearing *hearing)
{
    hearing->stage = PG_REPEATING;
    if (!court->referee)
        convict(court, hearing, false);
    else if (court->referee_kind != hearing->answer.kind)
        recompute(court, hearing);
    else
        ask(court, hearing, court->referee, court->referee_kind, surroundings(court, hearing));
}

static bool is_moot(const struct pg_hearing *hearing)
{
    return hearing->suspect.author && hearing->suspect.author->convicted;
}

static void on_first_comparison(struct pg_court *court, struct pg_hearing *hearing,
                                struct pg_difference difference)
{
    if (difference.excess > 0) {
        hearing->differed = true;
        hearing->rows = pg_unit_rows(court, pg_unit_of(court, difference.row));
        repeat(court, hearing);
        return;
    }
    struct pg_juror *passed =
        hearing->purpose == PG_FOR_SPOT_CHECK ? hearing->suspect.author : NULL;
    adjourn(court, hearing);
    if (passed)
        pg_juror_pass(court, passed);
}

void pg_hearing_compared(struct pg_court *court, struct pg_hearing *hearing,
                         struct pg_difference difference)
{
    const bool differ = difference.excess > 0;
    if (hearing->stage == PG_REPEATING && differ) {
        pg_jurors_pardon(court);
        court->verdict->unsteady = true;
    } else if (is_moot(hearing)) {
        adjourn(court, hearing);
    } else if (hearing->stage == PG_RECOMPUTING) {
        on_first_comparison(court, hearing, difference);
    } else if (hearing->stage == PG_REPEATING) {
        check_input(court, hearing);
    } else if (differ) {
        convict(court, hearing, false);
    } else {
        court->verdict->by_class++;
        adjourn(court, hearing);
    }
}

static void take_answer(struct pg_court *court, struct pg_hearing *hearing)
{
    struct pg_case *of = hearing->of;
    of->known = hearing->answer;
    of->unverified = false;
    PG_PUSH(court->known, of);
    PG_EACH (vote, of->votes)
        pg_hear(court, PG_FOR_SPOT_CHECK, of, &vote->testimony, of->rows, &of->known);
    pg_decree(court, (struct pg_ruling){.kind = PG_RULING_SUMMON});
    adjourn(court, hearing);
}

void pg_hearing_delivered(struct pg_court *court, struct pg_hearing *hearing,
                          const struct pg_testimony *testimony, double seconds)
{
    testimony->author->believed |= testimony->author->presence.trusted;
    if (hearing->stage == PG_WITNESSING) {
        compare_suspect(court, hearing, testimony->exhibit);
        return;
    }
    if (hearing->stage == PG_REPEATING) {
        pg_compare_exhibits(court, hearing->answer.exhibit, testimony->exhibit, hearing->rows,
                            hearing, NULL);
        return;
    }
    hearing->answer = (struct pg_answer){testimony->exhibit, testimony->kind};
    if (hearing->purpose == PG_FOR_ANSWER) {
        take_answer(court, hearing);
    } else if (hearing->purpose == PG_FOR_GAUGE) {
        pg_decree(court,
                  (struct pg_ruling){.kind = PG_RULING_GAUGE, .exhibits = {testimony->exhibit}});
        adjourn(court, hearing);
    } else {
        court->verdict->recomputed += pg_units_in(court, hearing->rows);
        pg_samples_time(court, hearing, seconds);
        compare_suspect(court, hearing, testimony->exhibit);
    }
}

void pg_hearing_lapsed(struct pg_court *court, struct pg_hearing *hearing)
{
    if (is_moot(hearing) || hearing->purpose == PG_FOR_ANSWER) {
        adjourn(court, hearing);
    } else if (hearing->stage == PG_WITNESSING) {
        hearing->timeouts++;
        seek_witness(court, hearing);
    } else if (hearing->stage == PG_REPEATING || (hearing->differed && !court->referee)) {
        repeat(court, hearing);
    } else if (court->referee) {
        recompute(court, hearing);
    } else {
        court->sample.spoilt = true;
        if (hearing->purpose == PG_FOR_DISPUTE)
            hearing->of->disputed = false;
        adjourn(court, hearing);
    }
}
