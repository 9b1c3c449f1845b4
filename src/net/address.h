/* net/address.h: an IP address and TCP port. No I/O, so no names are looked up. */
#ifndef PG_NET_ADDRESS_H
#define PG_NET_ADDRESS_H

#include "base/buf.h"
#include "base/error.h"

enum {
    PG_DEFAULT_PORT = 7468,
    PG_ADDRESSES_MAX = 8,   /* that one node advertises */
    PG_ADDRESS_PACKED = 18, /* the IP address, then the port, in network order */
};

struct pg_address {
    uint8_t ip[16]; /* IPv4 is held as ::ffff:a.b.c.d */
    uint16_t port;
};

/* "192.0.2.1:7468" or "[2001:db8::1]:7468", by value like pg_id_text. */
struct pg_address_text {
    char text[56];
};

struct pg_address_text pg_address_format(const struct pg_address *address);

/* The forms above. False for anything else, host names included. */
bool pg_address_parse(const char *text, struct pg_address *address);

void pg_address_pack(const struct pg_address *address, uint8_t packed[PG_ADDRESS_PACKED]);
bool pg_address_unpack(struct pg_bytes packed, struct pg_address *address);

bool pg_address_equal(const struct pg_address *a, const struct pg_address *b);
bool pg_address_is_ipv4(const struct pg_address *address);
bool pg_address_is_loopback(const struct pg_address *address);

/* 0.0.0.0 or ::, which stand for all of a machine's addresses. */
bool pg_address_is_any(const struct pg_address *address);

/* It has a port, and is not unspecified, multicast, broadcast or link-local. */
bool pg_address_is_dialable(const struct pg_address *address);

/* How far an address is good for. One that is heard across a link is of use only if its scope is
 * at least that of the link's other end: every home has its own 192.168.1.2. */
enum pg_scope { PG_SCOPE_MACHINE, PG_SCOPE_PRIVATE, PG_SCOPE_PUBLIC };

enum pg_scope pg_address_scope(const struct pg_address *address);

/* In one IPv4 /24 or IPv6 /48, which one owner commonly has all of. */
bool pg_address_same_network(const struct pg_address *a, const struct pg_address *b);

#endif
