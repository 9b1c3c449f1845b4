#include "node/core/donor.h"
#include "node/core/run.h"
#include "sched/mct.h"
#include "sched/speed.h"

enum {
    /* With PG_TASKS_PER_SEAT, these two bound the memory that a job takes, whatever its rows. */
    TASK_BYTES = 4 << 20,
    UNMERGED_MAX = 3,

    PRINTED_MAX = 64 << 10, /* of a whole job's printf output */
};

#define LEAST_GRACE (100 * PG_MS)
#define MOST_GRACE (2 * PG_SECOND)

static struct pg_layout layout_of(const struct pg_run *run, const struct pg_task *task)
{
    struct pg_layout layout;
    pg_task_layout(task, &run->plan->launch, &layout);
    return layout;
}

static uint64_t most_chunks_in_task(const struct pg_run *run)
{
    const struct pg_plan *plan = run->plan;
    const struct pg_span sample = {0, PG_MIN(plan->grid.chunks, PG_PIECES_MAX)};
    struct pg_task task = pg_grid_task(&plan->grid, &plan->launch, sample);
    const struct pg_layout layout = layout_of(run, &task);
    pg_task_free(&task);

    const uint64_t chunk_bytes = (layout.in_size + layout.out_size) / sample.count + 1;
    return plan->grid.fixed ? 1 : PG_MIN(PG_MAX(TASK_BYTES / chunk_bytes, 1), PG_PIECES_MAX);
}

void pg_tasks_begin(struct pg_run *run)
{
    run->checks_to_pass = run->plan->checks.count;
    for (size_t i = 0; i < run->plan->checks.count; i++)
        PG_PUSH(run->checks_to_place, i);
    if (run->plan->grid.chunks) {
        PG_PUSH(run->backlog, (struct pg_span){0, run->plan->grid.chunks});
        run->task_chunks = most_chunks_in_task(run);
    }
}

/* Placing */

static bool has_room(const struct pg_seat *seat)
{
    return seat->supplied && seat->tasks.count < PG_TASKS_PER_SEAT;
}

static void assign(struct pg_node *node, struct pg_seat *seat, struct pg_assignment assignment)
{
    const struct pg_layout layout = layout_of(seat->run, &assignment.task);
    assignment.number = ++node->numbered;
    assignment.in_size = layout.in_size;
    assignment.out_size = assignment.task.check ? 0 : layout.out_size;
    assignment.stage = layout.in_size ? PG_TASK_SPLITTING : PG_TASK_SPLIT;
    PG_PUSH(seat->tasks, assignment);
    if (layout.in_size)
        pg_act(node, (struct pg_action){.kind = PG_ACTION_SPLIT,
                                        .id = seat->run->report.id,
                                        .number = assignment.number,
                                        .task = pg_task_copy(&assignment.task)});
}

static bool place_check(struct pg_node *node, struct pg_run *run)
{
    struct pg_seat *least_busy = NULL;
    PG_EACH (seat, run->seats)
        if (has_room(*seat) && (!least_busy || (*seat)->tasks.count < least_busy->tasks.count))
            least_busy = *seat;
    if (!least_busy)
        return false;

    const size_t check = run->checks_to_place.items[0];
    PG_REMOVE(run->checks_to_place, 0);
    assign(node, least_busy,
           (struct pg_assignment){.task = pg_task_copy(&run->plan->checks.items[check]),
                                  .check = check});
    return true;
}

static struct pg_lane lane_of(const struct pg_seat *seat)
{
    struct pg_lane lane = {seat->rating, seat->speed, seat->proven, 0, has_room(seat)};
    PG_EACH (assignment, seat->tasks)
        lane.queued_rows += assignment->task.check ? 0 : pg_task_rows(&assignment->task);
    return lane;
}

/* A short --remote job is how people try out their donors, so it should not be over before the
 * second one has built it. A chunk is kept for each latecomer, for as long again as the first took.
 */
static uint64_t chunks_kept_back(struct pg_node *node, const struct pg_run *run)
{
    uint64_t late = 0;
    PG_EACH (seat, run->seats)
        late += run->remote && !(*seat)->supplied;
    const pg_time grace = PG_MAX(run->bound_at - run->report.started_at, LEAST_GRACE);
    return late && !pg_due(node, run->bound_at + PG_MIN(grace, MOST_GRACE)) ? late : 0;
}

static bool has_newcomer(const struct pg_run *run)
{
    PG_EACH (seat, run->seats)
        if ((*seat)->supplied && (*seat)->speed == 0 && lane_of(*seat).queued_rows == 0)
            return true;
    return false;
}

