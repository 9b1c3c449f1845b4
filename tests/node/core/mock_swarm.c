/* The mock swarm's clock and network. */
#include "mock_swarm.h"

#include <stdio.h>

struct pg_address mock_address(size_t host)
{
    return (struct pg_address){{[10] = 0xff, 0xff, 10, 0, 0, (uint8_t)host}, PG_DEFAULT_PORT};
}

/* Real signatures would take most of these tests' time. */
static struct pg_proof mock_sign(const struct pg_identity *identity, const char *purpose,
                                 struct pg_bytes message)
{
    (void)identity, (void)purpose, (void)message;
    return (struct pg_proof){{0}};
}

static bool mock_verify(const struct pg_public_key *signer, const char *purpose,
                        struct pg_bytes message, const struct pg_proof *proof)
{
    (void)signer, (void)purpose, (void)message, (void)proof;
    return true;
}

struct mock_swarm *mock_swarm_new(void)
{
    struct mock_swarm *swarm = pg_alloc(1, sizeof *swarm);
    swarm->latency = PG_MS;
    for (size_t i = 0; i < MOCK_HOSTS_MAX; i++) {
        struct mock_host *host = &swarm->hosts[i];
        *host = (struct mock_host){.swarm = swarm, .rows_per_second = 10000, .prints = ""};
        host->config = (struct pg_node_config){
            .identity = pg_identity_from_seed((const uint8_t[PG_SEED_SIZE]){(uint8_t)i}),
            .crypto = {mock_sign, mock_verify},
            .max_connections = PG_DEFAULT_CONNECTIONS,
            .devices = {{.name = "mock", .compute_units = 1, .mhz = 1000, .memory = 1 << 30}},
            .device_count = 1,
            .donated = 1,
            .max_memory = 64 << 20,
            .max_disk = 64 << 20};
        snprintf(host->config.name, PG_NAME_MAX, "n%zu", i);
    }
    return swarm;
}

struct mock_swarm *mock_swarm_of(size_t count)
{
    struct mock_swarm *swarm = mock_swarm_new();
    mock_start(&swarm->hosts[0]);
    for (size_t i = 1; i < count; i++)
        mock_join(&swarm->hosts[i], 0);
    mock_run_for(swarm, PG_SECOND);
    return swarm;
}

void mock_swarm_free(struct mock_swarm *swarm)
{
    for (struct mock_host *host = swarm->hosts; host < swarm->hosts + MOCK_HOSTS_MAX; host++) {
        mock_kill(host);
        mock_job_free(&host->job);
        free(host->join_failure);
        free(host->pinged.text);
    }
    PG_EACH (event, swarm->events)
        pg_buf_free(&event->message);
    const long handles = swarm->handles;
    free(swarm->events.items);
    free(swarm->links.items);
    free(swarm);
    assert_int_equal(handles, 0);
}

pg_handle mock_handle(struct mock_swarm *swarm, uint64_t size)
{
    if (size == 0)
        return NULL;
    swarm->handles++;
    swarm->most_handles = PG_MAX(swarm->most_handles, swarm->handles);
    return pg_memdup(&size, sizeof size);
}

struct mock_event *mock_post(struct mock_host *host, pg_time delay, struct pg_event event)
{
    struct mock_swarm *swarm = host->swarm;
    PG_PUSH(swarm->events,
            (struct mock_event){
                .at = swarm->now + delay, .host = host, .life = host->life, .event = event});
    return &swarm->events.items[swarm->events.count - 1];
}

static void post_down(struct mock_host *host, pg_time delay, uint64_t link, const char *reason)
{
    mock_post(host, delay,
              (struct pg_event){.kind = PG_EVENT_LINK_DOWN, .link = link, .text = reason});
}

static void post_up(const struct mock_link *link, int end, pg_time delay)
{
    const struct mock_host *other = link->hosts[!end];
    mock_post(link->hosts[end], delay,
              (struct pg_event){.kind = PG_EVENT_LINK_UP,
                                .link = link->numbers[end],
                                .peer = other->config.identity.id})
        ->address = mock_address((size_t)(other - other->swarm->hosts));
}

