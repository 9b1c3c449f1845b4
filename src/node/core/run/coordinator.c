#include "base/text.h"
#include "node/core/run/run.h"
#include "node/core/standings.h"

struct pg_coordinator *pg_coordinator_new(void)
{
    return pg_alloc(1, sizeof(struct pg_coordinator));
}

void pg_coordinator_free(struct pg_coordinator *coordinator)
{
    free(coordinator->runs.items);
    pg_index_free(&coordinator->seats);
    free(coordinator);
}

const struct pg_report *pg_node_job(const struct pg_node *node, size_t index)
{
    const struct pg_coordinator *coordinator = node->coordinator;
    return index < coordinator->runs.count ? &coordinator->runs.items[index]->report : NULL;
}

static void set_state(struct pg_run *run, enum pg_job_state state, const char *reason)
{
    free(run->report.reason);
    run->report.reason = pg_strdup(reason);
    run->report.state = state;
}

void pg_run_end(struct pg_run *run, enum pg_job_state state, enum pg_status status,
                const char *reason)
{
    if (pg_run_has_ended(run))
        return;
    set_state(run, state, reason);
    run->report.status = status;
}

void pg_coordinator_submit(struct pg_node *node, const struct pg_event *event)
{
    const struct pg_submission *submission = event->submission;
    struct pg_run *run = pg_alloc(1, sizeof *run);
    run->report.id = event->id;
    run->report.started_at = node->now;
    pg_text_copy_line(run->report.name, sizeof run->report.name, submission->name);
    run->program = submission->program;
    run->program_size = submission->program_size;
    run->terms = submission->terms;
    run->heuristic = pg_terms_heuristic(&run->terms);
    run->report.row_work = submission->row_work;
    run->review_at = run->redial_at = PG_NEVER;
    run->use_peers = submission->use_peers;
    run->timeout = submission->timeout;
    PG_PUSH(node->coordinator->runs, run);
    pg_recruit_own(node, run, submission->own_devices);
}

static void bound(struct pg_node *node, struct pg_run *run, const struct pg_plan *plan)
{
    run->plan = plan;
    run->report.rows = plan->grid.rows;
    pg_placing_begin(node, run);
    for (size_t i = run->seats.count; i-- > 0;)
        if (run->seats.items[i]->ready)
            pg_seat_send_launch(node, run->seats.items[i]);
}

void pg_coordinator_job_event(struct pg_node *node, const struct pg_event *event)
{
    struct pg_run *run = NULL;
    PG_EACH (each, node->coordinator->runs)
        if (pg_id_equal(&(*each)->report.id, &event->id))
            run = *each;

    if (!run)
        pg_release(node, event->payload);
    else if (event->kind == PG_EVENT_BOUND)
        bound(node, run, event->plan);
    else if (event->kind == PG_EVENT_SPLIT)
        pg_copies_on_split(node, run, event);
    else if (event->kind == PG_EVENT_PLANNED)
        pg_planning_done(node, run, event->allotment);
    else if (event->kind == PG_EVENT_MERGED)
        run->merging = false;
    else if (event->kind == PG_EVENT_FINISHED)
        pg_run_end(run, PG_JOB_DONE, PG_OK, NULL);
    else if (event->kind == PG_EVENT_CANCEL)
        pg_run_end(run, PG_JOB_CANCELLED, PG_FAILED, "the job was cancelled");
    else
        pg_run_end(run, PG_JOB_FAILED, event->error->status, event->error->text);
}

void pg_coordinator_peer_lost(struct pg_node *node, const struct pg_peer *peer)
{
    const bool failed = peer->lost && !peer->contact.left;
    while (peer->dealings.hires) {
        struct pg_hire *hire = peer->dealings.hires;
        hire->run->lost_a_seat |= hire->seats.count > 0;
        pg_hire_end(node, hire, failed ? PG_FATE_FAILED : PG_FATE_CANCELLED);
    }
}

void pg_coordinator_stop(struct pg_node *node)
{
    PG_EACH (run, node->coordinator->runs)
        pg_run_end(*run, PG_JOB_FAILED, PG_FAILED,
                   "the node left the swarm before the job was done; run the job again");
    pg_coordinator_advance(node);
}

static void check_time_limit(struct pg_node *node, struct pg_run *run)
{
    if (!run->timeout || !pg_due(node, run->report.started_at + run->timeout))
        return;
    const char *waiting = run->report.reason;
    char *text = pg_format("the job was not done after its --timeout of %g s%s%s",
                           pg_seconds(run->timeout), waiting ? ": " : "", waiting ? waiting : "");
    pg_run_end(run, PG_JOB_FAILED, PG_FAILED, text);
    free(text);
}

static void schedule(struct pg_node *node, struct pg_run *run)
{
    pg_results_advance(node, run);
    pg_deadlines_advance(node, run);
    pg_placing_advance(node, run);
    pg_review_advance(node, run);
    pg_planning_advance(node, run);
    pg_backups_advance(node, run);
    pg_due(node, pg_agenda_next(&run->deadlines));
}

static void advance(struct pg_node *node, struct pg_run *run)
{
    pg_recruit_advance(node, run);
    if (run->plan)
        schedule(node, run);

    const bool computed =
        run->plan && run->report.rows_done == run->report.rows && run->checks_to_pass == 0;
    const char *waiting = computed ? NULL : pg_run_wait_or_fail(node, run);
    if (pg_run_has_ended(run))
        return;
    set_state(run, waiting ? PG_JOB_WAITING : PG_JOB_RUNNING, waiting);

    if (computed && !run->unmerged.count && !run->merging && !run->finishing) {
        run->finishing = true;
        pg_act(node, (struct pg_action){.kind = PG_ACTION_FINISH, .id = run->report.id});
    }
    check_time_limit(node, run);
}

static void free_run(struct pg_run *run)
{
    pg_agenda_free(&run->retries);
    pg_agenda_free(&run->deadlines);
    pg_index_free(&run->splitting);
    free(run->hires.items);
    free(run->failure.text);
    free(run->deaths.items);
    free(run->unbacked.items);
    free(run->seats.items);
    free(run->backlog.items);
    free(run->checks_to_place.items);
    free(run->stalled.items);
    free(run->hungry.items);
    free(run->planning.items);
    free(run->unmerged.items);
    free(run);
}

static void bury(struct pg_node *node, struct pg_run *run)
{
    while (run->hires.count) {
        struct pg_peer *peer = run->hires.items[0]->peer;
        pg_hire_end(node, run->hires.items[0], PG_FATE_CANCELLED);
        pg_standings_store(node, peer, true);
    }
    if (run->use_peers)
        pg_standings_store_model(node);
    PG_EACH (result, run->unmerged)
        pg_release(node, result->output);
    pg_act(node, (struct pg_action){.kind = PG_ACTION_END,
                                    .id = run->report.id,
                                    .report = pg_memdup(&run->report, sizeof run->report)});
    PG_REMOVE_VALUE(node->coordinator->runs, run);
    free_run(run);
}

void pg_coordinator_advance(struct pg_node *node)
{
    for (size_t i = node->coordinator->runs.count; i-- > 0;) {
        struct pg_run *run = node->coordinator->runs.items[i];
        if (!pg_run_has_ended(run))
            advance(node, run);
        if (pg_run_has_ended(run))
            bury(node, run);
    }
}
