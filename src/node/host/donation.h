/* node/host/donation.h: which of this machine's devices a node uses, and which it gives to others.
 * Both steps block, and come before the host is opened. */
#ifndef PG_NODE_HOST_DONATION_H
#define PG_NODE_HOST_DONATION_H

#include <jansson.h>

#include "node/host/daemon.h"
#include "node/host/host.h"

enum { PG_WITHHELD_TEXT_MAX = 512 };

/* The texts that the configuration borrows, so it must last as long. Private to donation.c. */
struct pg_donation {
    struct pg_error no_device, no_sandbox;
    char withheld[PG_DEVICES_MAX][PG_WITHHELD_TEXT_MAX];
};

/* Fill in the devices, `own_devices` and `no_device`. Fails only if a --device names none. */
bool pg_donation_find_devices(struct pg_donation *donation, const struct pg_daemon_options *options,
                              struct pg_host_config *config, struct pg_error *error);

/* Then donate those of `own_devices` that pass the self-test, and log what was decided. One that
 * gives wrong answers is taken out of `own_devices` too. */
void pg_donation_choose(struct pg_donation *donation, const struct pg_daemon_options *options,
                        struct pg_host_config *config);

/* A new array, with the `index`, `name` and `reason` of each device that failed. */
json_t *pg_donation_withheld(const struct pg_host_config *config);

#endif
