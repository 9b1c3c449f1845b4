/* When the desktop and the hardware are looked at, and what their silence means. */
#include <math.h>

#include "node/host/owner/charge.h"
#include "node/host/workers.h"

/* While others' work is on the devices, a key or a click must stop it at once. */
#define DESKTOP_ALERT (20 * PG_MS)
#define DESKTOP_WORKING (500 * PG_MS)
#define DESKTOP_RESTING (2 * PG_SECOND)
#define DESKTOP_PATIENCE PG_SECOND

#define HARDWARE_WORKING PG_SECOND
#define HARDWARE_RESTING (2 * PG_SECOND)
#define HARDWARE_PATIENCE (10 * PG_SECOND)

struct desktop_look {
    struct pg_steward *steward; /* only for the loop */
    struct pg_desktop *desktop;
    struct pg_desktop_question question;
    struct pg_desktop_reading reading;
};

struct hardware_look {
    struct pg_steward *steward; /* likewise */
    struct pg_hardware *hardware;
    struct pg_hardware_question question;
    struct pg_hardware_reading reading;
};

static void look_at_desktop(void *state)
{
    struct desktop_look *look = state;
    look->reading = pg_desktop_look(look->desktop, &look->question);
}

static void report_desktop(void *state)
{
    const struct desktop_look *look = state;
    struct pg_steward *steward = look->steward;
    steward->situation.desktop = look->reading;
    steward->desktop.seen_at = pg_host_now();
    pg_steward_advance(steward);
}

static void release_desktop(void *state)
{
    pg_desktop_free(((struct desktop_look *)state)->desktop);
    free(state);
}

static void look_at_hardware(void *state)
{
    struct hardware_look *look = state;
    pg_hardware_look(look->hardware, &look->question, &look->reading);
}

static void report_hardware(void *state)
{
    const struct hardware_look *look = state;
    struct pg_steward *steward = look->steward;
    steward->situation.hardware = look->reading;
    steward->hardware.seen_at = pg_host_now();
    pg_steward_advance(steward);
}

static void release_hardware(void *state)
{
    pg_hardware_free(((struct hardware_look *)state)->hardware);
    free(state);
}

static void forget_temperatures(struct pg_steward *steward)
{
    for (size_t i = 0; i < PG_DEVICES_MAX; i++)
        steward->situation.hardware.devices[i].celsius = NAN;
}

void pg_watch_open(struct pg_steward *steward)
{
    uv_loop_t *loop = &steward->host->loop;
    struct desktop_look *desktop = steward->desktop.state = pg_alloc(1, sizeof *desktop);
    struct hardware_look *hardware = steward->hardware.state = pg_alloc(1, sizeof *hardware);
    desktop->steward = hardware->steward = steward;
    desktop->desktop = pg_desktop_new();
    hardware->hardware = pg_hardware_new();
    steward->desktop.lookout = pg_lookout_new(
        loop, (struct pg_lookout_task){desktop, look_at_desktop, report_desktop, release_desktop});
    steward->hardware.lookout =
        pg_lookout_new(loop, (struct pg_lookout_task){hardware, look_at_hardware, report_hardware,
                                                      release_hardware});
    forget_temperatures(steward);
}

static bool is_overdue(struct pg_steward *steward, const struct pg_post *post, pg_time patience,
                       pg_time now)
{
    const pg_time since = pg_lookout_out_since(post->lookout);
    return since != PG_NEVER && pg_steward_due(steward, since + patience, now);
}

static bool is_wanted(struct pg_steward *steward, struct pg_post *post, pg_time interval,
                      pg_time now)
{
    const bool wanted = pg_lookout_out_since(post->lookout) == PG_NEVER &&
                        (!post->is_calm || pg_steward_due(steward, post->seen_at + interval, now));
    post->is_calm |= wanted;
    return wanted;
}

static void watch_desktop(struct pg_steward *steward, pg_time now)
{
    const struct pg_desktop_reading *reading = &steward->situation.desktop;
    struct desktop_look *look = steward->desktop.state;
    const bool waits = pg_waits_for_idleness(&steward->policy, reading);
    const pg_time working = waits ? DESKTOP_ALERT : DESKTOP_WORKING;
    if (is_wanted(steward, &steward->desktop, steward->has_guests ? working : DESKTOP_RESTING,
                  now)) {
        look->question = (struct pg_desktop_question){steward->policy.donate &&
                                                          steward->policy.when != PG_WHEN_ALWAYS,
                                                      steward->has_guests, now};
        pg_lookout_send(steward->desktop.lookout, now);
    }
}

/* A driver may go on naming a worker for a moment after it has ended. */
static void list_workers(struct pg_steward *steward, unsigned device, struct pg_users *workers)
{
    struct pg_users *last = &steward->last_workers[device];
    *workers = *last;
    last->count = pg_workers_pids(steward->host, device, last->pids, PG_USERS_MAX);
    for (size_t i = 0; i < last->count; i++)
        pg_users_add(workers, last->pids[i]);
}

/* Those that are withheld whatever their own state. */
static uint32_t gpus_to_leave_alone(const struct pg_steward *steward)
{
    const struct pg_node_config *node = &steward->host->config.node;
    uint32_t gpus = 0;
    for (size_t i = 0; i < node->device_count; i++) {
        const enum pg_cause cause = steward->restraints[i].cause;
        gpus |= (uint32_t)(node->devices[i].is_gpu && cause && cause < PG_CAUSE_UNSEEN) << i;
    }
    return gpus;
}

static void watch_hardware(struct pg_steward *steward, pg_time now)
{
    const struct pg_node_config *node = &steward->host->config.node;
    const pg_time interval = steward->has_guests ? HARDWARE_WORKING : HARDWARE_RESTING;
    const uint32_t unseen = gpus_to_leave_alone(steward);
    if (steward->situation.hardware.unseen & ~unseen &&
        pg_lookout_out_since(steward->hardware.lookout) == PG_NEVER)
        steward->hardware.is_calm = false;
    if (is_wanted(steward, &steward->hardware, interval, now)) {
        struct pg_hardware_question *question =
            &((struct hardware_look *)steward->hardware.state)->question;
        *question = (struct pg_hardware_question){
            .donated = node->donated & ~unseen,
            .unseen = unseen,
            .wants_battery = node->donated && !steward->policy.on_battery,
            .wants_temperature = steward->policy.max_temperature > 0,
            .wants_rivals = !steward->policy.beside_others,
            .has_guests = steward->has_guests,
            .now = now};
        memcpy(question->devices, node->devices, sizeof question->devices);
        for (unsigned i = 0; i < node->device_count; i++)
            list_workers(steward, i, &question->workers[i]);
        pg_lookout_send(steward->hardware.lookout, now);
    }
}

void pg_watch_check_silence(struct pg_steward *steward, pg_time now)
{
    struct pg_desktop_reading *reading = &steward->situation.desktop;
    if (is_overdue(steward, &steward->desktop, DESKTOP_PATIENCE, now)) {
        reading->exists |= !steward->desktop.seen_at;
        reading->source = NULL;
    }
    if (is_overdue(steward, &steward->hardware, HARDWARE_PATIENCE, now))
        forget_temperatures(steward);
}

void pg_watch_hurry(struct pg_steward *steward)
{
    steward->desktop.is_calm = steward->hardware.is_calm = false;
}

void pg_watch_advance(struct pg_steward *steward, pg_time now)
{
    watch_desktop(steward, now);
    watch_hardware(steward, now);
    pg_watch_check_silence(steward, now); /* for the deadlines of those just sent */
}
