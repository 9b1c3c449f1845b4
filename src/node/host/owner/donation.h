/* node/host/owner/donation.h: which of this machine's devices a node uses, and which are fit to
 * give. */
#ifndef PG_NODE_HOST_OWNER_DONATION_H
#define PG_NODE_HOST_OWNER_DONATION_H

#include "node/host/host.h"
#include "node/host/owner/policy.h"

enum { PG_WITHHELD_TEXT_MAX = 512, PG_REASON_MAX = 1024 };

#define PG_NO_DONATE "it is set to --no-donate"

/* The masks have a bit for each device. Empty texts mean that there is nothing to say. */
struct pg_donation {
    struct pg_inventory found;
    struct pg_id fingerprint; /* of the drivers, beforehand */
    uint32_t own;             /* those that the owner's jobs use unless told otherwise */
    uint32_t donated;         /* those of them that others' may */
    uint32_t passed, wrong;   /* in their self-test */
    char withheld[PG_DEVICES_MAX][PG_WITHHELD_TEXT_MAX];
    char no_device[PG_REASON_MAX], not_donating[PG_REASON_MAX];
    bool is_doubtful; /* something failed that may not the next time */
};

struct pg_donation_request {
    const char *home;
    bool no_sandbox;
    bool gives_way; /* nobody is waiting for it, so its tests have a guest's priority */
    struct pg_owner_policy policy;
};

/* List the devices, and have each that is to be donated take its self-test, unless it has in
 * `before`. That is NULL at the node's start. Blocks. Fails only then, if every driver has
 * answered and yet a --device names none of theirs. */
bool pg_donation_find(const struct pg_donation_request *request, const struct pg_donation *before,
                      struct pg_donation *donation, struct pg_error *error);

/* Whether each device of `before` still has its index. */
bool pg_donation_extends(const struct pg_donation *donation, const struct pg_donation *before);

/* Fill in the devices, and what is said of them. The configuration borrows from the donation. */
void pg_donation_apply(const struct pg_donation *donation, struct pg_host_config *config);

#endif
