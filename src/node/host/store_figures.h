/* node/host/store_figures.h: a standing and a model as the database holds them: rows of
 * little-endian doubles. Private to store.c. */
#ifndef PG_NODE_HOST_STORE_FIGURES_H
#define PG_NODE_HOST_STORE_FIGURES_H

#include "base/buf.h"
#include "ft/credibility.h"
#include "sched/bayes.h"

void pg_standing_pack(const struct pg_standing *standing, struct pg_buf *out);
void pg_model_pack(const struct pg_bayes *model, struct pg_buf *out);

/* Bytes that no pack could have written give a stranger's standing, or an untrained model. */
struct pg_standing pg_standing_unpack(struct pg_bytes bytes);
struct pg_bayes pg_model_unpack(struct pg_bytes bytes);

/* Only its passes and its track. */
void pg_repute_pack(const struct pg_repute *repute, struct pg_buf *out);
struct pg_repute pg_repute_unpack(struct pg_bytes bytes);

#endif
