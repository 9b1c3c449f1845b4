#include "base/log.h"
#include "node/host/devices.h"
#include "node/host/owner/charge.h"
#include "node/host/owner/hours.h"
#include "node/host/store.h"
#include "node/host/transport.h"
#include "node/host/workers.h"

#define PAUSED_KEY "paused"

#define FIRST_LOOK_LIMIT (3 * PG_SECOND)
#define STORE_INTERVAL (60 * PG_SECOND)

/* After this long a pause is no blip, and a warm worker is not worth the device's memory. */
#define LASTING_PAUSE (5 * PG_SECOND)

/* The wall clock may be set, and the loop's does not run while the machine sleeps. */
#define CLOCK_INTERVAL (30 * PG_SECOND)

static void keep_hours(struct pg_steward *steward, pg_time now)
{
    const struct pg_hours hours = steward->policy.hours;
    if (!pg_steward_due(steward, steward->hours_at, now))
        return;
    time_t lasts = 0;
    const bool all_day = hours.from == hours.until;
    const bool holds = all_day || pg_hours_hold(hours, time(NULL), &lasts);
    const pg_time left = all_day ? PG_NEVER : lasts * PG_SECOND;
    steward->situation.is_out_of_hours = !holds;
    steward->hours_at = all_day ? PG_NEVER : now + PG_MIN(left, CLOCK_INTERVAL);
    pg_steward_due(steward, steward->hours_at, now);
    pg_host_step(steward->host,
                 &(struct pg_event){.kind = PG_EVENT_OFFER, .duration = holds ? left : 0});
}

static void tell_core(struct pg_host *host)
{
    pg_host_step(host,
                 &(struct pg_event){.kind = PG_EVENT_CONFIGURE, .config = &host->config.node});
}

/* Returns the devices that are withheld. */
static uint32_t restrain(struct pg_steward *steward, pg_time now)
{
    const struct pg_node_config *node = &steward->host->config.node;
    const bool has_looked = steward->desktop.seen_at && steward->hardware.seen_at;
    uint32_t paused = 0;
    for (size_t i = 0; i < node->device_count; i++) {
        struct pg_restraint *restraint = &steward->restraints[i];
        if (!(node->donated >> i & 1))
            continue;
        pg_restraint_update(restraint, &steward->policy, &steward->situation, i, now);
        paused |= (uint32_t)(restraint->cause != PG_CAUSE_NONE) << i;
        if (restraint->cause == restraint->logged || restraint->cause == PG_CAUSE_UNSEEN ||
            !has_looked)
            continue;
        restraint->logged = restraint->cause;
        pg_log("%s %s%s%s", restraint->cause ? "pausing" : "resuming", node->devices[i].name,
               restraint->cause ? ": " : "", restraint->reason);
    }
    return paused;
}

/* Another program may want the memory at once. */
static void vacate(struct pg_steward *steward, pg_time now)
{
    const struct pg_node_config *node = &steward->host->config.node;
    uint32_t devices = ~node->donated;
    for (size_t i = 0; i < node->device_count; i++) {
        const struct pg_restraint *restraint = &steward->restraints[i];
        if (restraint->cause == PG_CAUSE_RIVAL ||
            (restraint->cause && pg_steward_due(steward, restraint->since + LASTING_PAUSE, now)))
            devices |= 1U << i;
    }
    pg_workers_vacate(steward->host, devices);
}

static void on_timer(uv_timer_t *timer)
{
    pg_steward_advance(timer->data);
}

void pg_steward_advance(struct pg_steward *steward)
{
    if (steward->closed)
        return;
    struct pg_host *host = steward->host;
    const pg_time now = pg_host_now();
    const struct pg_donor_status donor = pg_node_donor_status(host->core);
    steward->has_guests = donor.guest_seats > 0;
    steward->is_busy = donor.busy;
    steward->deadline = PG_NEVER;

    keep_hours(steward, now);
    pg_probe_advance(steward, now);
    pg_watch_check_silence(steward, now);
    const uint32_t paused = restrain(steward, now);
    if (paused != host->config.node.paused) {
        host->config.node.paused = paused;
        tell_core(host);
    }
    pg_watch_advance(steward, now);
    vacate(steward, now);
    if (now >= steward->store_at) {
        steward->store_at = now + STORE_INTERVAL;
        pg_steward_store_balance(steward);
    }
    pg_timer_set(&steward->timer, on_timer, steward->deadline);
    pg_steward_stir(steward);
}

void pg_steward_stir(struct pg_steward *steward)
{
    const struct pg_donor_status donor = pg_node_donor_status(steward->host->core);
    if (!steward->closed &&
        (donor.busy != steward->is_busy || (donor.guest_seats > 0) != steward->has_guests))
        pg_timer_set(&steward->timer, on_timer, 0);
}

