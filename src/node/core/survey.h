/* node/core/survey.h: meeting members at large, for a job or for `peers`.
 *
 * There is no key under which donors sign up, since every submitter would crowd round it. A
 * survey looks up random ids instead, spread evenly over the id space, and gets the record of each
 * member that it meets and of those that they relay for. */
#ifndef PG_NODE_CORE_SURVEY_H
#define PG_NODE_CORE_SURVEY_H

#include "node/core/state.h"

struct pg_survey *pg_survey_new(void);
void pg_survey_free(struct pg_survey *survey);

/* Meet about `wanted` dialable members of the region, or all if it has fewer, and those that they
 * relay for, whatever their ids. Surveys take turns; one of a region that is already waiting or
 * under way joins that one. Each is of another random sample. node->news rises when one ends. */
void pg_survey_begin(struct pg_node *node, const struct pg_region *region, size_t wanted);

/* Whether any is waiting or under way. */
bool pg_survey_is_running(const struct pg_node *node);

/* About how many members can be dialled, this node included. Exact in a small swarm. */
size_t pg_swarm_size(const struct pg_node *node);

/* PG_EVENT_SURVEY. */
void pg_survey_ask(struct pg_node *node, const struct pg_event *event);

#endif
