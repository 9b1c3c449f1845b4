#include "node/host/interfaces.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/text.h"

enum { IPV4_AT = 12 };

socklen_t pg_address_to_socket(const struct pg_address *address, struct sockaddr_storage *to)
{
    *to = (struct sockaddr_storage){0};
    if (pg_address_is_ipv4(address)) {
        struct sockaddr_in in = {.sin_family = AF_INET, .sin_port = htons(address->port)};
        memcpy(&in.sin_addr, address->ip + IPV4_AT, sizeof in.sin_addr);
        memcpy(to, &in, sizeof in);
        return sizeof in;
    }
    struct sockaddr_in6 in6 = {.sin6_family = AF_INET6, .sin6_port = htons(address->port)};
    memcpy(&in6.sin6_addr, address->ip, sizeof in6.sin6_addr);
    memcpy(to, &in6, sizeof in6);
    return sizeof in6;
}

bool pg_address_from_socket(const struct sockaddr *from, struct pg_address *address)
{
    if (from->sa_family == AF_INET) {
        struct sockaddr_in in;
        memcpy(&in, from, sizeof in);
        *address =
            (struct pg_address){.ip = {[10] = 0xff, [11] = 0xff}, .port = ntohs(in.sin_port)};
        memcpy(address->ip + IPV4_AT, &in.sin_addr, sizeof in.sin_addr);
        return true;
    }
    if (from->sa_family != AF_INET6)
        return false;
    struct sockaddr_in6 in6;
    memcpy(&in6, from, sizeof in6);
    memcpy(address->ip, &in6.sin6_addr, sizeof address->ip);
    address->port = ntohs(in6.sin6_port);
    return true;
}

bool pg_address_of_socket(int fd, struct pg_address *address)
{
    struct sockaddr_storage local = {0};
    socklen_t size = sizeof local;
    return getsockname(fd, (struct sockaddr *)&local, &size) == 0 &&
           pg_address_from_socket((struct sockaddr *)&local, address);
}

/* Cut `text` into its host, which is returned, and its port, if it has one. */
static char *split_host(char *text, const char **port)
{
    char *end = text[0] == '[' ? strchr(text, ']') : NULL;
    if (end && (end[1] == '\0' || end[1] == ':')) {
        *port = end[1] ? end + 2 : NULL;
        *end = '\0';
        return text + 1;
    }
    end = strchr(text, ':');
    if (end && !strchr(end + 1, ':')) { /* more colons make a bare IPv6 address */
        *port = end + 1;
        *end = '\0';
    }
    return text;
}

static bool look_up(const char *name, struct pg_address *address, struct pg_error *error)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    int status = getaddrinfo(name, NULL, &hints, &found);
    if (status != 0)
        return pg_fail(error, status == EAI_NONAME ? PG_BAD_INPUT : PG_FAILED,
                       "cannot look up \"%s\": %s; check the name or give an IP address", name,
                       gai_strerror(status));
    const struct addrinfo *best = found;
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next) {
        if (entry->ai_family == AF_INET && best->ai_family != AF_INET)
            best = entry;
    }
    bool usable = best && pg_address_from_socket(best->ai_addr, address);
    freeaddrinfo(found);
    return usable || pg_fail(error, PG_BAD_INPUT, "\"%s\" has no IP address", name);
}

/* Digits alone are a mistyped address or a lone port, which the resolver would take for an
 * address: it reads "7468" as 0.0.29.44. */
static bool is_name(const char *host)
{
    return host[strspn(host, "0123456789.")] != '\0' && !strpbrk(host, ":[]/ ");
}

static bool resolve(const char *text, char *copy, struct pg_address *address,
                    struct pg_error *error)
{
    const char *port_text = NULL;
    const char *host = split_host(copy, &port_text);
    uint64_t port = PG_DEFAULT_PORT;
    if (port_text && (!pg_text_to_count(port_text, &port) || port > UINT16_MAX))
        return pg_fail(error, PG_BAD_INPUT, "the port of \"%s\" is not a number from 0 to 65535",
                       text);

    char *literal = strchr(host, ':') ? pg_format("[%s]:0", host)
                                      : pg_format("%s:0", *host || !port_text ? host : "0.0.0.0");
    const bool numeric = pg_address_parse(literal, address);
    free(literal);
    if (!numeric && !is_name(host))
        return pg_fail(error, PG_BAD_INPUT,
                       "\"%s\" is not an address: write HOST:PORT, such as 0.0.0.0:%d", text,
                       PG_DEFAULT_PORT);
    if (!numeric && !look_up(host, address, error))
        return false;
    address->port = (uint16_t)port;
    return true;
}

