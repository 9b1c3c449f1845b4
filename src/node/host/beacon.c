#include "node/host/beacon.h"

#include <netinet/in.h>
#include <sodium.h>
#include <unistd.h>

#include "base/alloc.h"
#include "net/beacon.h"
#include "node/host/interfaces.h"

enum {
    FIRST_ROUNDS = 3,
    FIRST_GAP_MS = 400,
    GAP_MS = 50000,
    JITTER_MS = 20000,

    /* A recording stays valid, and each packet that is heard may cost a dial. */
    NONCES_KEPT = 256,
    HEARD_BURST = 32,
    HEARD_GAP_MS = 250,
    READS_PER_TURN = 32,
};

/* 239.255.74.68 and ff15::7468. Neither is routed across the internet, and a socket that is bound
 * to one receives nothing else. */
static const struct pg_address groups[] = {
    {{[10] = 0xff, 0xff, 239, 255, 74, 68}, PG_DEFAULT_PORT},
    {{0xff, 0x15, [14] = 0x74, 0x68}, PG_DEFAULT_PORT},
};

struct family {
    struct pg_beacon *beacon;
    const struct pg_address *group;
    int fd;
    uv_poll_t poll;
};

struct pg_beacon {
    struct pg_address listen;
    struct pg_id id;
    struct pg_beacon_key key;
    struct pg_beacon_hooks hooks;
    struct family families[PG_COUNT(groups)];
    size_t family_count;

    uv_timer_t timer;
    unsigned rounds;
    uint8_t nonces[NONCES_KEPT][PG_BEACON_NONCE_SIZE];
    size_t next_nonce;
    uint64_t rested_at; /* when the whole burst will be allowed again */
    size_t open_handles;
    bool closed;
};

/* Sockets */

static bool set(int fd, int level, int option, int value)
{
    return setsockopt(fd, level, option, &value, sizeof value) == 0;
}

static int level_of(const struct pg_address *group)
{
    return pg_address_is_ipv4(group) ? IPPROTO_IP : IPPROTO_IPV6;
}

/* By default multicast crosses no router, and loops back to other nodes on this machine. */
static int open_socket(const struct pg_address *group)
{
    struct sockaddr_storage local;
    const socklen_t size = pg_address_to_socket(group, &local);
    const int fd = socket(local.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    /* Hear only the interfaces that this socket joins, whatever others do. */
    set(fd, level_of(group), pg_address_is_ipv4(group) ? IP_MULTICAST_ALL : IPV6_MULTICAST_ALL, 0);
    if (set(fd, SOL_SOCKET, SO_REUSEADDR, 1) && bind(fd, (struct sockaddr *)&local, size) == 0)
        return fd;
    close(fd);
    return -1;
}

/* Harmless if repeated. */
static void join_group(const struct family *family, const struct pg_interface *lan)
{
    struct group_req request = {.gr_interface = lan->index};
    pg_address_to_socket(family->group, &request.gr_group);
    setsockopt(family->fd, level_of(family->group), MCAST_JOIN_GROUP, &request, sizeof request);
}

static void set_control(struct msghdr *message, int level, int type, const void *data, size_t size)
{
    struct cmsghdr *header = message->msg_control;
    *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = level, .cmsg_type = type};
    memcpy(CMSG_DATA(header), data, size);
    message->msg_controllen = CMSG_SPACE(size);
}

/* Listeners dial the packet's source, so it is not left to the kernel's choice. */
static void set_source(struct msghdr *message, const struct pg_interface *lan)
{
    const uint8_t *ip = lan->address.ip;
    if (pg_address_is_ipv4(&lan->address)) {
        struct in_pktinfo info = {.ipi_ifindex = (int)lan->index};
        memcpy(&info.ipi_spec_dst, ip + sizeof lan->address.ip - sizeof info.ipi_spec_dst,
               sizeof info.ipi_spec_dst);
        set_control(message, IPPROTO_IP, IP_PKTINFO, &info, sizeof info);
    } else {
        struct in6_pktinfo info = {.ipi6_ifindex = lan->index};
        memcpy(&info.ipi6_addr, ip, sizeof info.ipi6_addr);
        set_control(message, IPPROTO_IPV6, IPV6_PKTINFO, &info, sizeof info);
    }
}

/* Announcing */

static void announce(const struct family *family, const struct pg_interface *lan,
                     const struct pg_beacon_news *news)
{
    uint8_t nonce[PG_BEACON_NONCE_SIZE], packet[PG_BEACON_SIZE];
    randombytes_buf(nonce, sizeof nonce);
    pg_beacon_seal(&family->beacon->key, news, nonce, packet);

    struct sockaddr_storage to;
    _Alignas(struct cmsghdr) uint8_t control[CMSG_SPACE(sizeof(struct in6_pktinfo))] = {0};
    struct msghdr message = {.msg_name = &to,
                             .msg_namelen = pg_address_to_socket(family->group, &to),
                             .msg_iov = &(struct iovec){packet, sizeof packet},
                             .msg_iovlen = 1,
                             .msg_control = control};
    set_source(&message, lan);
    sendmsg(family->fd, &message, 0); /* a firewall may refuse it, and that is its right */
}

