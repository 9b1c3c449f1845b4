#include "base/text.h"
#include "node/core/run.h"

struct pg_coordinator *pg_coordinator_new(void)
{
    return pg_alloc(1, sizeof(struct pg_coordinator));
}

void pg_coordinator_free(struct pg_coordinator *coordinator)
{
    free(coordinator->runs.items);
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
    run->remote = submission->own_devices == 0;
    run->use_peers = submission->use_peers;
    run->timeout = submission->timeout;
    PG_PUSH(node->coordinator->runs, run);

    for (unsigned i = 0; i < node->config.device_count; i++)
        if (submission->own_devices >> i & 1)
            pg_seats_offer(node, run, &node->self, i, &node->config.devices[i]);
}

static void bound(struct pg_node *node, struct pg_run *run, const struct pg_plan *plan)
{
    run->plan = plan;
    run->bound_at = node->now;
    run->report.rows = plan->grid.rows;
    pg_placing_begin(run);
    PG_EACH (seat, run->seats)
        if ((*seat)->ready)
            pg_seat_send_launch(node, *seat);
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
        pg_tasks_on_split(node, run, event);
    else if (event->kind == PG_EVENT_MERGED)
        run->merging = false;
    else if (event->kind == PG_EVENT_FINISHED)
        pg_run_end(run, PG_JOB_DONE, PG_OK, NULL);
    else if (event->kind == PG_EVENT_CANCEL)
        pg_run_end(run, PG_JOB_CANCELLED, PG_FAILED, "the job was cancelled");
    else
        pg_run_end(run, PG_JOB_FAILED, event->error->status, event->error->text);
}

void pg_coordinator_stop(struct pg_node *node)
{
    PG_EACH (run, node->coordinator->runs)
        pg_run_end(*run, PG_JOB_FAILED, PG_FAILED,
                   "the node left the swarm before the job was done; run the job again");
    pg_coordinator_advance(node);
}

static const char *why_no_seats(const struct pg_node *node, const struct pg_run *run)
{
    if (run->failure.text)
        return run->failure.text;
    if (run->lost_a_seat)
        return "the peers that could run the job have gone; `peergrid peers` shows them";
    if (node->online)
        return "no peer that is online donates a device; `peergrid peers` shows them";
    return "no other peer is online; `peergrid invite` brings more";
}

static void check_time_limit(struct pg_node *node, struct pg_run *run)
{
    if (!run->timeout || !pg_due(node, run->report.started_at + run->timeout))
        return;
    char *text =
        pg_format("the job was not done after its --timeout of %g s%s%s", pg_seconds(run->timeout),
                  run->seats.count ? "" : ": ", run->seats.count ? "" : why_no_seats(node, run));
    pg_run_end(run, PG_JOB_FAILED, PG_FAILED, text);
    free(text);
}

/* With no seats the job waits for a peer, unless all that were asked have refused it. One that was
 * lost may come back, but is not worth waiting for if the kernel has been seen to fail. */
static bool is_hopeless(const struct pg_node *node, const struct pg_run *run)
{
    const enum pg_fault fault = run->failure.fault;
    return fault && (pg_fault_blames_kernel(fault) || !run->lost_a_seat) &&
           !pg_recruit_is_hopeful(node, run);
}

static void advance(struct pg_node *node, struct pg_run *run)
{
    pg_recruit_advance(node, run);
    if (run->plan)
        pg_tasks_advance(node, run);

    const bool computed =
        run->plan && run->report.rows_done == run->report.rows && run->checks_to_pass == 0;
    if (run->seats.count || computed)
        set_state(run, PG_JOB_RUNNING, NULL);
    else if (is_hopeless(node, run))
        pg_run_fail_with_seats(run);
    else
        set_state(run, PG_JOB_WAITING, why_no_seats(node, run));

    if (computed && !run->unmerged.count && !run->merging && !run->finishing) {
        run->finishing = true;
        pg_act(node, (struct pg_action){.kind = PG_ACTION_FINISH, .id = run->report.id});
    }
    check_time_limit(node, run);
}

static void bury(struct pg_node *node, struct pg_run *run)
{
    while (run->seats.count)
        pg_seat_close(node, run->seats.items[0]);
    PG_EACH (result, run->unmerged)
        pg_release(node, result->output);
    pg_act(node, (struct pg_action){.kind = PG_ACTION_END,
                                    .id = run->report.id,
                                    .report = pg_memdup(&run->report, sizeof run->report)});

    PG_REMOVE_VALUE(node->coordinator->runs, run);
    free(run->asked.items);
    free(run->seats.items);
    free(run->failure.text);
    free(run->backlog.items);
    free(run->checks_to_place.items);
    free(run->unmerged.items);
    free(run);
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
