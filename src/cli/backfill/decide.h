/* cli/backfill/decide.h: which jobs to start and withdraw, from one look at the cluster.
 * No I/O, clock or memory of earlier looks, so a run from cron decides as a long one does. */
#ifndef PG_CLI_BACKFILL_DECIDE_H
#define PG_CLI_BACKFILL_DECIDE_H

#include "cli/backfill/cluster.h"

/* Submitting takes time, in which nobody watches the queue. */
enum { PG_BACKFILL_STARTS_MAX = 16 };

enum pg_withdrawal_cause {
    PG_WITHDRAW_WANTED, /* another job waits in a partition that has the node */
    PG_WITHDRAW_TAKEN,  /* it has not started, and its node is no longer idle */
    PG_WITHDRAW_EXCESS, /* there are more than the user allows */
};

struct pg_withdrawal {
    const struct pg_own_job *job;
    enum pg_withdrawal_cause cause;
    const char *rival; /* the id of the job that waits, if that is the cause */
};

/* Points into the cluster that it was made from. */
struct pg_decision {
    PG_VEC(struct pg_withdrawal) withdraw;        /* pending jobs first */
    PG_VEC(const struct pg_cluster_node *) start; /* those with most GPUs first */
    size_t kept;                                  /* jobs that stay */
    bool more;                                    /* another look would start more */
    bool unsure;                                  /* another look may explain a waiting job */
};

/* What a waiting job needs cannot be known in full, so it gets every node of its partitions. */
struct pg_decision pg_backfill_decide(const struct pg_cluster *cluster, size_t max_nodes);

void pg_decision_free(struct pg_decision *decision);

#endif
