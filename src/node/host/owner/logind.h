/* node/host/owner/logind.h: who is logged in, and whether the machine is going to sleep.
 * All of these may block. */
#ifndef PG_NODE_HOST_OWNER_LOGIND_H
#define PG_NODE_HOST_OWNER_LOGIND_H

#include "node/host/owner/bus.h"

/* Only people's sessions count. */
struct pg_sessions {
    bool known; /* logind has answered; if not, only `has_desktop` is kept from when it last did */
    bool has_desktop, own_wayland;

    /* By their own hints: a desktop that is on a screen now, of this user's or of another's; and
     * any terminal. */
    bool own_in_use, others_in_use, terminal_in_use;
};

/* Zero-initialised means not connected. It must not move. */
struct pg_logind {
    sd_bus *bus;
    struct pg_sessions sessions;
    bool is_stale, sleeping;
    bool holds_lock;
    int lock;
};

/* Bring `sleeping` up to date; and `sessions` if they are wanted and logind has signalled a change.
 * A `thorough` look asks regardless, and connects if need be. True if it has asked. */
bool pg_logind_look(struct pg_logind *logind, bool wants_sessions, bool thorough);

/* While it is so, logind gives the node a few seconds before the machine sleeps. */
void pg_logind_delay_sleep(struct pg_logind *logind, bool delay);

void pg_logind_close(struct pg_logind *logind);

#endif
