/* node/host/daemon.h: `peergrid node`, from its start to its goodbye. */
#ifndef PG_NODE_HOST_DAEMON_H
#define PG_NODE_HOST_DAEMON_H

#include "base/time.h"
#include "exec/device.h"
#include "net/invitation.h"
#include "node/core/peer.h"

struct pg_daemon_options {
    const char *home;
    const char *name; /* NULL for the last one used, or else the machine's */
    struct pg_address listen;
    const struct pg_address *advertise;     /* or NULL */
    const struct pg_invitation *invitation; /* or NULL */
    const char *devices[PG_DEVICES_MAX];    /* none: every GPU, or else the CPU */
    size_t device_count;
    bool donate, no_sandbox;
    uint64_t max_memory, max_disk, max_relay;
    size_t max_connections;
    pg_time launch_limit, keeps_for;
    struct pg_hours hours; /* in local time */
};

/* Prints the `ready` line, and returns after SIGTERM, SIGINT or `leave`. */
bool pg_daemon_run(const struct pg_daemon_options *options, struct pg_error *error);

#endif
