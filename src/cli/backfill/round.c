#include "cli/backfill/round.h"

#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/backfill/decide.h"
#include "cli/backfill/folder.h"
#include "cli/backfill/job.h"

/* A dry run's lines are its result. Frees `line`. */
static void say(const struct pg_backfill_settings *settings, char *line)
{
    pg_text_clean(line);
    if (settings->dry_run)
        puts(line);
    else if (!settings->quiet)
        pg_log("%s", line);
    free(line);
}

static bool use_partition(struct pg_cluster *cluster, const char *name, struct pg_error *error)
{
    bool found = false;
    PG_EACH (node, cluster->nodes)
        if (strcmp(node->partition, name) == 0)
            found = node->usable = true;
    return found ||
           pg_fail(error, PG_BAD_INPUT, "--partition: the cluster has no nodes in '%s'", name);
}

static bool has_usable_node(const struct pg_cluster *cluster)
{
    PG_EACH (node, cluster->nodes)
        if (node->usable)
            return true;
    return false;
}

static bool choose_partitions(struct pg_cluster *cluster, const char *list, struct pg_error *error)
{
    if (!list)
        return has_usable_node(cluster) ||
               pg_fail(error, PG_BAD_INPUT,
                       "the cluster has no nodes in a default partition; give --partition");
    PG_EACH (node, cluster->nodes)
        node->usable = false;
    char *copy = pg_strdup(list), *rest = copy;
    bool known = true;
    for (const char *name; known && (name = strsep(&rest, ","));)
        known = use_partition(cluster, name, error);
    free(copy);
    return known;
}

/* Whoever starts the command afresh has probably mended what was wrong. Cron has not. */
static void mark_resting(const struct pg_rounds *rounds, struct pg_cluster *cluster)
{
    const struct pg_backfill_settings *settings = rounds->settings;
    PG_EACH (node, cluster->nodes) {
        if (!node->usable || pg_cluster_holds(cluster, node->name))
            continue;
        if (!rounds->has_looked && !settings->once)
            pg_backfill_forget_start(settings->home, node->name);
        else if (node->idle)
            node->resting = pg_backfill_rests(settings->home, node->name);
    }
}

static void remember_own(struct pg_rounds *rounds, const struct pg_cluster *cluster)
{
    rounds->own.count = 0;
    PG_EACH (job, cluster->own)
        PG_PUSH(rounds->own, *job);
}

static char *describe(const struct pg_withdrawal *withdrawal)
{
    if (withdrawal->cause == PG_WITHDRAW_WANTED)
        return pg_format("job %s is waiting for nodes", withdrawal->rival);
    return pg_strdup(withdrawal->cause == PG_WITHDRAW_TAKEN ? "the node is no longer idle"
                                                            : "back-fill is giving it up");
}

static bool withdraw(const struct pg_backfill_settings *settings,
                     const struct pg_decision *decision, struct pg_error *error)
{
    PG_VEC(struct pg_own_job) jobs = {0};
    PG_EACH (each, decision->withdraw) {
        char *why = describe(each);
        say(settings,
            pg_format("%s job %s from %s: %s", settings->dry_run ? "would withdraw" : "withdrawing",
                      each->job->id, each->job->node, why));
        free(why);
        if (settings->dry_run)
            continue;
        pg_backfill_forget_start(settings->home, each->job->node);
        PG_PUSH(jobs, *each->job);
    }
    const bool done = !jobs.count || settings->batch.adapter->cancel(&settings->batch, jobs.items,
                                                                     jobs.count, error);
    free(jobs.items);
    return done;
}

/* sbatch may put its cluster's name after the id. */
static void note_job(struct pg_rounds *rounds, const struct pg_cluster_node *node, char *id)
{
    struct pg_own_job job = {.state = PG_OWN_PENDING};
    id[strcspn(id, ";\r\n")] = '\0';
    if (pg_cluster_name(job.id, id) && pg_cluster_name(job.node, node->name))
        PG_PUSH(rounds->own, job);
    say(rounds->settings, pg_format("submitted job %s for %s, with %u GPU%s", id, node->name,
                                    node->gpus, node->gpus == 1 ? "" : "s"));
}

