/* The three ways in which a link makes its own connection. */
#include "node/host/link.h"

#include <errno.h>
#include <sodium.h>
#include <unistd.h>

#include "node/host/interfaces.h"

enum { RETRY_MS = 20 }; /* and up to as much again, or two ends could miss each other forever */

static int open_socket(struct pg_link *link, const struct pg_address *local)
{
    const int family = pg_address_is_ipv4(&link->remote) ? AF_INET : AF_INET6;
    const int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return uv_translate_sys_error(errno);

    /* A punch can share a port only if every socket on it allows that. */
    const int on = 1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    struct sockaddr_storage from;
    const socklen_t size = local ? pg_address_to_socket(local, &from) : 0;
    const int status = local && bind(fd, (struct sockaddr *)&from, size) != 0
                           ? uv_translate_sys_error(errno)
                           : uv_tcp_open(&link->tcp, fd);
    if (status < 0)
        close(fd);
    return status;
}

/* Until the other end's SYN has left, its router or its kernel may turn ours away. */
static bool is_too_early(int status)
{
    return status == UV_ECONNREFUSED || status == UV_ECONNRESET || status == UV_EHOSTUNREACH ||
           status == UV_EADDRNOTAVAIL;
}

static void on_retry(uv_timer_t *timer);

static void conclude(struct pg_link *link, int status)
{
    if (link->kind == PG_LINK_PUNCHED && link->state == PG_LINK_CONNECTING && is_too_early(status))
        uv_timer_start(&link->retry, on_retry, RETRY_MS + randombytes_uniform(RETRY_MS), 0);
    else
        pg_link_connected(link, status);
}

static void on_connected(uv_connect_t *request, int status)
{
    conclude(request->handle->data, status);
}

static void attempt(struct pg_link *link)
{
    struct sockaddr_storage to;
    pg_address_to_socket(&link->remote, &to);
    int status = uv_tcp_connect(&link->connect, &link->tcp, (struct sockaddr *)&to, on_connected);
    if (status < 0)
        conclude(link, status);
}

/* Connecting to AF_UNSPEC makes a socket as good as new, and it keeps its port: see connect(2). */
static void on_retry(uv_timer_t *timer)
{
    struct pg_link *link = timer->data;
    const struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
    if (connect(pg_link_fd(link), &nowhere, sizeof nowhere) == 0)
        attempt(link);
    else
        pg_link_connected(link, uv_translate_sys_error(errno));
}

static void dial_from(struct pg_link *link, const struct pg_address *local)
{
    const int status = open_socket(link, local);
    if (status < 0)
        pg_link_connected(link, status);
    else
        attempt(link);
}

void pg_link_dial(struct pg_link *link)
{
    dial_from(link, NULL);
}

void pg_link_dial_relay(struct pg_link *link, const struct pg_id *secret)
{
    link->kind = PG_LINK_RELAYED;
    link->ticket = pg_ticket_of(secret);
    link->ticket_left = PG_TICKET_SIZE;
    dial_from(link, NULL);
}

void pg_link_punch(struct pg_link *link, const struct pg_link *via)
{
    struct pg_address local;
    link->kind = PG_LINK_PUNCHED;
    if (!via || (via->id & PG_LINK_ACCEPTED) || via->state != PG_LINK_UP ||
        !pg_address_of_socket(pg_link_fd(via), &local))
        pg_link_fail(link,
                     "not punched, because this node has no dialled link to share a port with");
    else if (pg_address_is_ipv4(&local) != pg_address_is_ipv4(&link->remote))
        pg_link_fail(link, "not punched, because one end has IPv4 and the other IPv6");
    else
        dial_from(link, &local);
}
