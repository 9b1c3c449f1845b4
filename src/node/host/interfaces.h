/* node/host/interfaces.h: addresses as this machine and its sockets know them. */
#ifndef PG_NODE_HOST_INTERFACES_H
#define PG_NODE_HOST_INTERFACES_H

#include <net/if.h>
#include <sys/socket.h>

#include "net/address.h"

/* AF_INET for an IPv4 address, else AF_INET6. Returns the size of what was filled in. */
socklen_t pg_address_to_socket(const struct pg_address *address, struct sockaddr_storage *to);

/* False for other families. */
bool pg_address_from_socket(const struct sockaddr *from, struct pg_address *address);

/* The local address of a socket. */
bool pg_address_of_socket(int fd, struct pg_address *address);

/* Read the value of a flag such as --listen: HOST:PORT, HOST, :PORT, [IPV6]:PORT, [IPV6] or IPV6.
 * No host means the unspecified address, and no port PG_DEFAULT_PORT. A name is looked up, which
 * blocks, and IPv4 is preferred. The error quotes `text`; the caller adds the flag. */
bool pg_address_resolve(const char *text, struct pg_address *address, struct pg_error *error);

/* Where others can dial a node that listens on `listen`: that address if it is a specific one,
 * else those of the machine's interfaces, best first and loopback last. Returns how many. */
size_t pg_interfaces_advertised(const struct pg_address *listen,
                                struct pg_address addresses[PG_ADDRESSES_MAX]);

/* One address of an interface that is up. */
struct pg_interface {
    char name[IF_NAMESIZE];
    struct pg_address address;
    unsigned index; /* the kernel's number for it if it is on a LAN, else 0 */
};

/* The choice that pg_interfaces_advertised() makes among `interfaces`. */
size_t pg_interfaces_choose(const struct pg_interface *interfaces, size_t count,
                            struct pg_address addresses[PG_ADDRESSES_MAX]);

enum { PG_LANS_MAX = 16 };

/* The interfaces on which a node that listens on `listen` can multicast and be dialled, with one
 * address of each family that they have. Returns how many. */
size_t pg_interfaces_lans(const struct pg_address *listen, struct pg_interface lans[PG_LANS_MAX]);

#endif
