/* sim/scenario.h: what to emulate, as the user states it. docs/emulator.md lists the keys.
 *
 * A key is an attribute of <scenario>, such as "hosts", or of an element inside it, such as
 * "network.loss". Start from the defaults, read the file, set any overrides, then check. */
#ifndef PG_SIM_SCENARIO_H
#define PG_SIM_SCENARIO_H

#include "base/error.h"
#include "sim/sim.h"

/* Each `start` is measured from the beginning of `duration`. */
struct pg_scenario {
    uint64_t seed, hosts, max_connections;
    pg_time join, settle, idle, duration; /* the phases of a run, in order */
    pg_time clock_skew;
    struct {
        double cone, symmetric;
    } routers;
    struct {
        pg_time latency_min, latency_max;
        uint64_t upload, download, relay_rate;
        double loss;
    } network;
    struct {
        double replaced, restarted; /* shares of the hosts, each hour */
        double goodbyes, power_cuts, moved;
        pg_time downtime;
    } churn;
    struct {
        pg_time start, length;
        double share;
    } partition;
    struct {
        pg_time start;
        uint64_t count;
    } lookups;
    struct {
        double share, speed_min, speed_max, wrong;
    } devices;
    struct {
        pg_time start;
        struct pg_sim_job_config config;
    } job;
};

struct pg_scenario pg_scenario_defaults(void);

bool pg_scenario_read(struct pg_scenario *scenario, const char *path, struct pg_error *error);

/* The error does not say where the key was written: the caller adds that. */
bool pg_scenario_set(struct pg_scenario *scenario, const char *key, const char *value,
                     struct pg_error *error);

/* Whether the keys agree with each other. */
bool pg_scenario_check(const struct pg_scenario *scenario, struct pg_error *error);

/* Whether this may be an element inside <scenario>. If not, the error lists those that may. */
bool pg_scenario_has_element(const char *name, struct pg_error *error);

#endif
