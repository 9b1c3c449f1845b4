/* Looking for devices again: when the drivers have changed, and while one of them fails. */
#include "base/log.h"
#include "node/host/owner/charge.h"
#include "node/host/workers.h"

#define DRIVERS_INTERVAL (4 * PG_SECOND)
#define FIRST_RETRY (30 * PG_SECOND)
#define LAST_RETRY (3600 * PG_SECOND)

struct probe {
    struct pg_steward *steward; /* only for the loop */
    char *home;
    struct pg_donation_request request;
    struct pg_donation before, found;
};

static void look(void *state)
{
    struct probe *probe = state;
    struct pg_error error;
    pg_donation_find(&probe->request, &probe->before, &probe->found, &error);
}

static void plan_retry(struct pg_steward *steward, const struct pg_donation *found)
{
    steward->probe_wait = PG_MIN(PG_MAX(2 * steward->probe_wait, FIRST_RETRY), LAST_RETRY);
    if (found->is_doubtful)
        steward->probe_at = PG_MIN(steward->probe_at, pg_host_now() + steward->probe_wait);
    else
        steward->probe_wait = 0;
}

static void report(void *state)
{
    const struct probe *probe = state;
    struct pg_steward *steward = probe->steward;
    free(steward->next_donation);
    steward->next_donation = pg_memdup(&probe->found, sizeof probe->found);
    plan_retry(steward, &probe->found);
    pg_steward_advance(steward);
}

static void release(void *state)
{
    free(((struct probe *)state)->home);
    free(state);
}

/* `before` may be NULL. */
static void log_news(const struct pg_donation *donation, const struct pg_donation *before)
{
    const char *trouble = donation->found.trouble;
    if (trouble[0] && (!before || strcmp(trouble, before->found.trouble) != 0))
        pg_log("warning: %s; it will be asked again", trouble);
    if (donation->found.no_cuda[0] && !before)
        pg_log("CUDA kernels cannot run here: %s", donation->found.no_cuda);
    for (size_t i = 0; i < donation->found.count; i++) {
        const int was = before ? pg_inventory_find(&before->found, &donation->found, i) : -1;
        if (donation->donated >> i & 1 && !(was >= 0 && before->donated >> was & 1))
            pg_log("donating %s", donation->found.devices[i].name);
    }
    if (donation->not_donating[0] &&
        (!before || strcmp(donation->not_donating, before->not_donating) != 0))
        pg_log("not donating: %s", donation->not_donating);
}

void pg_probe_open(struct pg_steward *steward)
{
    struct probe *probe = steward->probe.state = pg_alloc(1, sizeof *probe);
    probe->steward = steward;
    probe->home = pg_strdup(steward->host->config.home);
    steward->probe.lookout = pg_lookout_new(&steward->host->loop,
                                            (struct pg_lookout_task){probe, look, report, release});
    steward->probe_at = PG_NEVER;
    plan_retry(steward, &steward->donation);
    log_news(&steward->donation, NULL);
}

/* Seats and workers know a device by its index, so none may be left when that changes. */
static void take_news(struct pg_steward *steward)
{
    struct pg_donation *next = steward->next_donation;
    const bool extends = pg_donation_extends(next, &steward->donation);
    steward->situation.has_new_devices = !extends && steward->is_busy;
    if (steward->situation.has_new_devices)
        return;
    if (!extends) {
        pg_workers_stop(steward->host);
        memset(steward->restraints, 0, sizeof steward->restraints);
    }
    log_news(next, &steward->donation);
    steward->donation = *next;
    steward->next_donation = NULL;
    pg_watch_hurry(steward);
    free(next);
    pg_steward_configure(steward);
}

static bool have_drivers_changed(struct pg_steward *steward, const struct pg_donation *latest,
                                 pg_time now)
{
    if (!pg_steward_due(steward, steward->drivers_at, now))
        return false;
    pg_steward_due(steward, steward->drivers_at = now + DRIVERS_INTERVAL, now);
    const struct pg_id fingerprint = pg_drivers_fingerprint();
    return !pg_id_equal(&fingerprint, &latest->fingerprint);
}

void pg_probe_advance(struct pg_steward *steward, pg_time now)
{
    if (steward->next_donation)
        take_news(steward);
    const struct pg_donation *latest =
        steward->next_donation ? steward->next_donation : &steward->donation;
    if (pg_lookout_out_since(steward->probe.lookout) != PG_NEVER ||
        !(pg_steward_due(steward, steward->probe_at, now) ||
          have_drivers_changed(steward, latest, now)))
        return;
    struct probe *probe = steward->probe.state;
    probe->request = (struct pg_donation_request){probe->home, steward->host->config.no_sandbox,
                                                  true, steward->policy};
    probe->before = *latest;
    steward->probe_at = PG_NEVER;
    pg_lookout_send(steward->probe.lookout, now);
}
