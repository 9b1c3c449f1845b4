/* cli/figures.h: what an emulated or a real run measured, as JSON and as lines for people. */
#ifndef PG_CLI_FIGURES_H
#define PG_CLI_FIGURES_H

#include <jansson.h>

#include "sim/study.h"

/* Add keys for throughput, latency and predictions to `object`. */
void pg_figures_add(json_t *object, const struct pg_figures *figures);

/* A new object. */
json_t *pg_figures_of_study(const struct pg_scenario *scenario, const struct pg_findings *findings);

/* A new object of the plain values in `result`, whose keys are paths like latency.execution.mean.
 * Arrays are left out. */
json_t *pg_figures_flatten(const json_t *result);

/* One such value, for the caller to free. */
char *pg_figures_text(const json_t *value);

/* A line for each. */
void pg_figures_show(const json_t *result);

#endif
