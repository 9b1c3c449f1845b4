/* sim/scenario.h: what to emulate, as the user states it. docs/emulator.md lists the keys.
 *
 * A key is an attribute of <scenario>, such as "hosts"; of an element inside it, such as
 * "network.loss"; or of a named one, such as "group.fast.speed". Start from the defaults, read the
 * file, set any overrides, then complete it. */
#ifndef PG_SIM_SCENARIO_H
#define PG_SIM_SCENARIO_H

#include "sim/sim.h"
#include "sim/traits.h"

/* A <group> of hosts, or an <application>. */
struct pg_class {
    char *name, *trace_path; /* the path may be NULL */
    struct pg_terms terms;   /* of an application */
    struct pg_traits traits;
    struct pg_trace members; /* once complete: the trace's rows, or else the traits alone */
};

/* Each `start` is measured from the beginning of `duration`. */
struct pg_scenario {
    char *folder; /* that paths are relative to, with its slash */
    uint64_t seed, hosts, max_connections, pace, checkpoints, deputies, one_group;
    pg_time join, settle, idle, duration; /* the phases of a run, in order */
    pg_time clock_skew;
    double converge, epsilon;
    struct pg_terms terms; /* its scheduler and policy */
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
        pg_time start;
        struct pg_sim_job_config config;
    } job;
    struct pg_traits devices; /* what every group inherits */
    PG_VEC(struct pg_class) groups;
    PG_VEC(struct pg_class) applications;
};

struct pg_scenario pg_scenario_defaults(void);
void pg_scenario_free(struct pg_scenario *scenario);

bool pg_scenario_read(struct pg_scenario *scenario, const char *path, struct pg_error *error);

/* The error does not say where the key was written: the caller adds that. */
bool pg_scenario_set(struct pg_scenario *scenario, const char *key, const char *value,
                     struct pg_error *error);

/* Read the traces, and check that the keys agree with each other. Call it once. */
bool pg_scenario_complete(struct pg_scenario *scenario, struct pg_error *error);

/* For the reader. */

/* Whether this may be an element inside <scenario>. If not, the error lists those that may. */
bool pg_scenario_has_element(const char *name, struct pg_error *error);

/* Whether there may be several such elements, each with a name. */
bool pg_scenario_is_class(const char *element);
bool pg_scenario_add_class(struct pg_scenario *scenario, const char *element, const char *name,
                           struct pg_error *error);

#endif
