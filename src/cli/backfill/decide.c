#include "cli/backfill/decide.h"

/* A node that another job waits for. */
struct claim {
    const char *node;
    const struct pg_waiting_job *by;
};

struct view {
    const struct pg_cluster *cluster;
    PG_VEC(struct claim) claims;
};

/* One that surely waits, before one that may. */
static const struct pg_waiting_job *rival_in(const struct pg_cluster *cluster,
                                             const char *partition)
{
    const struct pg_waiting_job *rival = NULL;
    PG_EACH (job, cluster->waiting) {
        if (strcmp(job->partition, partition) != 0)
            continue;
        if (!job->unsure)
            return job;
        rival = job;
    }
    return rival;
}

static void list_claims(struct view *view)
{
    PG_EACH (node, view->cluster->nodes) {
        const struct pg_waiting_job *rival = rival_in(view->cluster, node->partition);
        if (rival)
            PG_PUSH(view->claims, (struct claim){node->name, rival});
    }
}

static const struct pg_waiting_job *rival_for(const struct view *view, const char *node)
{
    const struct pg_waiting_job *rival = NULL;
    PG_EACH (claim, view->claims)
        if (strcmp(claim->node, node) == 0 && (!rival || rival->unsure))
            rival = claim->by;
    return rival;
}

static bool is_idle(const struct pg_cluster *cluster, const char *name)
{
    PG_EACH (node, cluster->nodes)
        if (node->idle && strcmp(node->name, name) == 0)
            return true;
    return false;
}

/* `room` is how many jobs in this state may stay. */
static void review(const struct view *view, enum pg_own_state state, size_t room,
                   struct pg_decision *decision)
{
    PG_EACH (job, view->cluster->own) {
        if (job->state != state)
            continue;
        const struct pg_waiting_job *rival = rival_for(view, job->node);
        decision->unsure |= rival && rival->unsure;
        if (rival && !rival->unsure) {
            PG_PUSH(decision->withdraw, (struct pg_withdrawal){job, PG_WITHDRAW_WANTED, rival->id});
        } else if (state == PG_OWN_PENDING && !is_idle(view->cluster, job->node)) {
            PG_PUSH(decision->withdraw, (struct pg_withdrawal){job, PG_WITHDRAW_TAKEN, NULL});
        } else if (room == 0) {
            PG_PUSH(decision->withdraw, (struct pg_withdrawal){job, PG_WITHDRAW_EXCESS, NULL});
        } else {
            room--;
            decision->kept++;
        }
    }
}

static size_t count_own(const struct pg_cluster *cluster, enum pg_own_state state)
{
    size_t count = 0;
    PG_EACH (job, cluster->own)
        count += job->state == state;
    return count;
}

static bool is_chosen(const struct pg_decision *decision, const char *name)
{
    PG_EACH (node, decision->start)
        if (strcmp((*node)->name, name) == 0)
            return true;
    return false;
}

static const struct pg_cluster_node *best_free_node(const struct view *view,
                                                    const struct pg_decision *decision)
{
    const struct pg_cluster_node *best = NULL;
    PG_EACH (node, view->cluster->nodes)
        if (node->idle && node->usable && !node->resting && (!best || node->gpus > best->gpus) &&
            !is_chosen(decision, node->name) && !pg_cluster_holds(view->cluster, node->name) &&
            !rival_for(view, node->name))
            best = node;
    return best;
}

/* A job that is on its way out still has its node, so it counts. */
static void choose_starts(const struct view *view, size_t max_nodes, struct pg_decision *decision)
{
    for (size_t held = view->cluster->own.count; held < max_nodes; held++) {
        const struct pg_cluster_node *node = best_free_node(view, decision);
        decision->more = node && decision->start.count == PG_BACKFILL_STARTS_MAX;
        if (!node || decision->more)
            return;
        PG_PUSH(decision->start, node);
    }
}

struct pg_decision pg_backfill_decide(const struct pg_cluster *cluster, size_t max_nodes)
{
    struct view view = {.cluster = cluster};
    struct pg_decision decision = {0};
    list_claims(&view);
    const size_t running = count_own(cluster, PG_OWN_RUNNING);
    review(&view, PG_OWN_PENDING, max_nodes - PG_MIN(running, max_nodes), &decision);
    review(&view, PG_OWN_RUNNING, max_nodes, &decision);
    choose_starts(&view, max_nodes, &decision);
    free(view.claims.items);
    return decision;
}

void pg_decision_free(struct pg_decision *decision)
{
    free(decision->withdraw.items);
    free(decision->start.items);
}
