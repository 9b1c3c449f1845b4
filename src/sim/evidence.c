/* A host's evidence. An exhibit is known by what is wrong with it. */
#include <math.h>

#include "sim/job.h"

struct exhibit {
    PG_VEC(struct pg_sim_flaw) flaws;
    double seconds;
};

struct pg_sim_locker {
    struct pg_sim_job *job;
    PG_VEC(struct exhibit *) exhibits;
    struct pg_index by_place;
    pg_time busy_until;
};

struct pg_sim_flaw pg_sim_flaw_of(const struct pg_sim_job *job, const struct pg_sim_payload *output,
                                  struct pg_range rows)
{
    const uint64_t right = pg_sim_kernel(pg_sim_input(job, rows.first, pg_range_size(rows)));
    const struct pg_range spoiled = {PG_MAX(output->spoiled.first, rows.first),
                                     PG_MIN(output->spoiled.end, rows.end)};
    return (struct pg_sim_flaw){spoiled.first < spoiled.end ? spoiled : rows,
                                output->fingerprint ^ right};
}

struct pg_id pg_sim_payload_digest(const struct pg_sim_payload *payload)
{
    struct pg_id digest = {0};
    if (payload)
        memcpy(digest.bytes, &payload->fingerprint, sizeof payload->fingerprint);
    return digest;
}

static struct pg_sim_locker *find(const struct pg_sim_host *host, const struct pg_id *job)
{
    PG_EACH (locker, host->lockers)
        if (pg_id_equal(&(*locker)->job->id, job))
            return *locker;
    return NULL;
}

static struct exhibit *exhibit_at(struct pg_sim_locker *locker, uint64_t place)
{
    struct exhibit *exhibit = pg_index_find(&locker->by_place, place, NULL);
    if (exhibit)
        return exhibit;
    exhibit = pg_alloc(1, sizeof *exhibit);
    PG_PUSH(locker->exhibits, exhibit);
    pg_index_add(&locker->by_place, place, exhibit);
    return exhibit;
}

static void close_locker(struct pg_sim_host *host, struct pg_sim_locker *locker)
{
    PG_EACH (exhibit, locker->exhibits) {
        free((*exhibit)->flaws.items);
        free(*exhibit);
    }
    PG_REMOVE_VALUE(host->lockers, locker);
    pg_index_free(&locker->by_place);
    free(locker->exhibits.items);
    free(locker);
}

static uint64_t error_at(const struct exhibit *exhibit, uint64_t row)
{
    PG_EACH (flaw, exhibit->flaws)
        if (flaw->rows.first <= row && row < flaw->rows.end)
            return flaw->error;
    return 0;
}

/* If they differ anywhere, they do so where some flaw begins or has just ended. */
static struct pg_difference compare(const struct exhibit *const both[2], struct pg_range rows)
{
    for (size_t side = 0; side < 2; side++) {
        PG_EACH (flaw, both[side]->flaws) {
            const uint64_t edges[] = {PG_MAX(flaw->rows.first, rows.first),
                                      PG_MAX(flaw->rows.end, rows.first)};
            for (size_t i = 0; i < PG_COUNT(edges); i++)
                if (edges[i] < rows.end &&
                    error_at(both[0], edges[i]) != error_at(both[1], edges[i]))
                    return (struct pg_difference){INFINITY, edges[i]};
        }
    }
    return (struct pg_difference){0};
}

static struct pg_event keep(struct pg_sim_locker *locker, const struct pg_action *action)
{
    const struct pg_sim_payload *output = action->payload;
    struct exhibit *exhibit = exhibit_at(locker, action->exhibits[0].place);
    const struct pg_sim_flaw flaw = pg_sim_flaw_of(locker->job, output, action->rows);
    if (flaw.error)
        PG_PUSH(exhibit->flaws, flaw);
    exhibit->seconds += output->seconds;
    return (struct pg_event){.kind = PG_EVENT_KEPT,
                             .size = output->size,
                             .digests.output = pg_sim_payload_digest(output)};
}

/* Several flaws come back as one that spans them. */
static struct pg_event retrieve(struct pg_sim_locker *locker, struct pg_exhibit wanted)
{
    const struct pg_plan *plan = &locker->job->plan;
    const struct exhibit *exhibit = exhibit_at(locker, wanted.place);
    struct pg_layout layout;
    pg_grid_layout(&plan->grid, &plan->launch, wanted.rows, &layout);
    struct pg_sim_payload *output = pg_sim_payload_new(
        layout.out_size,
        pg_sim_kernel(pg_sim_input(locker->job, wanted.rows.first, pg_range_size(wanted.rows))));
    output->seconds = exhibit->seconds;
    if (exhibit->flaws.count) {
        const struct pg_sim_flaw *first = exhibit->flaws.items;
        output->fingerprint ^= first->error;
        output->spoiled =
            (struct pg_range){first->rows.first, first[exhibit->flaws.count - 1].rows.end};
    }
    return (struct pg_event){.kind = PG_EVENT_RETRIEVED, .payload = output, .size = output->size};
}

static void answer(struct pg_sim_host *host, struct pg_sim_locker *locker,
                   const struct pg_action *action, struct pg_event event)
{
    const pg_time now = host->sim->agenda.now;
    locker->busy_until = PG_MAX(locker->busy_until, now) + pg_sim_handling_time(event.size);
    event.id = action->id;
    event.number = action->number;
    pg_sim_post(host, locker->busy_until - now, event);
}

void pg_sim_evidence_perform(struct pg_sim_host *host, struct pg_action *action)
{
    struct pg_sim_locker *locker = find(host, &action->id);
    if (!locker) {
        locker = pg_alloc(1, sizeof *locker);
        locker->job = pg_sim_job_of(host->sim, &action->id);
        PG_PUSH(host->lockers, locker);
    }
    if (action->kind == PG_ACTION_KEEP) {
        answer(host, locker, action, keep(locker, action));
    } else if (action->kind == PG_ACTION_RETRIEVE) {
        answer(host, locker, action, retrieve(locker, action->exhibits[0]));
    } else if (action->kind == PG_ACTION_COMPARE) {
        const struct exhibit *const both[] = {exhibit_at(locker, action->exhibits[0].place),
                                              exhibit_at(locker, action->exhibits[1].place)};
        answer(host, locker, action,
               (struct pg_event){.kind = PG_EVENT_COMPARED,
                                 .difference = compare(both, action->rows)});
    } else if (action->kind == PG_ACTION_CLOSE_EVIDENCE) {
        close_locker(host, locker);
    }
}

void pg_sim_count_findings(const struct pg_sim_outcome *outcome, uint64_t *accepted,
                           uint64_t *wrong)
{
    static const struct exhibit right;
    const struct pg_sim_job *job = (const struct pg_sim_job *)outcome;
    struct pg_sim_locker *locker = find(job->submitter, &job->id);
    struct pg_finding finding;
    for (size_t cursor = 0;
         locker && pg_node_finding(job->submitter->node, &job->id, &cursor, &finding);) {
        const struct exhibit *const both[] = {exhibit_at(locker, finding.exhibit.place), &right};
        *accepted += finding.ends_task;
        *wrong += compare(both, finding.rows).excess > 0;
    }
}
