/* node/host/owner/charge.h: the inside of a steward. Private to this folder.
 *
 * steward.c decides and tells the core, watch.c keeps the readings fresh, probe.c looks for devices
 * again, and status.c reports. The other files each know one thing about the machine. */
#ifndef PG_NODE_HOST_OWNER_CHARGE_H
#define PG_NODE_HOST_OWNER_CHARGE_H

#include "node/host/owner/lookout.h"
#include "node/host/owner/restraint.h"
#include "node/host/owner/steward.h"

/* A lookout, and what it has been given to look at. */
struct pg_post {
    struct pg_lookout *lookout;
    void *state;
    pg_time seen_at; /* its last report, or 0 */
    bool is_calm;    /* it may wait for its turn */
};

struct pg_steward {
    struct pg_host *host;
    struct pg_owner_policy policy;
    char *config_error; /* why the last reload changed nothing; or NULL */
    uv_timer_t timer;
    pg_time deadline;
    bool closed;
    bool has_guests, is_busy; /* when it last advanced */

    struct pg_situation situation;
    struct pg_restraint restraints[PG_DEVICES_MAX];
    pg_time hours_at; /* when to look at the clock again */

    struct pg_post desktop, hardware;
    struct pg_users last_workers[PG_DEVICES_MAX];

    struct pg_donation donation;
    struct pg_donation *next_donation; /* that waits for the devices to be free; or NULL */
    struct pg_post probe;
    pg_time probe_at, probe_wait, drivers_at;

    struct pg_balance earlier, stored; /* from before this start; of this start, as last stored */
    pg_time store_at;
};

/* Whether `time` has come. If not, the steward advances again by then. */
static inline bool pg_steward_due(struct pg_steward *steward, pg_time time, pg_time now)
{
    if (time > now)
        steward->deadline = PG_MIN(steward->deadline, time);
    return time <= now;
}

/* steward.c */

/* Do whatever is due, and tell the core of any change. */
void pg_steward_advance(struct pg_steward *steward);

/* Tell it the devices and the policy. */
void pg_steward_configure(struct pg_steward *steward);

/* watch.c */

void pg_watch_open(struct pg_steward *steward);
void pg_watch_hurry(struct pg_steward *steward); /* look again as soon as may be */
void pg_watch_check_silence(struct pg_steward *steward, pg_time now);
void pg_watch_advance(struct pg_steward *steward, pg_time now);

/* probe.c */

void pg_probe_open(struct pg_steward *steward);
void pg_probe_advance(struct pg_steward *steward, pg_time now);

/* status.c */

void pg_balance_recall(struct pg_steward *steward);

#endif