static bool submit(struct pg_rounds *rounds, const struct pg_cluster_node *node,
                   struct pg_error *error)
{
    const struct pg_backfill_settings *settings = rounds->settings;
    struct pg_words command = pg_backfill_job_command(settings, node->name);
    char *log = pg_backfill_log_path(settings->home, node->name);
    struct pg_buf output = {0};
    pg_backfill_note_start(settings->home, node->name);
    const bool accepted = settings->batch.adapter->submit(
        &settings->batch, &(struct pg_batch_job){node, &command, log}, &output, error);
    char *id = pg_buf_take(&output);
    if (accepted)
        note_job(rounds, node, id);
    else
        pg_backfill_note_refusal(settings->home, node->name);
    free(id);
    free(log);
    pg_words_free(&command);
    return accepted;
}

/* A limit on a user's jobs refuses some. A wrong account refuses all, and that is an error. */
static bool start(struct pg_rounds *rounds, const struct pg_decision *decision,
                  struct pg_error *error)
{
    const struct pg_backfill_settings *settings = rounds->settings;
    size_t refused = 0;
    PG_EACH (each, decision->start) {
        const struct pg_cluster_node *node = *each;
        if (settings->dry_run)
            say(settings, pg_format("would submit a job for %s in %s, with %u GPU%s", node->name,
                                    node->partition, node->gpus, node->gpus == 1 ? "" : "s"));
        else
            refused += !submit(rounds, node, error);
    }
    if (!refused)
        return true;
    rounds->more = false;
    if (refused == decision->start.count && !decision->kept)
        return false;
    pg_log("%zu of %zu jobs were refused, and their nodes rest: %s", refused, decision->start.count,
           error->text);
    return true;
}

/* Only when it changes, since most rounds find everything as it was. */
static void summarise(struct pg_rounds *rounds, const struct pg_cluster *cluster)
{
    size_t jobs[PG_OWN_LEAVING + 1] = {0}, idle = 0, resting = 0;
    PG_EACH (job, cluster->own)
        jobs[job->state]++;
    PG_EACH (node, cluster->nodes) {
        idle += node->usable && node->idle;
        resting += node->resting;
    }
    char text[sizeof rounds->summary];
    snprintf(text, sizeof text, "%s: %zu running, %zu pending; %zu nodes idle, %zu resting; %s",
             rounds->settings->batch.job_name, jobs[PG_OWN_RUNNING], jobs[PG_OWN_PENDING], idle,
             resting, cluster->waiting.count ? "other jobs wait" : "no other job waits");
    if (strcmp(text, rounds->summary) != 0)
        say(rounds->settings, pg_strdup(text));
    memcpy(rounds->summary, text, sizeof text);
}

static bool act(struct pg_rounds *rounds, struct pg_cluster *cluster, struct pg_error *error)
{
    const struct pg_backfill_settings *settings = rounds->settings;
    if (!settings->dry_run)
        mark_resting(rounds, cluster);
    remember_own(rounds, cluster);
    summarise(rounds, cluster);
    struct pg_decision decision = pg_backfill_decide(cluster, settings->max_nodes);
    rounds->has_looked = true;
    rounds->more = decision.more;
    rounds->unsure = decision.unsure;
    const bool done = withdraw(settings, &decision, error) && start(rounds, &decision, error);
    if (settings->dry_run && decision.more)
        say(settings, pg_strdup("would look again, and submit more"));
    pg_decision_free(&decision);
    return done;
}

bool pg_backfill_round(struct pg_rounds *rounds, struct pg_error *error)
{
    const struct pg_batch *batch = &rounds->settings->batch;
    struct pg_cluster cluster = {0};
    rounds->more = rounds->unsure = false;
    const bool seen = batch->adapter->look(batch, &cluster, error);
    const bool chosen = seen && choose_partitions(&cluster, rounds->settings->partitions, error);
    const bool done = chosen && act(rounds, &cluster, error);
    struct pg_error later;
    if (seen && !chosen && cluster.own.count) /* or else nobody would make way */
        pg_backfill_withdraw_all(rounds, &later);
    pg_cluster_free(&cluster);
    return done;
}

bool pg_backfill_withdraw_all(struct pg_rounds *rounds, struct pg_error *error)
{
    const struct pg_batch *batch = &rounds->settings->batch;
    struct pg_cluster cluster = {0};
    if (!batch->adapter->look(batch, &cluster, error)) {
        pg_cluster_free(&cluster);
        PG_EACH (job, rounds->own)
            PG_PUSH(cluster.own, *job);
    }
    struct pg_decision decision = pg_backfill_decide(&cluster, 0);
    const bool done = withdraw(rounds->settings, &decision, error);
    if (done)
        rounds->own.count = 0;
    pg_decision_free(&decision);
    pg_cluster_free(&cluster);
    return done;
}

void pg_rounds_free(struct pg_rounds *rounds)
{
    free(rounds->own.items);
}
