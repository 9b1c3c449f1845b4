/* Fixed contacts for the tests of dht/. */
#ifndef PG_TESTS_DHT_CONTACTS_H
#define PG_TESTS_DHT_CONTACTS_H

#include "dht/contact.h"
#include "support/test.h"

static inline struct pg_address ipv4(uint8_t a, uint8_t b, uint8_t c, uint8_t d)
{
    return (struct pg_address){{[10] = 0xff, 0xff, a, b, c, d}, PG_DEFAULT_PORT};
}

/* Seen from the id of all zeros, these fall in bucket 0, and a lower `n` is closer. */
static inline struct pg_dht_contact peer(unsigned n)
{
    return (struct pg_dht_contact){
        {{0x80, (uint8_t)(n >> 8), (uint8_t)n}}, {ipv4(10, 0, (uint8_t)(n >> 8), (uint8_t)n)}, 1};
}

#define assert_is_peer(contact, n)                                                                 \
    assert_memory_equal((contact).id.bytes, peer(n).id.bytes, PG_ID_SIZE)

#endif
