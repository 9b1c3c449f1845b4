/* A job's tasks once they have been placed: out to their seats, and back to the merger. */
#include "node/core/run.h"
#include "sched/speed.h"

enum { PRINTED_MAX = 64 << 10 }; /* of a whole job's printf output */

static int by_first_chunk(const void *a, const void *b)
{
    const struct pg_span *left = a, *right = b;
    return (left->first > right->first) - (left->first < right->first);
}

static struct pg_assignment *find_assignment(const struct pg_seat *seat, uint64_t number)
{
    PG_EACH (assignment, seat->tasks)
        if (assignment->number == number)
            return assignment;
    return NULL;
}

static struct pg_assignment *find_in_run(const struct pg_run *run, uint64_t number)
{
    struct pg_assignment *found = NULL;
    for (size_t i = 0; i < run->seats.count && !found; i++)
        found = find_assignment(run->seats.items[i], number);
    return found;
}

static void queue_again(struct pg_run *run, const struct pg_assignment *assignment)
{
    if (assignment->task.check) {
        PG_PUSH(run->checks_to_place, assignment->check);
        return;
    }
    PG_PUSH(run->backlog, assignment->span);
    qsort(run->backlog.items, run->backlog.count, sizeof(struct pg_span), by_first_chunk);
    run->report.failovers += assignment->stage == PG_TASK_SENT && !pg_run_has_ended(run);
}

void pg_tasks_take_back(struct pg_node *node, struct pg_seat *seat)
{
    PG_EACH (assignment, seat->tasks) {
        struct pg_assignment *twin = find_in_run(seat->run, assignment->twin);
        if (twin)
            twin->twin = 0;
        else if (!assignment->moot)
            queue_again(seat->run, assignment);
        pg_release(node, assignment->input);
        pg_task_free(&assignment->task);
    }
    seat->tasks.count = 0;
}

void pg_tasks_on_split(struct pg_node *node, struct pg_run *run, const struct pg_event *event)
{
    struct pg_assignment *assignment = find_in_run(run, event->number);
    if (!assignment) { /* its seat has gone */
        pg_release(node, event->payload);
        return;
    }
    assignment->stage = PG_TASK_SPLIT;
    assignment->input = event->payload;
}

static void send_task(struct pg_node *node, struct pg_seat *seat, struct pg_assignment *assignment)
{
    struct pg_buf encoded = {0};
    pg_task_encode(&assignment->task, &encoded);
    PgMsgTask task = PG_MSG_TASK__INIT;
    task.seat = seat->number;
    task.number = assignment->number;
    task.task = pg_field_of(encoded.data, encoded.size);
    pg_send_with(node, seat->peer, PG_MESSAGE(TASK, task, &task), assignment->input,
                 assignment->in_size);
    pg_buf_free(&encoded);

    assignment->input = NULL;
    assignment->stage = PG_TASK_SENT;
    assignment->sent_at = node->now;
    node->unsettled = true; /* it now has a time to be overdue at */
    seat->run->report.executions += !assignment->task.check;
    seat->run->report.bytes_sent += seat->peer == &node->self ? 0 : assignment->in_size;
}

/* In order, so that one device returns the rows in order and the merger need keep none. */
static void send_tasks(struct pg_node *node, struct pg_seat *seat)
{
    PG_EACH (assignment, seat->tasks) {
        if (assignment->stage == PG_TASK_SPLITTING)
            return;
        if (assignment->stage == PG_TASK_SPLIT)
            send_task(node, seat, assignment);
    }
}

static struct pg_share *share_of(struct pg_seat *seat)
{
    struct pg_report *report = &seat->run->report;
    PG_EACH (share, report->shares)
        if (share->device_index == seat->device_index &&
            pg_id_equal(&share->peer, &seat->peer->contact.id))
            return share;

    struct pg_share share = {.peer = seat->peer->contact.id, .device_index = seat->device_index};
    memcpy(share.name, seat->peer->contact.name, sizeof share.name);
    memcpy(share.device, seat->device, sizeof share.device);
    PG_PUSH(report->shares, share);
    return &report->shares.items[report->shares.count - 1];
}

/* The task that this result answers, if any. A result of the wrong size costs the seat. */
static struct pg_assignment *answered(struct pg_node *node, const struct pg_incoming *in,
                                      struct pg_seat **seat)
{
    const PgMsgResult *result = in->message->result;
    *seat = pg_seats_find(node, in->from, result->seat);
    struct pg_assignment *assignment = *seat ? find_assignment(*seat, result->number) : NULL;
    if (!assignment || assignment->stage != PG_TASK_SENT)
        return NULL;
    if (in->size == assignment->out_size)
        return assignment;
    share_of(*seat)->rejected++;
    pg_seat_fail(node, *seat, PG_FAULT_UNFIT, "its result is not of the task's size");
    return NULL;
}

