/* node/host/owner/policy.h: what the owner gives, from flags and config.xml. All of it can
 * change while the node runs. */
#ifndef PG_NODE_HOST_OWNER_POLICY_H
#define PG_NODE_HOST_OWNER_POLICY_H

#include "node/core/node.h"

enum { PG_ALLOWED_MAX = 64 };

enum pg_when {
    PG_WHEN_UNSAID, /* idle while the machine has a desktop session, and otherwise always */
    PG_WHEN_ALWAYS,
    PG_WHEN_IDLE,
};

/* It points to nothing, so it can be copied. */
struct pg_owner_policy {
    bool donate;
    char devices[PG_DEVICES_MAX][PG_DEVICE_TEXT_MAX]; /* none: every GPU, or else the CPU */
    size_t device_count;

    enum pg_when when;
    pg_time idle_after;
    struct pg_hours hours;    /* in local time */
    unsigned share;           /* percent */
    unsigned max_temperature; /* in degrees Celsius; or 0 */
    bool on_battery, beside_others;

    uint64_t max_memory, max_disk, max_relay;
    uint64_t max_upload; /* or 0 */
    pg_time launch_limit;

    struct pg_allowance allowed[PG_ALLOWED_MAX];
    size_t allowed_count;
};

#endif
