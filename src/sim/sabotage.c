/* Saboteurs. They see more than real ones could, so that each is the worst of its kind. */
#include "sim/draw.h"
#include "sim/job.h"

enum { COMMON_LIE = 0x11e };

/* The rows of a colluder's lie among these, or none. */
static struct pg_range lie_of_fellow(const struct pg_sim_job *job, struct pg_range rows)
{
    const struct pg_grid *grid = &job->plan.grid;
    const uint64_t last = pg_grid_chunk_of(grid, rows.end - 1);
    for (uint64_t chunk = pg_grid_chunk_of(grid, rows.first); chunk <= last; chunk++)
        for (const struct pg_range *lie = NULL; (lie = pg_index_find(&job->lies, chunk, lie));)
            if (pg_range_overlaps(*lie, rows))
                return *lie;
    return (struct pg_range){0};
}

/* A task that has a new author is no longer the one that was lied about. */
static void forget_lies(struct pg_sim_job *job, struct pg_range rows)
{
    const struct pg_grid *grid = &job->plan.grid;
    const uint64_t last = pg_grid_chunk_of(grid, rows.end - 1);
    for (uint64_t chunk = pg_grid_chunk_of(grid, rows.first); job->lies.count && chunk <= last;
         chunk++)
        for (struct pg_range *lie = NULL; (lie = pg_index_find(&job->lies, chunk, lie));)
            if (pg_range_overlaps(*lie, rows))
                *lie = (struct pg_range){0};
}

static void note_lie(struct pg_sim_job *job, struct pg_range rows)
{
    struct pg_range *lie = pg_memdup(&rows, sizeof rows);
    PG_PUSH(job->told, lie);
    pg_index_add(&job->lies, pg_grid_chunk_of(&job->plan.grid, rows.first), lie);
}

static bool is_asleep(const struct pg_sim_host *host, const struct pg_sim_job *job)
{
    const uint64_t sleeps = host->config.conduct.malice.sleeps;
    const struct pg_node *submitter = job->submitter->node;
    return sleeps && (!submitter || pg_node_repute_of(submitter, pg_sim_id(host))->passes < sleeps);
}

/* One with only so many lies keeps them for its own tasks. */
static bool chooses_to_lie(struct pg_sim_host *host, const struct pg_sim_job *job,
                           const struct pg_action *run, enum pg_errand errand)
{
    const struct pg_sim_malice *malice = &host->config.conduct.malice;
    const double part = (double)pg_range_size(run->rows) / (double)pg_task_rows(&run->task);
    if ((malice->sees_checks && errand == PG_ERRAND_SPOT_CHECK) || is_asleep(host, job) ||
        (malice->lies && (errand != PG_ERRAND_NONE || host->lies >= malice->lies)))
        return false;
    return malice->lying == 1 || pg_draw_chance(&host->sim->rng, malice->lying * part);
}

/* Colluders agree on the row beforehand. */
static struct pg_range rows_to_spoil(struct pg_sim_host *host, const struct pg_sim_job *job,
                                     struct pg_range rows)
{
    const struct pg_sim_malice *malice = &host->config.conduct.malice;
    if (!malice->one_row)
        return rows;
    const uint64_t drawn =
        malice->colludes ? pg_sim_input(job, rows.first, 0) : pg_rng_next(&host->sim->rng);
    const uint64_t row = rows.first + drawn % pg_range_size(rows);
    return (struct pg_range){row, row + 1};
}

void pg_sim_sabotage(struct pg_sim_host *host, struct pg_sim_job *job, const struct pg_action *run,
                     struct pg_sim_payload *output)
{
    const struct pg_sim_malice *malice = &host->config.conduct.malice;
    const enum pg_errand errand = ((const struct pg_sim_payload *)run->payload)->errand;
    if (errand == PG_ERRAND_NONE)
        forget_lies(job, run->rows);
    if (malice->lying == 0)
        return;
    struct pg_range rows = {0};
    if (malice->colludes && errand == PG_ERRAND_VOTE && pg_policy_audits(&job->terms.policy)) {
        rows = lie_of_fellow(job, run->rows); /* to contradict an honest peer would expose it */
    } else if (chooses_to_lie(host, job, run, errand)) {
        rows = rows_to_spoil(host, job, run->rows);
        host->lies++;
        if (malice->colludes && errand == PG_ERRAND_NONE)
            note_lie(job, rows);
    }
    if (!pg_range_size(rows))
        return;
    output->fingerprint ^= malice->colludes ? COMMON_LIE : pg_rng_next(&host->sim->rng) | 1;
    output->spoiled = rows;
}
