/* sim/logs.h: the logs of jobs on a host's disk. A line is durable only once a sync that began
 * after it has ended. */
#ifndef PG_SIM_LOGS_H
#define PG_SIM_LOGS_H

#include "sim/sim.h"

void pg_sim_logs_perform(struct pg_sim_host *host, struct pg_action *action);

/* Tell a node that has just started of every line. */
void pg_sim_logs_recall(struct pg_sim_host *host);

/* Of the lines that are not durable, some are lost and some are torn. */
void pg_sim_logs_cut_power(struct pg_sim_host *host);

/* Whether results for any of these rows were durable on the host when its node last started. */
bool pg_sim_logs_had(const struct pg_sim_host *host, const struct pg_id *job, struct pg_range rows);

void pg_sim_logs_erase(struct pg_sim_host *host);

#endif
