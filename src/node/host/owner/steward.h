/* node/host/owner/steward.h: keeps a node to its owner's policy. It watches the machine, and tells
 * the core what is on offer. charge.h says what each file of this folder does. */
#ifndef PG_NODE_HOST_OWNER_STEWARD_H
#define PG_NODE_HOST_OWNER_STEWARD_H

#include <jansson.h>

#include "node/host/owner/donation.h"

/* The host is open and has its store. It has been given the donation, which is copied, as is the
 * policy. Runs the loop until it has had a first look at the machine, or for a few seconds. */
struct pg_steward *pg_steward_open(struct pg_host *host, const struct pg_owner_policy *policy,
                                   const struct pg_donation *donation);

/* The host now has its transport. */
void pg_steward_limit_traffic(const struct pg_steward *steward);

/* Take a new policy, unless it names a device that is not there; or show why the old one stays.
 * Both look for devices again. */
bool pg_steward_reload(struct pg_steward *steward, const struct pg_owner_policy *policy,
                       struct pg_error *error);
void pg_steward_refuse_reload(struct pg_steward *steward, const char *reason);

/* Have another look at the machine, since somebody is asking about it. */
void pg_steward_refresh(struct pg_steward *steward);

/* It lasts across restarts. */
void pg_steward_pause(struct pg_steward *steward, bool paused);

/* The core has been stepped. Cheap, and never steps it. */
void pg_steward_stir(struct pg_steward *steward);

/* The keys of `status` that are about donating. */
json_t *pg_steward_status(const struct pg_steward *steward);

/* Change nothing more, as the node is leaving. */
void pg_steward_close(struct pg_steward *steward);

/* Store what has been given and received. It does this itself each minute. */
void pg_steward_store_balance(struct pg_steward *steward);

/* Once the core is freed. */
void pg_steward_free(struct pg_steward *steward);

#endif
