#include <assert.h>
#include <sodium.h>

#include "sim/job.h"
#include "sim/link.h"

struct pg_sim *pg_sim_new(const struct pg_sim_config *config)
{
    assert(config->loss < 1);
    struct pg_sim *sim = pg_alloc(1, sizeof *sim);
    sim->config = *config;
    sim->rng = pg_rng_seeded(config->seed);
    return sim;
}

void pg_sim_free(struct pg_sim *sim)
{
    while (sim->running.count)
        pg_sim_stop(sim->running.items[0], PG_STOP_POWER_CUT);
    PG_EACH (host, sim->hosts)
        pg_sim_host_free(*host);
    PG_EACH (subnet, sim->subnets)
        free(subnet->hosts.items);
    PG_EACH (question, sim->questions)
        free(*question);
    PG_EACH (job, sim->jobs)
        pg_sim_job_free(*job);
    pg_sim_free_spare_segments(sim);
    pg_agenda_free(&sim->agenda);
    free(sim->hosts.items);
    free(sim->running.items);
    free(sim->subnets.items);
    free(sim->questions.items);
    free(sim->jobs.items);
    pg_index_free(&sim->jobs_by_id);
    free(sim);
}

pg_time pg_sim_now(const struct pg_sim *sim)
{
    return sim->agenda.now;
}

void pg_sim_run_for(struct pg_sim *sim, pg_time duration)
{
    pg_agenda_run(&sim->agenda, sim->agenda.now + duration);
    pg_sim_count_time(sim);
}

void pg_sim_count_time(struct pg_sim *sim)
{
    sim->totals.host_seconds +=
        (double)sim->running.count * pg_seconds(sim->agenda.now - sim->counted_at);
    sim->counted_at = sim->agenda.now;
}

struct pg_sim_totals pg_sim_totals(const struct pg_sim *sim)
{
    return sim->totals;
}

/* The digest so far is the key of the next hash. */
static void absorb(struct pg_sim_totals *totals, const void *bytes, size_t size)
{
    uint8_t next[sizeof totals->digest];
    crypto_shorthash_siphashx24(next, bytes, size, totals->digest);
    memcpy(totals->digest, next, sizeof next);
}

void pg_sim_digest(struct pg_sim_host *host, const struct pg_event *event)
{
    struct pg_sim *sim = host->sim;
    const struct pg_sim_payload *payload = event->payload;
    const uint64_t facts[] = {
        (uint64_t)sim->agenda.now, host->index << 8 | event->kind, event->link ^ event->number,
        payload ? payload->fingerprint : event->size,
        pg_sim_blob_fingerprint(&event->id) ^ pg_sim_blob_fingerprint(&event->peer)};
    absorb(&sim->totals, facts, sizeof facts);
    if (event->message.size)
        absorb(&sim->totals, event->message.data, event->message.size);
    sim->totals.events++;
}

struct pg_sim_host *pg_sim_pick(struct pg_sim *sim, bool (*suits)(const struct pg_sim_host *host))
{
    bool any = false;
    for (size_t i = 0; i < sim->running.count && !any; i++)
        any = suits(sim->running.items[i]);
    while (any) {
        struct pg_sim_host *host = sim->running.items[pg_rng_below(&sim->rng, sim->running.count)];
        if (suits(host))
            return host;
    }
    return NULL;
}

bool pg_sim_is_member(const struct pg_sim_host *host)
{
    return host->node && host->disk.joined;
}

bool pg_sim_is_public_member(const struct pg_sim_host *host)
{
    return pg_sim_is_member(host) && host->config.router == PG_ROUTER_NONE;
}

struct pg_sim_payload *pg_sim_payload_new(uint64_t size, uint64_t fingerprint)
{
    const struct pg_sim_payload payload = {.holders = 1, .size = size, .fingerprint = fingerprint};
    return size ? pg_memdup(&payload, sizeof payload) : NULL;
}

struct pg_sim_payload *pg_sim_payload_hold(struct pg_sim_payload *payload)
{
    if (payload)
        payload->holders++;
    return payload;
}

void pg_sim_payload_drop(struct pg_sim_payload *payload)
{
    if (payload && --payload->holders == 0)
        free(payload);
}
