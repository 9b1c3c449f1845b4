/* Swarms for timelines. Unless a test says otherwise, every line has 10 ms of latency and carries
 * 10 MiB a second, and no packet is lost. */
#ifndef PG_TESTS_SIM_SWARM_H
#define PG_TESTS_SIM_SWARM_H

#include "base/rng.h"
#include "sim/sim.h"
#include "support/test.h"

#define MINUTE (60 * PG_SECOND)
#define HOUR (60 * MINUTE)
#define MIB (UINT64_C(1) << 20)

#define LINE_LATENCY (10 * PG_MS)
#define LINE_RATE (10 * MIB)
#define RELAY_RATE MIB

enum { SWARM_MAX = 1024 };

struct swarm {
    struct pg_sim *sim;
    struct pg_rng rng;
    struct pg_sim_host *hosts[SWARM_MAX];
    size_t count;
};

/* With this many public hosts that donate nothing, after they have had a minute to settle. */
struct swarm *swarm_new(size_t hosts, double loss);
void swarm_free(struct swarm *swarm);

/* Fills in what `config` leaves as 0, starts the host and waits until it has joined. */
struct pg_sim_host *swarm_add(struct swarm *swarm, struct pg_sim_host_config config);

void swarm_run(struct swarm *swarm, pg_time duration);

/* Each waits for the end. */
const struct pg_sim_answer *swarm_ping(struct swarm *swarm, struct pg_sim_host *from,
                                       const struct pg_sim_host *to, uint64_t bytes);
const struct pg_sim_outcome *swarm_finish(struct swarm *swarm, const struct pg_sim_outcome *job);

/* How many of this many lookups, from random members to random ids, are correct. */
unsigned swarm_look_up(struct swarm *swarm, unsigned count);

/* Asserts that the job is done, with every row computed rightly. */
void assert_job_is_right(const struct pg_sim_outcome *job);

uint64_t rows_by(const struct pg_sim_outcome *job, const struct pg_sim_host *host);

/* Whether `host` has a link to `peer` now, and if `route` is not NULL, of what sort. */
bool is_linked(const struct pg_sim_host *host, const struct pg_sim_host *peer,
               enum pg_route *route);

#endif
