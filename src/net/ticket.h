/* net/ticket.h: how a connection shows a relay its ticket. */
#ifndef PG_NET_TICKET_H
#define PG_NET_TICKET_H

#include "base/id.h"

enum { PG_TICKET_SIZE = 54 }; /* that of a first handshake message, with its prefix */

struct pg_ticket {
    uint8_t bytes[PG_TICKET_SIZE];
};

/* The first bytes of a connection that holds `secret`. Without it, they cannot be told from the
 * first message of a handshake. They are always the same, so use a secret once. */
struct pg_ticket pg_ticket_of(const struct pg_id *secret);

#endif
