/* Lookups and pings, judged by what the emulator knows to be true. */
#include "dht/distance.h"
#include "sim/world.h"

struct pg_sim_question {
    struct pg_id target;
    struct pg_sim_answer answer;
};

static const struct pg_sim_answer *ask(struct pg_sim_host *host, struct pg_event event)
{
    struct pg_sim_question *question = pg_alloc(1, sizeof *question);
    question->target = event.id;
    PG_PUSH(host->sim->questions, question);
    event.number = host->sim->questions.count;
    pg_sim_step(host, &event);
    return &question->answer;
}

const struct pg_sim_answer *pg_sim_find(struct pg_sim_host *host, const struct pg_id *target)
{
    return ask(host, (struct pg_event){.kind = PG_EVENT_FIND, .id = *target});
}

const struct pg_sim_answer *pg_sim_ping(struct pg_sim_host *host, const struct pg_sim_host *peer,
                                        uint64_t bytes)
{
    return ask(host,
               (struct pg_event){.kind = PG_EVENT_PING, .peer = *pg_sim_id(peer), .size = bytes});
}

/* Members beyond a partition count too: a lookup that cannot reach them is wrong. */
static bool is_closest(const struct pg_sim *sim, const struct pg_id *target,
                       const struct pg_id *found)
{
    const struct pg_id *closest = NULL;
    PG_EACH (host, sim->running)
        if (pg_sim_is_public_member(*host) &&
            (!closest || pg_is_closer(target, pg_sim_id(*host), closest)))
            closest = pg_sim_id(*host);
    return closest && pg_id_equal(closest, found);
}

void pg_sim_answered(struct pg_sim_host *host, struct pg_action *action)
{
    struct pg_sim_question *question = host->sim->questions.items[action->number - 1];
    question->answer = (struct pg_sim_answer){
        .given = true,
        .good = !action->text && (action->kind == PG_ACTION_PINGED ||
                                  is_closest(host->sim, &question->target, &action->peer)),
        .rounds = action->rounds,
        .route = action->route,
        .round_trip = action->round_trip,
        .transfer = action->transfer};
}