static bool choose_placement(struct pg_node *node, const struct pg_run *run,
                             struct pg_placement *placement)
{
    const struct pg_grid *grid = &run->plan->grid;
    struct pg_backlog backlog = {.chunk_rows = (double)grid->rows / (double)grid->chunks,
                                 .task_chunks =
                                     PG_MIN(run->task_chunks, run->backlog.items[0].count)};
    PG_EACH (span, run->backlog)
        backlog.chunks += span->count;
    const uint64_t kept = has_newcomer(run) ? 0 : chunks_kept_back(node, run);
    if (backlog.chunks <= kept)
        return false;
    backlog.chunks -= kept;

    struct pg_lane *lanes = pg_alloc(run->seats.count, sizeof *lanes);
    for (size_t i = 0; i < run->seats.count; i++)
        lanes[i] = lane_of(run->seats.items[i]);
    const bool placed = pg_mct_place(lanes, run->seats.count, &backlog, placement);
    free(lanes);
    return placed;
}

/* Rows wait while the merger is behind, so a slow disk or reader slows the job and fills nothing.
 */
static bool place_rows(struct pg_node *node, struct pg_run *run)
{
    struct pg_placement placement;
    if (!run->backlog.count || run->unmerged.count >= UNMERGED_MAX ||
        !choose_placement(node, run, &placement))
        return false;

    struct pg_span *next = &run->backlog.items[0];
    const struct pg_span span = {next->first, placement.chunks};
    *next = (struct pg_span){next->first + span.count, next->count - span.count};
    if (next->count == 0)
        PG_REMOVE(run->backlog, 0);
    assign(node, run->seats.items[placement.lane],
           (struct pg_assignment){.task = pg_grid_task(&run->plan->grid, &run->plan->launch, span),
                                  .span = span});
    return true;
}

static int by_first_chunk(const void *a, const void *b)
{
    const struct pg_span *left = a, *right = b;
    return (left->first > right->first) - (left->first < right->first);
}

void pg_tasks_take_back(struct pg_node *node, struct pg_seat *seat)
{
    struct pg_run *run = seat->run;
    PG_EACH (assignment, seat->tasks) {
        if (assignment->task.check) {
            PG_PUSH(run->checks_to_place, assignment->check);
        } else {
            PG_PUSH(run->backlog, assignment->span);
            qsort(run->backlog.items, run->backlog.count, sizeof(struct pg_span), by_first_chunk);
            run->report.failovers += assignment->stage == PG_TASK_SENT && !pg_run_has_ended(run);
        }
        pg_release(node, assignment->input);
        pg_task_free(&assignment->task);
    }
    seat->tasks.count = 0;
}

/* Sending */

static struct pg_assignment *find_assignment(const struct pg_seat *seat, uint64_t number)
{
    PG_EACH (assignment, seat->tasks)
        if (assignment->number == number)
            return assignment;
    return NULL;
}

void pg_tasks_on_split(struct pg_node *node, struct pg_run *run, const struct pg_event *event)
{
    PG_EACH (seat, run->seats) {
        struct pg_assignment *assignment = find_assignment(*seat, event->number);
        if (assignment) {
            assignment->stage = PG_TASK_SPLIT;
            assignment->input = event->payload;
            return;
        }
    }
    pg_release(node, event->payload); /* its seat has gone */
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

/* Results */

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
    pg_seat_fail(node, *seat, PG_FAULT_MACHINE, "its result is not of the task's size");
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

void pg_coordinator_on_result(struct pg_node *node, struct pg_incoming *in)
{
    struct pg_seat *seat;
    struct pg_assignment *assignment = answered(node, in, &seat);
    if (!assignment)
        return;
    if (assignment->task.check) {
        seat->run->checks_to_pass--;
    } else {
        measure(node, seat, assignment, in->message->result->microseconds);
        accept_rows(seat, assignment, in->payload);
        in->payload = NULL;
    }
    pass_on_printed(node, seat->run, in->message->result->printed);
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
    pg_act(node, (struct pg_action){.kind = PG_ACTION_MERGE,
                                    .id = run->report.id,
                                    .span = next.span,
                                    .peer = next.author,
                                    .payload = next.output});
    pg_release(node, next.output);
}

void pg_tasks_advance(struct pg_node *node, struct pg_run *run)
{
    merge_next(node, run);
    while (run->checks_to_place.count ? place_check(node, run) : place_rows(node, run))
        continue;
    PG_EACH (seat, run->seats)
        send_tasks(node, *seat);
}
