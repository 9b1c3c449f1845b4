/* Making a connection: direct, punched through routers, or relayed; and then the handshake. */
#include "net/noise.h"
#include "net/ticket.h"
#include "sim/draw.h"
#include "sim/link.h"

#define CONNECT_LIMIT (10 * PG_SECOND)
#define TICKET_LIFE (15 * PG_SECOND)

uint64_t pg_sim_handshake_size(unsigned step)
{
    enum {
        LENGTH = 2,
        EPHEMERAL = PG_NOISE_KEY_SIZE,
        STATIC = PG_NOISE_KEY_SIZE + PG_NOISE_TAG_SIZE,
        VERSIONS = 4,
        PROOF = PG_PUBLIC_KEY_SIZE + PG_PROOF_SIZE,
    };
    static const uint64_t BODIES[PG_SIM_HANDSHAKE_STEPS] = {
        EPHEMERAL + VERSIONS, EPHEMERAL + STATIC + VERSIONS + PROOF, STATIC + VERSIONS + PROOF, 0};
    return LENGTH + BODIES[step - 1] + PG_NOISE_TAG_SIZE;
}

static void come_up(struct pg_sim_socket *socket)
{
    struct pg_sim_host *host = socket->path.from;
    struct pg_sim_totals *totals = &host->sim->totals;
    pg_agenda_cancel(&host->sim->agenda, &socket->limit);
    socket->up = true;
    host->links_up++;
    host->usage.most_links = PG_MAX(host->usage.most_links, host->links_up);
    totals->most_links = PG_MAX(totals->most_links, host->links_up);
    totals->links[socket->route] += socket->initiator;

    const struct pg_address remote = socket->remote;
    pg_sim_step(host, &(struct pg_event){.kind = PG_EVENT_LINK_UP,
                                         .link = socket->number,
                                         .peer = *pg_sim_id(socket->path.to),
                                         .addresses = &remote,
                                         .count = 1});
}

/* The listener is up once it has sent the last message, and the initiator once it has it. */
void pg_sim_shake_hands(struct pg_sim_socket *socket, unsigned step)
{
    if (step < PG_SIM_HANDSHAKE_STEPS)
        pg_sim_emit(socket, (struct pg_sim_segment){.kind = PG_SEGMENT_HANDSHAKE, .step = step + 1},
                    pg_sim_handshake_size(step + 1));
    if (step + 1 >= PG_SIM_HANDSHAKE_STEPS)
        come_up(socket);
}

static void time_out(void *socket)
{
    pg_sim_socket_fail(socket, "no answer in 10 s");
}

static struct pg_sim_socket *open_socket(struct pg_sim_host *host, uint64_t number)
{
    struct pg_agenda *agenda = &host->sim->agenda;
    struct pg_sim_socket *socket = pg_sim_socket_new(host, number);
    socket->limit.fire = time_out;
    pg_agenda_set(agenda, &socket->limit, agenda->now + CONNECT_LIMIT);
    return socket;
}

/* The initiator begins the handshake after `delay`. With two initiators or none, it never ends. */
static void connect_ends(struct pg_sim_socket *a, struct pg_sim_socket *b, pg_time delay)
{
    struct pg_agenda *agenda = &a->path.from->sim->agenda;
    a->other = b;
    b->other = a;
    a->path.to = b->path.from;
    b->path.to = a->path.from;
    pg_agenda_cancel(agenda, &a->pump);
    pg_agenda_cancel(agenda, &b->pump);
    if (a->initiator != b->initiator)
        pg_sim_expect(a->initiator ? a : b, (struct pg_sim_segment){.kind = PG_SEGMENT_HANDSHAKE},
                      delay);
}

static pg_time latency_to(const struct pg_sim_socket *socket, struct pg_sim_host *host)
{
    return pg_sim_latency((struct pg_sim_path){.from = socket->path.from, .to = host});
}

static void accept_direct(struct pg_sim_socket *socket, struct pg_sim_host *host)
{
    struct pg_sim_socket *accepted =
        open_socket(host, PG_NODE_LINK_ACCEPTED | ++host->sim->accepted);
    accepted->local = socket->remote;
    accepted->remote = socket->local;
    connect_ends(socket, accepted, latency_to(socket, host));
}

