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

/* Harmless while one is under way. */
void pg_survey_begin(struct pg_node *node);

/* PG_EVENT_SURVEY. */
void pg_survey_ask(struct pg_node *node, const struct pg_event *event);

#endif
