/* dht/contact.h: a member that can be dialled, as routing tables hold it and pass it on. */
#ifndef PG_DHT_CONTACT_H
#define PG_DHT_CONTACT_H

#include "base/id.h"
#include "net/address.h"

enum { PG_DHT_ADDRESSES = 2 }; /* enough for one of each family */

struct pg_dht_contact {
    struct pg_id id;
    struct pg_address addresses[PG_DHT_ADDRESSES];
    uint8_t address_count;
};

/* Unless it is there already, cannot be dialled or does not fit. */
void pg_dht_contact_add(struct pg_dht_contact *contact, const struct pg_address *address);

/* Append the contact with those of its addresses that mean something across a link of `scope`.
 * With no such address, append nothing. */
void pg_dht_contact_pack(const struct pg_dht_contact *contact, enum pg_scope scope,
                         struct pg_buf *out);

/* Take the first contact off `packed`, leaving out addresses as above, so that it may have none.
 * False at the end, or if the rest is malformed. */
bool pg_dht_contact_unpack(struct pg_bytes *packed, enum pg_scope scope,
                           struct pg_dht_contact *contact);

#endif