static void on_round(uv_timer_t *timer)
{
    struct pg_beacon *beacon = timer->data;
    const struct pg_beacon_news news = {beacon->id, beacon->listen.port,
                                        beacon->hooks.lonely(beacon->hooks.context)};
    struct pg_interface lans[PG_LANS_MAX];
    const size_t count = pg_interfaces_lans(&beacon->listen, lans);
    for (size_t i = 0; i < beacon->family_count; i++) {
        const struct family *family = &beacon->families[i];
        for (const struct pg_interface *lan = lans; lan < lans + count; lan++) {
            if (level_of(&lan->address) != level_of(family->group))
                continue;
            join_group(family, lan);
            announce(family, lan, &news);
        }
    }
    const bool early = ++beacon->rounds < FIRST_ROUNDS;
    uv_timer_start(timer, on_round, early ? FIRST_GAP_MS : GAP_MS + randombytes_uniform(JITTER_MS),
                   0);
}

/* Hearing */

static bool is_repeat(const struct pg_beacon *beacon, const uint8_t *nonce)
{
    for (size_t i = 0; i < NONCES_KEPT; i++) {
        if (memcmp(beacon->nonces[i], nonce, PG_BEACON_NONCE_SIZE) == 0)
            return true;
    }
    return false;
}

static bool admit(struct pg_beacon *beacon, const uint8_t *nonce)
{
    const uint64_t now = uv_now(beacon->timer.loop);
    const uint64_t rested_at = PG_MAX(beacon->rested_at, now) + HEARD_GAP_MS;
    if (rested_at > now + HEARD_BURST * HEARD_GAP_MS || is_repeat(beacon, nonce))
        return false;
    beacon->rested_at = rested_at;
    memcpy(beacon->nonces[beacon->next_nonce++ % NONCES_KEPT], nonce, PG_BEACON_NONCE_SIZE);
    return true;
}

static void hear(struct pg_beacon *beacon, struct pg_bytes packet, const struct sockaddr *from)
{
    struct pg_beacon_news news;
    struct pg_address address;
    if (!pg_beacon_unseal(&beacon->key, packet, &news) || pg_id_equal(&news.id, &beacon->id) ||
        !pg_address_from_socket(from, &address))
        return;
    address.port = news.port;
    if (pg_address_is_dialable(&address) && admit(beacon, packet.data))
        beacon->hooks.heard(beacon->hooks.context, &news.id, &address, news.lonely);
}

static void on_packets(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    const struct family *family = poll->data;
    for (int i = 0; i < READS_PER_TURN && !family->beacon->closed; i++) {
        uint8_t packet[PG_BEACON_SIZE + 1];
        struct sockaddr_storage from = {0};
        socklen_t from_size = sizeof from;
        const ssize_t size =
            recvfrom(family->fd, packet, sizeof packet, 0, (struct sockaddr *)&from, &from_size);
        if (size < 0)
            return;
        hear(family->beacon, (struct pg_bytes){packet, (size_t)size}, (struct sockaddr *)&from);
    }
}

/* Opening and closing */

static void open_family(struct pg_beacon *beacon, uv_loop_t *loop, const struct pg_address *group)
{
    if (!pg_address_is_any(&beacon->listen) && level_of(&beacon->listen) != level_of(group))
        return;
    struct family *family = &beacon->families[beacon->family_count];
    *family = (struct family){.beacon = beacon, .group = group, .fd = open_socket(group)};
    if (family->fd < 0)
        return;
    if (uv_poll_init(loop, &family->poll, family->fd) < 0) {
        close(family->fd);
        return;
    }
    family->poll.data = family;
    uv_poll_start(&family->poll, UV_READABLE, on_packets);
    beacon->family_count++;
}

struct pg_beacon *pg_beacon_open(uv_loop_t *loop, const struct pg_address *listen,
                                 const struct pg_id *id, const struct pg_swarm *swarm,
                                 const struct pg_beacon_hooks *hooks)
{
    /* A node that listens everywhere may have started before its network did. */
    struct pg_interface lans[PG_LANS_MAX];
    if (sodium_init() < 0 || (!pg_address_is_any(listen) && pg_interfaces_lans(listen, lans) == 0))
        return NULL;

    struct pg_beacon *beacon = pg_alloc(1, sizeof *beacon);
    beacon->listen = *listen;
    for (size_t i = 0; i < PG_COUNT(groups); i++)
        open_family(beacon, loop, &groups[i]);
    if (beacon->family_count == 0) {
        free(beacon);
        return NULL;
    }
    beacon->id = *id;
    beacon->key = pg_beacon_key_of(swarm);
    beacon->hooks = *hooks;
    beacon->open_handles = beacon->family_count + 1;
    uv_timer_init(loop, &beacon->timer);
    beacon->timer.data = beacon;
    uv_timer_start(&beacon->timer, on_round, 0, 0);
    return beacon;
}

static void on_closed(uv_handle_t *handle)
{
    struct pg_beacon *beacon = handle->data;
    if (--beacon->open_handles > 0)
        return;
    sodium_memzero(&beacon->key, sizeof beacon->key);
    free(beacon);
}

void pg_beacon_close(struct pg_beacon *beacon)
{
    if (!beacon)
        return;
    beacon->closed = true;
    uv_close((uv_handle_t *)&beacon->timer, on_closed);
    for (size_t i = 0; i < beacon->family_count; i++) {
        struct family *family = &beacon->families[i];
        family->poll.data = beacon;
        uv_close((uv_handle_t *)&family->poll, on_closed);
        close(family->fd);
    }
}