enum pg_admission pg_coordinator_admit(struct pg_node *node, const struct pg_incoming *in)
{
    struct pg_seat *seat;
    return answered(node, in, &seat) ? PG_ADMIT_TO_MEMORY : PG_ADMIT_NOT;
}

void pg_coordinator_no_room(struct pg_node *node, const struct pg_incoming *in, const char *reason)
{
    const struct pg_seat *seat = pg_seats_find(node, in->from, in->message->result->seat);
    if (seat)
        pg_run_end(seat->run, PG_JOB_FAILED, PG_FAILED, reason);
}

/* Timed here, from when the device could have begun, so that a slow link counts too. Results can
 * arrive in a bunch, and then the donor's own, longer figure is the better one. */
static void measure(struct pg_node *node, struct pg_seat *seat,
                    const struct pg_assignment *assignment, uint64_t claimed)
{
    const pg_time seen = node->now - PG_MAX(assignment->sent_at, seat->last_result_at);
    const pg_time credible = (pg_time)PG_MIN(claimed, (uint64_t)(node->now - assignment->sent_at));
    seat->speed =
        pg_speed_update(seat->speed, pg_task_rows(&assignment->task), PG_MAX(seen, credible));
    seat->proven = PG_MAX(seat->proven, assignment->span.count);
}

static void accept_rows(struct pg_seat *seat, const struct pg_assignment *assignment,
                        pg_handle output)
{
    struct pg_run *run = seat->run;
    struct pg_share *share = share_of(seat);
    const uint64_t rows = pg_task_rows(&assignment->task);
    share->rows += rows;
    share->tasks++;
    run->report.rows_done += rows;
    run->report.tasks++;
    PG_PUSH(run->unmerged, (struct pg_unmerged){assignment->span, seat->peer->contact.id, output});
    qsort(run->unmerged.items, run->unmerged.count, sizeof(struct pg_unmerged), by_first_chunk);
}

static void pass_on_printed(struct pg_node *node, struct pg_run *run, const char *text)
{
    if (!text[0] || run->printed == PRINTED_MAX)
        return;
    const size_t length = PG_MIN(strlen(text), PRINTED_MAX - run->printed);
    run->printed += length;
    const char *cut =
        run->printed == PRINTED_MAX ? "\n[the rest of the kernel's output is left out]\n" : "";
    pg_act(node, (struct pg_action){.kind = PG_ACTION_PRINT,
                                    .id = run->report.id,
                                    .text = pg_format("%.*s%s", (int)length, text, cut)});
}

static void accept_result(struct pg_node *node, struct pg_seat *seat,
                          const struct pg_assignment *assignment, struct pg_incoming *in)
{
    struct pg_assignment *twin = find_in_run(seat->run, assignment->twin);
    if (twin) {
        twin->twin = 0;
        twin->moot = true;
        seat->run->report.failovers += twin->number < assignment->number && !twin->task.check;
    }
    if (assignment->task.check) {
        seat->run->checks_to_pass--;
    } else {
        accept_rows(seat, assignment, in->payload);
        in->payload = NULL;
    }
    pass_on_printed(node, seat->run, in->message->result->printed);
}

void pg_coordinator_on_result(struct pg_node *node, struct pg_incoming *in)
{
    struct pg_seat *seat;
    struct pg_assignment *assignment = answered(node, in, &seat);
    if (!assignment)
        return;
    if (!assignment->task.check)
        measure(node, seat, assignment, in->message->result->microseconds);
    if (!assignment->moot)
        accept_result(node, seat, assignment, in);
    seat->last_result_at = node->now;
    pg_task_free(&assignment->task);
    PG_REMOVE(seat->tasks, (size_t)(assignment - seat->tasks.items));
}

/* Tasks run beside the split check, but nothing is written until it has passed. */
static void merge_next(struct pg_node *node, struct pg_run *run)
{
    if (run->merging || run->checks_to_pass || !run->unmerged.count)
        return;
    const struct pg_unmerged next = run->unmerged.items[0];
    PG_REMOVE(run->unmerged, 0);
    run->merging = true;
    const struct pg_task task = pg_grid_task(&run->plan->grid, &run->plan->launch, next.span);
    pg_act(node, (struct pg_action){.kind = PG_ACTION_MERGE,
                                    .id = run->report.id,
                                    .span = next.span,
                                    .task = task,
                                    .rows = {task.first, task.first + pg_task_rows(&task)},
                                    .peer = next.author,
                                    .payload = next.output});
    pg_release(node, next.output);
}

void pg_tasks_advance(struct pg_node *node, struct pg_run *run)
{
    merge_next(node, run);
    pg_placing_advance(node, run);
    PG_EACH (seat, run->seats)
        send_tasks(node, *seat);
}