bool pg_address_resolve(const char *text, struct pg_address *address, struct pg_error *error)
{
    char *copy = pg_strdup(text);
    bool resolved = resolve(text, copy, address, error);
    free(copy);
    return resolved;
}

/* Bridges to containers and virtual machines have the same address on many machines. */
static bool is_inward(const char *name)
{
    static const char *const prefixes[] = {"docker", "br-",    "virbr", "lxcbr",  "lxdbr",
                                           "cni",    "podman", "vmnet", "vboxnet"};
    for (size_t i = 0; i < PG_COUNT(prefixes); i++) {
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return false;
}

enum rank { IPV4, IPV6, INWARD, LOOPBACK, USELESS };

static enum rank rank_of(const struct pg_interface *interface)
{
    const bool ipv4 = pg_address_is_ipv4(&interface->address);
    if (!pg_address_is_dialable(&interface->address))
        return USELESS;
    if (pg_address_is_loopback(&interface->address))
        return ipv4 ? LOOPBACK : USELESS;
    return is_inward(interface->name) ? INWARD : ipv4 ? IPV4 : IPV6;
}

static bool contains(const struct pg_address *addresses, size_t count,
                     const struct pg_address *address)
{
    for (size_t i = 0; i < count; i++) {
        if (pg_address_equal(&addresses[i], address))
            return true;
    }
    return false;
}

size_t pg_interfaces_choose(const struct pg_interface *interfaces, size_t count,
                            struct pg_address addresses[PG_ADDRESSES_MAX])
{
    size_t chosen = 0;
    for (enum rank rank = IPV4; rank < USELESS; rank++) {
        /* Loopback keeps a place: a node bound to it on this machine can dial nothing else. */
        const size_t room = rank == LOOPBACK ? PG_ADDRESSES_MAX : PG_ADDRESSES_MAX - 1;
        for (size_t i = 0; i < count && chosen < room; i++) {
            const struct pg_address *address = &interfaces[i].address;
            if (rank_of(&interfaces[i]) == rank && !contains(addresses, chosen, address))
                addresses[chosen++] = *address;
        }
    }
    return chosen;
}

struct interfaces {
    struct pg_interface *items;
    size_t count, capacity;
};

static struct interfaces list_interfaces(uint16_t port)
{
    struct interfaces interfaces = {0};
    struct ifaddrs *all = NULL;
    if (getifaddrs(&all) != 0)
        return interfaces; /* forbidden in some sandboxes */
    for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
        struct pg_interface interface = {0};
        if (!(entry->ifa_flags & IFF_UP) || !(entry->ifa_flags & IFF_RUNNING) || !entry->ifa_addr ||
            !pg_address_from_socket(entry->ifa_addr, &interface.address))
            continue;
        snprintf(interface.name, sizeof interface.name, "%s", entry->ifa_name);
        interface.address.port = port;
        if ((entry->ifa_flags & (IFF_MULTICAST | IFF_LOOPBACK | IFF_POINTOPOINT)) == IFF_MULTICAST)
            interface.index = if_nametoindex(entry->ifa_name);
        PG_PUSH(interfaces, interface);
    }
    freeifaddrs(all);
    return interfaces;
}

size_t pg_interfaces_advertised(const struct pg_address *listen,
                                struct pg_address addresses[PG_ADDRESSES_MAX])
{
    if (!pg_address_is_any(listen)) {
        addresses[0] = *listen;
        return 1;
    }
    const struct pg_address loopback = {{[10] = 0xff, 0xff, 127, 0, 0, 1}, listen->port};
    struct interfaces interfaces = list_interfaces(listen->port);
    PG_PUSH(interfaces, (struct pg_interface){.name = "lo", .address = loopback});
    size_t count = pg_interfaces_choose(interfaces.items, interfaces.count, addresses);
    free(interfaces.items);
    return count;
}

static bool is_covered(const struct pg_interface *lans, size_t count,
                       const struct pg_interface *interface)
{
    for (size_t i = 0; i < count; i++) {
        if (lans[i].index == interface->index &&
            pg_address_is_ipv4(&lans[i].address) == pg_address_is_ipv4(&interface->address))
            return true;
    }
    return false;
}

size_t pg_interfaces_lans(const struct pg_address *listen, struct pg_interface lans[PG_LANS_MAX])
{
    struct interfaces interfaces = list_interfaces(listen->port);
    size_t count = 0;
    for (enum rank rank = IPV4; rank < LOOPBACK; rank++) {
        PG_EACH (interface, interfaces) {
            if (count < PG_LANS_MAX && interface->index != 0 && rank_of(interface) == rank &&
                (pg_address_is_any(listen) || pg_address_equal(listen, &interface->address)) &&
                !is_covered(lans, count, interface))
                lans[count++] = *interface;
        }
    }
    free(interfaces.items);
    return count;
}
