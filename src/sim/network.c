#include "sim/network.h"

#include <assert.h>
#include <math.h>

#include "sim/draw.h"

enum {
    FIRST_SUBNET = 11 << 16, /* 11.0.0.0 to 99.255.255.255 are all public */
    SUBNETS_MAX = (100 << 16) - FIRST_SUBNET,
    SUBNET_HOSTS = 254,
    HOME_SUBNET = 192 << 16 | 168 << 8 | 1,

    FIRST_PORT = 32768, /* of outgoing connections */
    PORTS = 28232,

    PACKET_SIZE = 1448,
    PACKETS_TO_NOTICE_LOSS = 4, /* with fewer, TCP has to wait for its timer */
};

#define LONGEST_RESEND (120 * PG_SECOND)

static struct pg_address address_of(size_t subnet, size_t index)
{
    return (struct pg_address){{[10] = 0xff,
                                0xff,
                                (uint8_t)(subnet >> 16),
                                (uint8_t)(subnet >> 8),
                                (uint8_t)subnet,
                                (uint8_t)(index + 1)},
                               PG_DEFAULT_PORT};
}

static struct pg_sim_subnet *subnet_of(const struct pg_sim *sim, const struct pg_address *address)
{
    const uint8_t *ip = address->ip + 12;
    const size_t index = (size_t)(ip[0] << 16 | ip[1] << 8 | ip[2]) - FIRST_SUBNET;
    return pg_address_is_ipv4(address) && index < sim->subnets.count ? &sim->subnets.items[index]
                                                                     : NULL;
}

static struct pg_sim_host **place_of(const struct pg_sim *sim, const struct pg_address *address)
{
    const struct pg_sim_subnet *subnet = subnet_of(sim, address);
    const size_t index = (size_t)address->ip[15] - 1;
    return subnet && index < subnet->hosts.count ? &subnet->hosts.items[index] : NULL;
}

struct pg_sim_host *pg_sim_host_at(const struct pg_sim *sim, const struct pg_address *address)
{
    struct pg_sim_host **place = place_of(sim, address);
    return place ? *place : NULL;
}

void pg_sim_give_address(struct pg_sim_host *host, const struct pg_sim_host *neighbour)
{
    struct pg_sim *sim = host->sim;
    struct pg_sim_subnet *subnet = neighbour ? subnet_of(sim, &neighbour->outside) : NULL;
    if (!subnet || subnet->hosts.count == SUBNET_HOSTS) {
        assert(sim->subnets.count < SUBNETS_MAX);
        PG_PUSH(sim->subnets, (struct pg_sim_subnet){0});
        subnet = &sim->subnets.items[sim->subnets.count - 1];
    }
    host->outside =
        address_of(FIRST_SUBNET + (size_t)(subnet - sim->subnets.items), subnet->hosts.count);
    host->inside = host->config.router == PG_ROUTER_NONE
                       ? host->outside
                       : address_of(HOME_SUBNET, pg_rng_below(&sim->rng, SUBNET_HOSTS));
    PG_PUSH(subnet->hosts, host);
}

void pg_sim_move(struct pg_sim_host *host)
{
    struct pg_sim_host **place = place_of(host->sim, &host->outside);
    assert(!host->node && place);
    *place = NULL;
    pg_sim_give_address(host, NULL);
}

struct pg_address pg_sim_new_port(struct pg_sim_host *host)
{
    struct pg_address address = host->outside;
    address.port = FIRST_PORT + host->ports_used++ % PORTS;
    return address;
}

void pg_sim_set_side(struct pg_sim_host *host, unsigned side)
{
    host->side = side;
}

pg_time pg_sim_latency(struct pg_sim_path path)
{
    const pg_time detour = path.relay ? 2 * path.relay->config.latency : 0;
    return path.from->config.latency + detour + path.to->config.latency;
}

bool pg_sim_is_open(struct pg_sim_path path)
{
    return path.from->side == path.to->side && (!path.relay || path.relay->side == path.to->side);
}

struct transfer {
    pg_time now, done_at;
    uint64_t bytes;
    bool bulk;
};

static void occupy(struct transfer *transfer, pg_time *free_at, uint64_t rate)
{
    const pg_time time = (pg_time)((transfer->bytes * PG_SECOND + rate - 1) / rate);
    *free_at = PG_MAX(*free_at, transfer->now) + time;
    transfer->done_at = PG_MAX(transfer->done_at, transfer->bulk ? *free_at : transfer->now + time);
}

static void hop(struct transfer *transfer, struct pg_sim_host *from, struct pg_sim_host *to)
{
    from->usage.bytes_sent += transfer->bytes;
    from->sim->totals.bytes_sent += transfer->bytes;
    occupy(transfer, &from->uplink_free_at, from->config.upload);
    occupy(transfer, &to->downlink_free_at, to->config.download);
}

pg_time pg_sim_transmit(struct pg_sim_path path, uint64_t bytes, bool bulk)
{
    const struct pg_sim *sim = path.from->sim;
    struct transfer transfer = {sim->agenda.now, sim->agenda.now, bytes, bulk};
    hop(&transfer, path.from, path.relay ? path.relay : path.to);
    if (path.relay)
        hop(&transfer, path.relay, path.to);
    if (path.relay && sim->config.relay_rate)
        occupy(&transfer, &path.relay->relay_free_at, sim->config.relay_rate);
    return transfer.done_at;
}

pg_time pg_sim_loss_delay(struct pg_sim_path path, uint64_t bytes)
{
    struct pg_sim *sim = path.from->sim;
    const double loss = sim->config.loss;
    const uint64_t packets = bytes / PACKET_SIZE + 1;
    if (!pg_draw_chance(&sim->rng, packets == 1 ? loss : 1 - pow(1 - loss, (double)packets)))
        return 0;

    const pg_time round_trip = 2 * pg_sim_latency(path);
    pg_time wait = round_trip + PG_SIM_RESEND_AFTER;
    pg_time delay = packets < PACKETS_TO_NOTICE_LOSS ? wait : round_trip;
    while (pg_draw_chance(&sim->rng, loss)) {
        wait = PG_MIN(2 * wait, LONGEST_RESEND);
        delay += wait;
    }
    return delay;
}