static void dial(struct mock_host *host, const struct pg_action *action)
{
    struct mock_swarm *swarm = host->swarm;
    struct mock_host *target = &swarm->hosts[action->address.ip[15] % MOCK_HOSTS_MAX];
    host->dials++;
    if (host->silent || target->silent) {
        post_down(host, 10 * PG_SECOND, action->link, "no answer");
    } else if (!target->core || target == host || action->route != PG_ROUTE_DIRECT) {
        post_down(host, 2 * swarm->latency, action->link, "connection refused");
    } else {
        const struct mock_link link = {
            .hosts = {host, target},
            .numbers = {action->link, PG_NODE_LINK_ACCEPTED | swarm->links.count},
            .open = {true, true}};
        PG_PUSH(swarm->links, link);
        const pg_time more = swarm->dial_time * (pg_time)(swarm->links.count * 7 % 11) / 10;
        post_up(&link, 0, more + 2 * swarm->latency);
        post_up(&link, 1, more + 3 * swarm->latency);
    }
}

static struct mock_link *find_link(const struct mock_host *host, uint64_t number, int *end)
{
    PG_EACH (link, host->swarm->links)
        for (*end = 0; *end < 2; ++*end)
            if (link->hosts[*end] == host && link->numbers[*end] == number && link->open[*end])
                return link;
    return NULL;
}

static bool carries(const struct mock_link *link)
{
    return link && link->open[0] && link->open[1] && !link->cut && !link->hosts[0]->silent &&
           !link->hosts[1]->silent;
}

static void hang_up(struct mock_host *host, uint64_t number)
{
    int end = 0;
    struct mock_link *link = find_link(host, number, &end);
    if (carries(link))
        post_down(link->hosts[!end], 3 * host->swarm->latency, link->numbers[!end], "closed");
    if (link)
        link->open[end] = false;
}

/* A payload takes longer, so plain messages overtake it as they do on a real link. */
static void send_message(struct mock_host *host, uint64_t number, struct pg_bytes message,
                         uint64_t size)
{
    int end = 0;
    struct mock_link *link = find_link(host, number, &end);
    if (link && !carries(link))
        link->cut = true;
    if (!carries(link))
        return;
    struct mock_event *posted = mock_post(
        link->hosts[!end], host->swarm->latency * (size ? 2 : 1),
        (struct pg_event){.kind = PG_EVENT_MESSAGE, .link = link->numbers[!end], .size = size});
    pg_buf_add(&posted->message, message.data, message.size);
    if (host->swarm->tamper)
        host->swarm->tamper(host->swarm->tamper_context, &posted->message);
}

void mock_forge_bytes(struct mock_host *from, struct mock_host *to, struct pg_bytes message,
                      uint64_t size)
{
    PG_EACH (link, from->swarm->links)
        for (int end = 0; end < 2; end++)
            if (link->hosts[end] == from && link->hosts[!end] == to)
                send_message(from, link->numbers[end], message, size);
}

void mock_forge(struct mock_host *from, struct mock_host *to, const PgMsg *message, uint64_t size)
{
    struct pg_buf bytes = {0};
    pg_message_encode(message, &bytes);
    mock_forge_bytes(from, to, pg_buf_bytes(&bytes), size);
    pg_buf_free(&bytes);
}

static void perform_all(struct mock_host *host)
{
    struct pg_action action;
    while (pg_node_next_action(host->core, &action)) {
        const struct pg_bytes message = pg_buf_bytes(&action.message);
        if (action.kind == PG_ACTION_DIAL)
            dial(host, &action);
        else if (action.kind == PG_ACTION_HANG_UP)
            hang_up(host, action.link);
        else if (action.kind == PG_ACTION_SEND)
            send_message(host, action.link, message,
                         action.payload ? *(uint64_t *)action.payload : 0);
        else if (action.kind == PG_ACTION_SEND_BLOB)
            send_message(host, action.link, message, mock_blob_size(&action.id));
        else if (action.kind == PG_ACTION_SEND_FILLER)
            send_message(host, action.link, message, action.size);
        else
            mock_perform(host, &action);
        pg_action_free(&action);
    }
}

void mock_step(struct mock_host *host, struct pg_event event)
{
    pg_node_step(host->core, host->swarm->now, &event);
    perform_all(host);
}

