/* node/host/owner/restraint.h: from the owner's policy and the state of the machine, whether others
 * may use a device now, and if not then why. No I/O. */
#ifndef PG_NODE_HOST_OWNER_RESTRAINT_H
#define PG_NODE_HOST_OWNER_RESTRAINT_H

#include "node/host/owner/desktop.h"
#include "node/host/owner/hardware.h"
#include "node/host/owner/policy.h"

/* The first that applies is the one that is told. */
enum pg_cause {
    PG_CAUSE_NONE,
    PG_CAUSE_PAUSE,
    PG_CAUSE_HOURS,
    PG_CAUSE_SLEEP,
    PG_CAUSE_NEW_DEVICES,
    PG_CAUSE_BATTERY,
    PG_CAUSE_IN_USE,
    PG_CAUSE_MAYBE_IN_USE,
    PG_CAUSE_UNSEEN, /* this and the rest depend on looking at the device */
    PG_CAUSE_RIVAL,
    PG_CAUSE_HEAT,
    PG_CAUSE_MAYBE_HEAT,
};

struct pg_situation {
    bool is_paused, is_out_of_hours, has_new_devices;
    struct pg_desktop_reading desktop;
    struct pg_hardware_reading hardware;
};

/* Of one device. Zero-initialised means none. */
struct pg_restraint {
    enum pg_cause cause;
    enum pg_cause logged; /* the caller's */
    char reason[256];
    pg_time since; /* it was last free */

    /* What outlasts its reading, so that work does not stop and start at the edge. */
    bool is_cooling;
    char rival[64];
    pg_time rival_seen_at;
};

/* Whether the policy asks for an idle machine, now that it has or lacks a desktop. */
bool pg_waits_for_idleness(const struct pg_owner_policy *policy,
                           const struct pg_desktop_reading *desktop);

void pg_restraint_update(struct pg_restraint *restraint, const struct pg_owner_policy *policy,
                         const struct pg_situation *situation, size_t device, pg_time now);

#endif
