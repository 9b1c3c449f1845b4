/* What `status` says of donating, and the totals of what has been given and received. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "node/host/json.h"
#include "node/host/owner/charge.h"
#include "node/host/store.h"
#include "node/host/workers.h"

#define BALANCE_KEY "balance"

void pg_balance_recall(struct pg_steward *steward)
{
    char *text = NULL;
    struct pg_error error;
    if (!pg_store_get_setting(steward->host->store, BALANCE_KEY, &text, &error) || !text)
        return;
    char *at = text;
    steward->earlier.rows_given = strtoull(at, &at, 10);
    steward->earlier.rows_received = strtoull(at, &at, 10);
    steward->earlier.time_given = strtoll(at, &at, 10);
    steward->earlier.time_received = strtoll(at, &at, 10);
    free(text);
}

static struct pg_balance total(const struct pg_steward *steward)
{
    const struct pg_balance now = pg_node_balance(steward->host->core), *old = &steward->earlier;
    return (struct pg_balance){
        old->rows_given + now.rows_given, old->rows_received + now.rows_received,
        old->time_given + now.time_given, old->time_received + now.time_received};
}

void pg_steward_store_balance(struct pg_steward *steward)
{
    const struct pg_balance now = pg_node_balance(steward->host->core), all = total(steward);
    if (memcmp(&now, &steward->stored, sizeof now) == 0)
        return;
    char *text = pg_format("%" PRIu64 " %" PRIu64 " %" PRId64 " %" PRId64, all.rows_given,
                           all.rows_received, all.time_given, all.time_received);
    pg_store_put_setting(steward->host->store, BALANCE_KEY, text);
    steward->stored = now;
    free(text);
}

static json_t *describe_work(uint64_t rows, pg_time time)
{
    return json_pack("{sI sf}", "rows", (json_int_t)rows, "seconds",
                     round(pg_seconds(time) * 1000) / 1000);
}

static json_t *text_or_null(const char *text)
{
    return pg_json_text(text && text[0] ? text : NULL);
}

static json_t *describe_devices(const struct pg_steward *steward)
{
    const struct pg_node_config *node = &steward->host->config.node;
    json_t *devices = json_array();
    for (unsigned i = 0; i < node->device_count; i++) {
        if (!(node->donated >> i & 1))
            continue;
        const double celsius = steward->situation.hardware.devices[i].celsius;
        json_t *device = pg_json_device(&node->devices[i], i);
        json_object_set_new(device, "paused", text_or_null(steward->restraints[i].reason));
        json_object_set_new(device, "temperature",
                            isfinite(celsius) ? json_real(celsius) : json_null());
        json_array_append_new(devices, device);
    }
    return devices;
}

static json_t *describe_withheld(const struct pg_donation *donation)
{
    json_t *withheld = json_array();
    for (size_t i = 0; i < donation->found.count; i++)
        if (donation->withheld[i][0])
            json_array_append_new(withheld,
                                  json_pack("{si so so}", "index", (int)i, "name",
                                            pg_json_text(donation->found.devices[i].name), "reason",
                                            pg_json_text(donation->withheld[i])));
    return withheld;
}

static json_t *describe_policy(const struct pg_steward *steward)
{
    const struct pg_owner_policy *policy = &steward->policy;
    const struct pg_hours hours = policy->hours;
    json_t *allowed = json_array();
    for (size_t i = 0; i < policy->allowed_count; i++)
        json_array_append_new(allowed,
                              json_pack("{so si}", "peer", pg_json_text(policy->allowed[i].peer),
                                        "weight", (int)policy->allowed[i].weight));
    return json_pack(
        "{ss sf si so so sb sb sI sI so so}", "when",
        pg_waits_for_idleness(policy, &steward->situation.desktop) ? "idle" : "always",
        "idle_after", pg_seconds(policy->idle_after), "share", (int)policy->share, "hours",
        hours.from == hours.until
            ? json_null()
            : json_sprintf("%02d:%02d-%02d:%02d", hours.from / 60, hours.from % 60,
                           hours.until / 60, hours.until % 60),
        "max_temperature",
        policy->max_temperature ? json_integer(policy->max_temperature) : json_null(), "on_battery",
        policy->on_battery, "beside_others", policy->beside_others, "max_memory",
        (json_int_t)policy->max_memory, "max_disk", (json_int_t)policy->max_disk, "max_upload",
        policy->max_upload ? json_integer((json_int_t)policy->max_upload) : json_null(), "allow",
        allowed);
}

/* Why others get nothing from it; NULL if they may have a device. */
static const char *why_withheld(const struct pg_steward *steward)
{
    const struct pg_node_config *node = &steward->host->config.node;
    if (!steward->policy.donate)
        return PG_NO_DONATE;
    if (!node->donated)
        return strcmp(steward->donation.not_donating, PG_NO_DONATE) == 0
                   ? "its devices are being tested"
                   : steward->donation.not_donating;
    return node->donated & ~node->paused ? NULL
                                         : steward->restraints[__builtin_ctz(node->donated)].reason;
}

static json_t *describe_state(const struct pg_steward *steward)
{
    const struct pg_donor_status donor = pg_node_donor_status(steward->host->core);
    const char *withheld = why_withheld(steward);
    const char *state = steward->host->config.node.donated ? "paused" : "not-donating";
    const char *idle = steward->policy.allowed_count ? "no job of those in its --allow needs it"
                                                     : "no job needs it";
    if (withheld && donor.seats > donor.guest_seats)
        return json_pack(
            "{ss so}", "state", "busy", "reason",
            json_sprintf("it is working on its owner's job, and on no other: %s", withheld));
    if (!withheld)
        state = donor.busy ? "busy" : "idle";
    return json_pack("{ss so}", "state", state, "reason",
                     pg_json_text(withheld     ? withheld
                                  : donor.busy ? "it is working on a job"
                                               : idle));
}

json_t *pg_steward_status(const struct pg_steward *steward)
{
    const struct pg_balance now = pg_node_balance(steward->host->core), all = total(steward);
    json_t *status = describe_state(steward);
    json_object_update_new(
        status,
        json_pack(
            "{sb so so sI sI sI so so so so so so}", "paused", steward->situation.is_paused,
            "devices", describe_devices(steward), "withheld", describe_withheld(&steward->donation),
            "workers", (json_int_t)pg_workers_count(steward->host), "rows_given",
            (json_int_t)now.rows_given, "rows_received", (json_int_t)now.rows_received, "given",
            describe_work(all.rows_given, all.time_given), "received",
            describe_work(all.rows_received, all.time_received), "policy", describe_policy(steward),
            "idleness_from", text_or_null(steward->situation.desktop.source), "driver_error",
            text_or_null(steward->donation.found.trouble), "config_error",
            text_or_null(steward->config_error)));
    return status;
}