/* A router lets a packet in only from where its host is dialling, and to the port that it uses. */
static bool punch(struct pg_sim_socket *socket, struct pg_sim_host *host)
{
    PG_EACH (each, host->sockets) {
        struct pg_sim_socket *other = *each;
        if (other->route == PG_ROUTE_PUNCHED && !other->path.to &&
            pg_address_equal(&other->local, &socket->remote) &&
            pg_address_equal(&other->remote, &socket->local)) {
            connect_ends(socket, other, latency_to(socket, host));
            return true;
        }
    }
    return false;
}

void pg_sim_relay(struct pg_sim_host *host, struct pg_action *action)
{
    const pg_time now = host->sim->agenda.now;
    while (host->splices.count && host->splices.items[0].until < now)
        PG_REMOVE(host->splices, 0);
    PG_PUSH(host->splices, (struct pg_sim_splice){{action->id, action->peer}, now + TICKET_LIFE});
}

/* The ticket that goes with this one, or NULL. */
static const struct pg_id *other_ticket(const struct pg_sim_host *relay, const struct pg_id *ticket)
{
    PG_EACH (splice, relay->splices)
        for (int i = 0; i < 2 && splice->until >= relay->sim->agenda.now; i++)
            if (pg_id_equal(&splice->tickets[i], ticket))
                return &splice->tickets[!i];
    return NULL;
}

/* The ticket is there one round trip later, once TCP has connected. */
static void show_ticket(struct pg_sim_socket *socket, struct pg_sim_host *relay)
{
    const pg_time delay = 2 * latency_to(socket, relay);
    const struct pg_id *wanted = other_ticket(relay, &socket->ticket);
    pg_sim_transmit((struct pg_sim_path){.from = socket->path.from, .to = relay}, PG_TICKET_SIZE,
                    false);
    if (!wanted) {
        pg_sim_expect_close(socket, "closed by the relay", delay);
        return;
    }
    socket->path.relay = relay;
    PG_PUSH(relay->carried, socket);
    PG_EACH (other, relay->carried)
        if (*other != socket && !socket->other && !(*other)->path.to &&
            pg_id_equal(&(*other)->ticket, wanted))
            connect_ends(socket, *other, delay);
}

/* False if nothing answers, not even to refuse. */
static bool reach(struct pg_sim_socket *socket, struct pg_sim_host *host)
{
    if (socket->route == PG_ROUTE_PUNCHED && punch(socket, host))
        return true;
    if (host->config.router != PG_ROUTER_NONE)
        return false;
    if (!host->node || socket->remote.port != host->inside.port)
        pg_sim_expect_close(socket, "connection refused", latency_to(socket, host));
    else if (socket->route == PG_ROUTE_RELAYED)
        show_ticket(socket, host);
    else
        accept_direct(socket, host);
    return true;
}

/* The first packet has got as far as it can. TCP sends it again after 1, 2 and 4 seconds. */
static void try_connecting(void *owner)
{
    struct pg_sim_socket *socket = owner;
    struct pg_sim_host *from = socket->path.from;
    struct pg_sim *sim = from->sim;
    struct pg_sim_host *host = pg_sim_host_at(sim, &socket->remote);
    const bool gets_there = host && host->powered && host->side == from->side &&
                            !pg_draw_chance(&sim->rng, sim->config.loss);
    if (!gets_there || !reach(socket, host))
        pg_agenda_set(&sim->agenda, &socket->pump,
                      sim->agenda.now + (PG_SECOND << socket->tries++));
}

static struct pg_address source_of(struct pg_sim_host *host, const struct pg_action *action)
{
    const struct pg_sim_socket *via =
        action->route == PG_ROUTE_PUNCHED ? pg_sim_socket_find(host, action->via) : NULL;
    return via && host->config.router != PG_ROUTER_SYMMETRIC ? via->local : pg_sim_new_port(host);
}

void pg_sim_dial(struct pg_sim_host *host, struct pg_action *action)
{
    struct pg_sim *sim = host->sim;
    struct pg_sim_socket *socket = open_socket(host, action->link);
    socket->route = action->route;
    socket->initiator = action->initiator || action->route == PG_ROUTE_DIRECT;
    socket->ticket = action->id;
    socket->local = source_of(host, action);
    socket->remote = action->address;
    socket->pump.fire = try_connecting;

    struct pg_sim_host *target = pg_sim_host_at(sim, &action->address);
    if (pg_address_equal(&action->address, &host->inside))
        pg_sim_expect_close(socket, "that address is this node itself", 0);
    else if (target)
        pg_agenda_set(&sim->agenda, &socket->pump, sim->agenda.now + latency_to(socket, target));
}
