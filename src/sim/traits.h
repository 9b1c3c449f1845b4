/* sim/traits.h: what hosts or jobs of one sort are like. Each trait is a distribution, from which
 * every host or job draws its own value. docs/emulator.md lists them. */
#ifndef PG_SIM_TRAITS_H
#define PG_SIM_TRAITS_H

#include "base/alloc.h"
#include "base/error.h"
#include "sim/value.h"

enum pg_host_trait {
    PG_HOST_WEIGHT,
    PG_HOST_SHARE,
    PG_HOST_SPEED,
    PG_HOST_BOAST,
    PG_HOST_MEMORY,
    PG_HOST_RUN_MEAN,
    PG_HOST_RUN_SIGMA,
    PG_HOST_CONTACT,
    PG_HOST_CONTACT_SHAPE,
    PG_HOST_ERROR,
    PG_HOST_WRONG,
    PG_HOST_AVAILABILITY,
    PG_HOST_DOWN,
    PG_HOST_SERVICE,
    PG_HOST_LATENCY,
    PG_HOST_UPLOAD,
    PG_HOST_DOWNLOAD,
    PG_HOST_PER_OWNER,
    PG_HOST_OWNER,
    PG_HOST_MODEL,
    PG_HOST_SABOTEURS,
    PG_HOST_LYING,
    PG_HOST_COLLUDES,
    PG_HOST_ONE_ROW,
    PG_HOST_SEES_CHECKS,
    PG_HOST_SLEEPS,
    PG_HOST_LIES,
    PG_HOST_REJOINS,
    PG_HOST_PASSES,
    PG_HOST_RECORD,
    PG_HOST_TRAITS
};

enum pg_job_trait {
    PG_APP_JOBS,
    PG_APP_START,
    PG_APP_INTERVAL,
    PG_APP_ROWS,
    PG_APP_ROW_COST,
    PG_APP_ROW_BYTES,
    PG_APP_RESULT_BYTES,
    PG_APP_TASK_ROWS,
    PG_APP_CHUNK_ROWS,
    PG_APP_WHOLE,
    PG_APP_BUILD,
    PG_APP_KNOWN,
    PG_APP_REMOTE,
    PG_APP_SPEED,
    PG_APP_MAX_CONNECTIONS,
    PG_APP_TRAITS
};

enum pg_sort { PG_OF_HOSTS, PG_OF_JOBS };

/* With only `sort` set, none is given. */
struct pg_traits {
    enum pg_sort sort;
    uint32_t given; /* a bit for each */
    struct pg_spread of[PG_HOST_TRAITS];
};

/* The error names the key as `prefix` and `name`. */
bool pg_traits_set(struct pg_traits *traits, const char *prefix, const char *name,
                   const char *value, struct pg_error *error);

/* Take from `from` those that are not given. */
void pg_traits_inherit(struct pg_traits *traits, const struct pg_traits *from);

static inline bool pg_traits_have(const struct pg_traits *traits, unsigned trait)
{
    return traits->given >> trait & 1;
}

/* One that is not given has its default. */
double pg_traits_draw(const struct pg_traits *traits, unsigned trait, struct pg_rng *rng);

/* A trace: a CSV file whose headers are traits, and whose empty cells are not given. */
struct pg_trace {
    struct pg_traits *items;
    size_t count, capacity;
};

/* The owner frees `items`, whatever the result. */
bool pg_trace_read(struct pg_trace *trace, enum pg_sort sort, const char *path,
                   struct pg_error *error);

#endif
