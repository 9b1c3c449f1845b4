/* Whose turn it is on a device: the owner's, and then that of the submitter who has had least.
 * It is fair in time, not in tasks, and more jobs get a submitter no more of it. */
#include "node/core/donor/place.h"

/* A task takes a fraction of this. One that runs longer gives way if the owner is waiting. */
#define OWNERS_PATIENCE (3 * PG_SECOND)

/* Between two tasks a seat may be empty for a moment. If its turn were lost then, whoever sends
 * the longest tasks would get the most. */
#define OWNERS_HOLD (100 * PG_MS)
#define LONGEST_HOLD (250 * PG_MS)
enum { HOLD_DIVISOR = 4 };

/* For so long an empty seat still counts among those that share the device. */
#define LINGER PG_SECOND

static bool is_owners(const struct pg_node *node, const struct pg_place *place)
{
    return place->submitter == &node->self;
}

static bool can_start(const struct pg_place *place)
{
    return place->supplied && (!place->built || place->chores.count);
}

static bool finished_within(struct pg_node *node, const struct pg_place *place, pg_time time)
{
    return place->finished_at && !pg_due(node, place->finished_at + time);
}

/* Time spent idle earns no credit. */
void pg_turns_wake(const struct pg_node *node, struct pg_place *place)
{
    if (!place->finished_at || node->now > place->finished_at + place->hold)
        place->served = PG_MAX(place->served, node->donor->stations[place->device].clock);
}

void pg_turns_charge(const struct pg_node *node, struct pg_place *place)
{
    const pg_time took = node->now - node->donor->stations[place->device].since;
    place->served += took * PG_MAX(place->siblings, 1);
    if (!place->built)
        return;
    place->finished_at = node->now;
    place->hold = PG_MIN(took / HOLD_DIVISOR, LONGEST_HOLD);
}

static void say(struct pg_node *node, struct pg_place *place, unsigned sharers, bool yielding)
{
    if (place->said.sharers == sharers && place->said.yielding == yielding)
        return;
    place->said.sharers = sharers;
    place->said.yielding = yielding;

    PgMsgStatus status = PG_MSG_STATUS__INIT;
    status.seat = place->number;
    status.sharers = sharers;
    status.yielding = yielding;
    status.memory = is_owners(node, place) ? UINT64_MAX : node->config.max_memory;
    pg_send(node, place->submitter, PG_MESSAGE(STATUS, status, &status));
}

static bool is_active(struct pg_node *node, const struct pg_place *place)
{
    return place->chores.count ||
           (node->donor->places.count > 1 && finished_within(node, place, LINGER));
}

/* Each seat is told what it would get if it were active too. */
static void count_sharers(struct pg_node *node, unsigned device)
{
    const unsigned *owners = &node->self.dealings.active_seats;
    unsigned guests = 0;
    node->self.dealings.active_seats = 0;
    PG_EACH (place, node->donor->places)
        (*place)->submitter->dealings.active_seats = 0;
    PG_EACH (place, node->donor->places)
        if ((*place)->device == device && is_active(node, *place))
            guests += (*place)->submitter->dealings.active_seats++ == 0 && !is_owners(node, *place);

    PG_EACH (each, node->donor->places) {
        struct pg_place *place = *each;
        if (place->device != device)
            continue;
        const unsigned active = place->submitter->dealings.active_seats;
        place->siblings = active + !is_active(node, place);
        if (is_owners(node, place))
            say(node, place, place->siblings, false);
        else
            say(node, place, place->siblings * (guests + !active), *owners > 0);
    }
}

static bool comes_before(const struct pg_node *node, const struct pg_place *a,
                         const struct pg_place *b)
{
    return is_owners(node, a) != is_owners(node, b) ? is_owners(node, a) : a->served < b->served;
}

static struct pg_place *first_in_line(const struct pg_node *node, unsigned device)
{
    struct pg_place *first = NULL;
    PG_EACH (place, node->donor->places)
        if ((*place)->device == device && can_start(*place) &&
            (!first || comes_before(node, *place, first)))
            first = *place;
    return first;
}

static bool is_held_for_another(struct pg_node *node, const struct pg_place *next)
{
    PG_EACH (each, node->donor->places) {
        const struct pg_place *place = *each;
        if (place->device == next->device && place->submitter != next->submitter &&
            comes_before(node, place, next) &&
            finished_within(node, place, is_owners(node, place) ? OWNERS_HOLD : place->hold))
            return true;
    }
    return false;
}

static void start(struct pg_node *node, struct pg_place *place)
{
    struct pg_action action = {.kind = PG_ACTION_PREPARE,
                               .device = place->device,
                               .id = place->program,
                               .peer = place->submitter->contact.id};
    if (place->built) {
        action.kind = PG_ACTION_RUN;
        action.launch = pg_resize(NULL, 1, sizeof *action.launch);
        pg_place_launch(place, action.launch);
        action.task = pg_task_copy(&place->chores.items[0].task);
        action.payload = place->chores.items[0].input;
    }
    struct pg_station *station = &node->donor->stations[place->device];
    *station = (struct pg_station){true, place, node->now, PG_MAX(station->clock, place->served)};
    pg_act(node, action);
}

void pg_turns_advance(struct pg_node *node, unsigned device)
{
    const struct pg_station *station = &node->donor->stations[device];
    struct pg_place *next = first_in_line(node, device), *running = station->place;
    count_sharers(node, device);
    if (next && !station->working && !is_held_for_another(node, next))
        start(node, next);
    else if (next && is_owners(node, next) && running && !is_owners(node, running) &&
             running->built && pg_due(node, station->since + OWNERS_PATIENCE))
        pg_place_fail(node, running, PG_FAULT_BUSY, "its owner needs the device");
}
