#include "swarm.h"

#include "dht/distance.h"

struct swarm *swarm_new(size_t hosts, double loss)
{
    struct swarm *swarm = pg_alloc(1, sizeof *swarm);
    swarm->sim =
        pg_sim_new(&(struct pg_sim_config){.seed = 1, .loss = loss, .relay_rate = RELAY_RATE});
    swarm->rng = pg_rng_seeded(2);
    while (swarm->count < hosts)
        swarm_add(swarm, (struct pg_sim_host_config){0});
    swarm_run(swarm, MINUTE);
    return swarm;
}

void swarm_free(struct swarm *swarm)
{
    pg_sim_free(swarm->sim);
    free(swarm);
}

void swarm_run(struct swarm *swarm, pg_time duration)
{
    pg_sim_run_for(swarm->sim, duration);
}

static void keep_waiting(struct swarm *swarm, pg_time since)
{
    assert_true(pg_sim_now(swarm->sim) < since + HOUR);
    swarm_run(swarm, 10 * PG_MS);
}

struct pg_sim_host *swarm_add(struct swarm *swarm, struct pg_sim_host_config config)
{
    if (!config.latency)
        config.latency = LINE_LATENCY;
    config.upload = config.download = LINE_RATE;
    if (!config.max_connections)
        config.max_connections = PG_DEFAULT_CONNECTIONS;
    struct pg_sim_host *host = pg_sim_add(swarm->sim, &config);
    assert_true(swarm->count < SWARM_MAX);
    swarm->hosts[swarm->count++] = host;
    pg_sim_start(host, 0);
    for (const pg_time since = pg_sim_now(swarm->sim); !pg_sim_is_member(host);)
        keep_waiting(swarm, since);
    return host;
}

static const struct pg_sim_answer *await(struct swarm *swarm, const struct pg_sim_answer *answer)
{
    for (const pg_time since = pg_sim_now(swarm->sim); !answer->given;)
        keep_waiting(swarm, since);
    return answer;
}

const struct pg_sim_answer *swarm_ping(struct swarm *swarm, struct pg_sim_host *from,
                                       const struct pg_sim_host *to, uint64_t bytes)
{
    return await(swarm, pg_sim_ping(from, to, bytes));
}

const struct pg_sim_outcome *swarm_finish(struct swarm *swarm, const struct pg_sim_outcome *job)
{
    for (const pg_time since = pg_sim_now(swarm->sim); !job->report;)
        keep_waiting(swarm, since);
    return job;
}

unsigned swarm_look_up(struct swarm *swarm, unsigned count)
{
    unsigned correct = 0;
    while (count) {
        struct pg_sim_host *host = swarm->hosts[pg_rng_below(&swarm->rng, swarm->count)];
        const struct pg_id target = pg_random_id(&swarm->rng);
        if (pg_sim_is_member(host)) {
            correct += await(swarm, pg_sim_find(host, &target))->good;
            count--;
        }
    }
    return correct;
}

void assert_job_is_right(const struct pg_sim_outcome *job)
{
    assert_int_equal(job->state, PG_JOB_DONE);
    assert_int_equal(job->accepted, job->tasks);
    assert_int_equal(job->accepted, job->report->tasks);
    assert_int_equal(job->wrong, 0);
    assert_true(job->executions >= job->accepted);
}

uint64_t rows_by(const struct pg_sim_outcome *job, const struct pg_sim_host *host)
{
    PG_EACH (share, job->report->shares)
        if (pg_id_equal(&share->peer, pg_sim_id(host)))
            return share->rows;
    return 0;
}

bool is_linked(const struct pg_sim_host *host, const struct pg_sim_host *peer, enum pg_route *route)
{
    struct pg_peer_view view;
    for (size_t i = 0; pg_node_peer(pg_sim_node(host), i, &view); i++) {
        if (view.online && pg_id_equal(&view.contact->id, pg_sim_id(peer))) {
            if (route)
                *route = view.route;
            return true;
        }
    }
    return false;
}