void mock_start(struct mock_host *host)
{
    const size_t index = (size_t)(host - host->swarm->hosts);
    const struct pg_address address = mock_address(index);
    host->config.seed = index * 1000 + ++host->life;
    host->config.starts = host->life;
    host->core = pg_node_new(&host->config);
    mock_step(host,
              (struct pg_event){.kind = PG_EVENT_LISTENING, .addresses = &address, .count = 1});
}

void mock_join(struct mock_host *host, size_t through)
{
    const struct pg_address address = mock_address(through);
    mock_start(host);
    mock_step(host, (struct pg_event){.kind = PG_EVENT_JOIN, .addresses = &address, .count = 1});
}

void mock_kill(struct mock_host *host)
{
    if (!host->core)
        return;
    PG_EACH (link, host->swarm->links)
        for (int end = 0; end < 2; end++)
            if (link->hosts[end] == host && link->open[end])
                hang_up(host, link->numbers[end]);
    mock_step(host, (struct pg_event){.kind = PG_EVENT_LEAVE}); /* which nobody now hears */
    pg_node_free(host->core);
    host->core = NULL;
    host->working = false;
}

static bool admit(struct mock_host *host, struct pg_event *event)
{
    const enum pg_admission admission =
        pg_node_admit(host->core, host->swarm->now, event->link, event->message, event->size);
    perform_all(host);
    if (admission == PG_ADMIT_TO_BLOB && host->disk_full)
        *event = (struct pg_event){.kind = PG_EVENT_NO_ROOM,
                                   .link = event->link,
                                   .message = event->message,
                                   .text = "the disk is full"};
    return admission != PG_ADMIT_NOT;
}

static void deliver(struct mock_event *posted)
{
    struct mock_host *host = posted->host;
    struct pg_event event = posted->event;
    event.message = pg_buf_bytes(&posted->message);
    event.addresses = &posted->address;
    if (!host->core || host->life != posted->life || (posted->work && posted->work != host->work))
        return;
    int end = 0;
    struct mock_link *link = find_link(host, event.link, &end);
    if (link && event.kind == PG_EVENT_LINK_DOWN)
        link->open[end] = false;
    if (!link && (event.kind == PG_EVENT_MESSAGE || event.kind == PG_EVENT_LINK_UP))
        return;
    if (event.kind == PG_EVENT_MESSAGE && event.size && !admit(host, &event))
        return;
    if (event.kind != PG_EVENT_BLOB_STORED)
        event.payload = mock_handle(host->swarm, event.size);
    host->working &= !posted->work;
    mock_step(host, event);
}

/* False if nothing happens by `until`. Ties go to what was posted first. */
static bool run_one(struct mock_swarm *swarm, pg_time until)
{
    struct mock_event next = {.at = until + 1};
    size_t index = SIZE_MAX;
    for (size_t i = 0; i < swarm->events.count; i++)
        if (swarm->events.items[i].at < next.at)
            next = swarm->events.items[index = i];
    for (struct mock_host *host = swarm->hosts; host < swarm->hosts + MOCK_HOSTS_MAX; host++) {
        if (host->core && pg_node_deadline(host->core) < next.at) {
            next = (struct mock_event){pg_node_deadline(host->core), host, .life = host->life};
            index = SIZE_MAX;
        }
    }
    if (!next.host)
        return false;
    if (index != SIZE_MAX)
        PG_REMOVE(swarm->events, index);
    swarm->now = PG_MAX(swarm->now, next.at);
    deliver(&next);
    pg_buf_free(&next.message);
    return true;
}

void mock_run_for(struct mock_swarm *swarm, pg_time duration)
{
    const pg_time until = swarm->now + duration;
    while (run_one(swarm, until))
        continue;
    swarm->now = until;
}

struct pg_peer_view mock_peer(const struct mock_host *host, const struct mock_host *other)
{
    struct pg_peer_view peer;
    for (size_t i = 0; pg_node_peer(host->core, i, &peer); i++)
        if (pg_id_equal(&peer.contact->id, &other->config.identity.id))
            return peer;
    return (struct pg_peer_view){0};
}

bool mock_sees(const struct mock_host *host, const struct mock_host *other)
{
    return mock_peer(host, other).online;
}

size_t mock_open_links(const struct mock_swarm *swarm)
{
    size_t count = 0;
    PG_EACH (link, swarm->links)
        count += link->open[0] || link->open[1];
    return count;
}
