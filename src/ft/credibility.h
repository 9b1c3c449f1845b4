/* ft/credibility.h: what a node thinks of a peer's honesty, and Sarmenta's rules for weighing its
 * votes. No I/O. docs/trust.md has the formulas. */
#ifndef PG_FT_CREDIBILITY_H
#define PG_FT_CREDIBILITY_H

#include "net/identity.h"
#include "sched/standing.h"

enum { PG_DISHONEST_PERCENT = 35 }; /* of a swarm, at most: the assumption behind every figure */

/* The values are stored: add only at the end. */
enum pg_regard {
    PG_REGARD_NONE,
    PG_REGARD_TRUSTED, /* by the owner: it is not checked, and may check others */
    PG_REGARD_CAUGHT,  /* in a lie that rounding cannot explain: it gets no work from this node */
    PG_REGARD_BANNED,  /* by the owner: it gets none, and is given none */
};

/* It outlives a restart, and the peer's being forgotten. */
struct pg_repute {
    struct pg_id id;
    char name[PG_NAME_MAX];
    enum pg_regard regard;
    uint64_t passes; /* checks, since it last failed one */
    struct pg_track track;
};

static inline bool pg_repute_is_banned(const struct pg_repute *repute)
{
    return repute->regard >= PG_REGARD_CAUGHT;
}

/* Of a peer that has passed this many checks; and its logarithmic odds. */
double pg_credibility(uint64_t passes);
double pg_log_odds(uint64_t passes);

/* Likewise, but 1 if it is trusted and 0 if it is banned. */
double pg_repute_credibility(const struct pg_repute *repute);

/* Of one of a task's groups of agreeing results. Each has the sum of its voters' log odds. */
double pg_group_credibility(const double *log_odds, size_t groups, size_t which);

/* Whether it is enough to accept a result. */
bool pg_is_credible(double credibility, double epsilon);

#endif