/* Until its new devices have been judged, none of them is on offer. */
void pg_steward_configure(struct pg_steward *steward)
{
    const struct pg_owner_policy *policy = &steward->policy;
    struct pg_host_config *config = &steward->host->config;
    const uint32_t before = config->node.donated;
    pg_donation_apply(&steward->donation, config);
    config->node.donated = policy->donate ? config->node.donated : 0;
    config->node.paused |= config->node.donated & ~before;
    config->node.allowed = policy->allowed;
    config->node.allowed_count = policy->allowed_count;
    config->node.max_memory = policy->max_memory;
    config->node.max_disk = policy->max_disk;
    config->node.hours = pg_hours_in_utc(policy->hours, time(NULL));
    config->launch_limit = policy->launch_limit;
    config->share = policy->share;
    tell_core(steward->host);
}

/* Those that it relays for must leave room for its own results. */
void pg_steward_limit_traffic(const struct pg_steward *steward)
{
    const uint64_t upload = steward->policy.max_upload, relay = steward->policy.max_relay;
    pg_transport_limit_upload(steward->host->transport, upload);
    pg_transport_limit_relay(steward->host->transport, upload ? PG_MIN(relay, upload / 2) : relay);
}

static bool was_paused(struct pg_store *store)
{
    char *value = NULL;
    struct pg_error error;
    const bool paused =
        pg_store_get_setting(store, PAUSED_KEY, &value, &error) && value && strcmp(value, "1") == 0;
    free(value);
    return paused;
}

static bool has_settled(const struct pg_steward *steward)
{
    for (size_t i = 0; i < PG_DEVICES_MAX; i++)
        if (steward->restraints[i].cause == PG_CAUSE_UNSEEN)
            return false;
    return steward->desktop.seen_at && steward->hardware.seen_at;
}

struct pg_steward *pg_steward_open(struct pg_host *host, const struct pg_owner_policy *policy,
                                   const struct pg_donation *donation)
{
    struct pg_steward *steward = pg_alloc(1, sizeof *steward);
    steward->host = host;
    steward->policy = *policy;
    steward->donation = *donation;
    steward->situation.is_paused = was_paused(host->store);
    uv_timer_init(&host->loop, &steward->timer);
    steward->timer.data = steward;
    pg_balance_recall(steward);
    pg_watch_open(steward);
    pg_probe_open(steward);
    pg_steward_configure(steward);
    pg_steward_advance(steward);

    const pg_time until = pg_host_now() + FIRST_LOOK_LIMIT;
    while (policy->donate && !has_settled(steward) && pg_host_now() < until)
        uv_run(&host->loop, UV_RUN_ONCE);
    return steward;
}

void pg_steward_refuse_reload(struct pg_steward *steward, const char *reason)
{
    free(steward->config_error);
    steward->config_error = pg_strdup(reason);
    steward->probe_at = steward->probe_wait = 0;
    pg_steward_advance(steward);
}

bool pg_steward_reload(struct pg_steward *steward, const struct pg_owner_policy *policy,
                       struct pg_error *error)
{
    const struct pg_inventory *found = &steward->donation.found;
    for (size_t i = 0; i < policy->device_count && !steward->donation.is_doubtful; i++)
        if (pg_devices_select(found->devices, found->count, policy->devices[i], error) < 0)
            return false;
    free(steward->config_error);
    steward->config_error = NULL;
    steward->policy = *policy;
    steward->hours_at = steward->probe_at = steward->probe_wait = 0;
    pg_watch_hurry(steward);
    pg_steward_configure(steward);
    pg_steward_limit_traffic(steward);
    pg_steward_advance(steward);
    return true;
}

void pg_steward_refresh(struct pg_steward *steward)
{
    pg_watch_hurry(steward);
    pg_steward_advance(steward);
}

void pg_steward_pause(struct pg_steward *steward, bool paused)
{
    steward->situation.is_paused = paused;
    pg_steward_advance(steward);
    pg_store_put_setting(steward->host->store, PAUSED_KEY, paused ? "1" : "0");
}

void pg_steward_close(struct pg_steward *steward)
{
    steward->closed = true;
    pg_lookout_close(steward->desktop.lookout);
    pg_lookout_close(steward->hardware.lookout);
    pg_lookout_close(steward->probe.lookout);
    uv_close((uv_handle_t *)&steward->timer, NULL);
}

void pg_steward_free(struct pg_steward *steward)
{
    free(steward->config_error);
    free(steward->next_donation);
    free(steward);
}
