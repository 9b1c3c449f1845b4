#include "dht/contact.h"

/* Packed: the id, a count, and that many packed addresses. */
enum { HEAD_SIZE = PG_ID_SIZE + 1 };

void pg_dht_contact_add(struct pg_dht_contact *contact, const struct pg_address *address)
{
    for (size_t i = 0; i < contact->address_count; i++)
        if (pg_address_equal(&contact->addresses[i], address))
            return;
    if (contact->address_count < PG_DHT_ADDRESSES && pg_address_is_dialable(address))
        contact->addresses[contact->address_count++] = *address;
}

void pg_dht_contact_pack(const struct pg_dht_contact *contact, enum pg_scope scope,
                         struct pg_buf *out)
{
    uint8_t packed[1 + PG_DHT_ADDRESSES * PG_ADDRESS_PACKED] = {0};
    for (size_t i = 0; i < contact->address_count; i++)
        if (pg_address_scope(&contact->addresses[i]) >= scope)
            pg_address_pack(&contact->addresses[i], packed + 1 + packed[0]++ * PG_ADDRESS_PACKED);
    if (packed[0] == 0)
        return;
    pg_buf_add(out, contact->id.bytes, PG_ID_SIZE);
    pg_buf_add(out, packed, 1 + packed[0] * PG_ADDRESS_PACKED);
}

bool pg_dht_contact_unpack(struct pg_bytes *packed, enum pg_scope scope,
                           struct pg_dht_contact *contact)
{
    if (packed->size < HEAD_SIZE)
        return false;
    const size_t size = HEAD_SIZE + packed->data[PG_ID_SIZE] * PG_ADDRESS_PACKED;
    if (packed->size < size)
        return false;

    *contact = (struct pg_dht_contact){0};
    pg_id_load(packed->data, PG_ID_SIZE, &contact->id);
    for (size_t at = HEAD_SIZE; at < size; at += PG_ADDRESS_PACKED) {
        struct pg_address address;
        if (pg_address_unpack((struct pg_bytes){packed->data + at, PG_ADDRESS_PACKED}, &address) &&
            pg_address_scope(&address) >= scope)
            pg_dht_contact_add(contact, &address);
    }
    *packed = (struct pg_bytes){packed->data + size, packed->size - size};
    return true;
}
