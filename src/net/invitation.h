/* net/invitation.h: a swarm and some of its members' addresses, as one line to paste. */
#ifndef PG_NET_INVITATION_H
#define PG_NET_INVITATION_H

#include "net/address.h"
#include "net/swarm.h"

enum { PG_INVITATION_ADDRESSES_MAX = 16 };

struct pg_invitation {
    struct pg_swarm swarm;
    struct pg_address addresses[PG_INVITATION_ADDRESSES_MAX];
    size_t address_count;
};

/* "pg1_...", with no line feed, for the caller to free. */
char *pg_invitation_format(const struct pg_invitation *invitation);

/* White space round the line, or where it was wrapped, is ignored. Fails with PG_BAD_INPUT, and
 * never quotes `text`, which holds the secret. */
bool pg_invitation_parse(const char *text, struct pg_invitation *invitation,
                         struct pg_error *error);

#endif
