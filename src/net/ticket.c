#include "net/ticket.h"

#include <sodium.h>
#include <string.h>

#include "net/noise.h"
#include "net/wire.h"

#define LABEL "peergrid relay ticket"

enum { PREFIX_SIZE = 2, BODY_SIZE = PG_TICKET_SIZE - PREFIX_SIZE };

struct pg_ticket pg_ticket_of(const struct pg_id *secret)
{
    struct pg_ticket ticket;
    uint8_t *body = ticket.bytes + PREFIX_SIZE;
    pg_wire_put(ticket.bytes, PREFIX_SIZE, BODY_SIZE);
    crypto_generichash(body, BODY_SIZE, (const uint8_t *)LABEL, sizeof LABEL - 1, secret->bytes,
                       PG_ID_SIZE);

    /* A handshake starts with a point on the curve, which random bytes seldom are. */
    const struct pg_noise_keys keys = pg_noise_keys_from(body);
    memcpy(body, keys.public, PG_NOISE_KEY_SIZE);
    return ticket;
}
