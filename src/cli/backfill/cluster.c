#include "cli/backfill/cluster.h"

void pg_cluster_free(struct pg_cluster *cluster)
{
    free(cluster->nodes.items);
    free(cluster->own.items);
    free(cluster->waiting.items);
    *cluster = (struct pg_cluster){0};
}

bool pg_cluster_name(char to[PG_CLUSTER_NAME_MAX], const char *text)
{
    const size_t length = strlen(text);
    if (length == 0 || length >= PG_CLUSTER_NAME_MAX || text[0] == '-' || text[0] == '.')
        return false;
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)text[i] <= ' ' || text[i] == '/')
            return false;
    memcpy(to, text, length + 1);
    return true;
}

bool pg_cluster_add_waiting(struct pg_cluster *cluster, const char *id, char *partitions,
                            bool unsure)
{
    struct pg_waiting_job job = {.unsure = unsure};
    for (const char *partition; (partition = strsep(&partitions, ","));) {
        if (!pg_cluster_name(job.id, id) || !pg_cluster_name(job.partition, partition))
            return false;
        PG_PUSH(cluster->waiting, job);
    }
    return true;
}

bool pg_cluster_holds(const struct pg_cluster *cluster, const char *node)
{
    PG_EACH (job, cluster->own)
        if (strcmp(job->node, node) == 0)
            return true;
    return false;
}
