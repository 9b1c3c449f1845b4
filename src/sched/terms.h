/* sched/terms.h: how the owner of a job wants it placed. No I/O, and no pointers: copy it freely.
 */
#ifndef PG_SCHED_TERMS_H
#define PG_SCHED_TERMS_H

#include "base/error.h"
#include "base/id.h"
#include "base/time.h"
#include "exec/device.h"
#include "sched/heuristic.h"

/* The scheduler that makes no plan and knows no groups: any idle device gets the next task. */
#define PG_EAGER "eager"

#define PG_DEFAULT_KEEP (PG_SECOND * 3600 * 24 * 7)

/* Zero-initialised means the defaults. The texts are as the user typed them. */
struct pg_terms {
    char scheduler[16];  /* a heuristic's name, or PG_EAGER */
    char peers[2048];    /* only these: names, or the first 8 or more digits of ids, with commas */
    char require[256];   /* only such devices: KEY=VALUE, with commas */
    bool no_checkpoints; /* a task's rows come back all together, or not at all */
    pg_time keep;        /* for how long deputies keep the job */
};

/* Fails with PG_BAD_INPUT, and names the flag. The rest need terms that have passed. */
bool pg_terms_check(const struct pg_terms *terms, struct pg_error *error);

/* NULL for PG_EAGER. */
const struct pg_heuristic *pg_terms_heuristic(const struct pg_terms *terms);

bool pg_terms_allow_peer(const struct pg_terms *terms, const struct pg_id *id, const char *name);
bool pg_terms_allow_device(const struct pg_terms *terms, const struct pg_device *device);

#endif
