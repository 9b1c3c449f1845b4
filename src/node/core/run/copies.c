/* The copies of a job's tasks, from being given to a seat until their fate is known. */
#include <math.h>

#include "node/core/run/run.h"
#include "node/core/standings.h"

/* A seat is overdue after this long, and this many times what its task should take. */
#define OVERDUE_AFTER (2 * PG_SECOND)
enum { OVERDUE_FACTOR = 3 };

/* In place of the first, for the report: a copy may win before the original is overdue. */
static const double STUCK_SECONDS = 0.5;

static void send_task(struct pg_node *node, struct pg_copy *copy)
{
    struct pg_seat *seat = copy->seat;
    struct pg_buf encoded = {0};
    pg_task_encode(&copy->task, &encoded);
    PgMsgTask task = PG_MSG_TASK__INIT;
    task.seat = seat->number;
    task.number = copy->number;
    task.task = pg_field_of(encoded.data, encoded.size);
    pg_send_with(node, seat->peer, PG_MESSAGE(TASK, task, &task), copy->input, copy->in_size);
    pg_buf_free(&encoded);

    copy->input = NULL;
    copy->stage = PG_COPY_SENT;
    copy->sent_at = node->now;
    copy->queued = copy != seat->copies.items[0];
    copy->features = pg_features_now(node, seat->peer, seat->rating);
    copy->reliability = pg_bayes_reliability(&node->model, &copy->features);
    seat->peer->contact.standing.bytes_sent += copy->in_size;
    seat->run->report.executions += !copy->task.check;
    seat->run->report.bytes_sent += seat->peer == &node->self ? 0 : copy->in_size;
}

/* In order, so that one device returns the rows in order and the merger need keep none. */
static void send_tasks(struct pg_node *node, struct pg_seat *seat)
{
    PG_EACH (copy, seat->copies) {
        if ((*copy)->stage == PG_COPY_SPLITTING)
            break;
        if ((*copy)->stage == PG_COPY_SPLIT)
            send_task(node, *copy);
    }
    pg_copies_watch(seat);
}

static struct pg_copy *add(struct pg_node *node, struct pg_seat *seat, struct pg_copy fields)
{
    struct pg_run *run = seat->run;
    struct pg_copy *copy = pg_memdup(&fields, sizeof fields);
    struct pg_layout layout;
    pg_task_layout(&copy->task, &run->plan->launch, &layout);
    copy->seat = seat;
    copy->twin = copy;
    copy->number = ++node->numbered;
    copy->in_size = layout.in_size;
    copy->out_size = layout.out_size;
    copy->stage = layout.in_size ? PG_COPY_SPLITTING : PG_COPY_SPLIT;
    PG_PUSH(seat->copies, copy);
    run->blocked = false;
    if (layout.in_size) {
        pg_index_add(&run->splitting, copy->number, copy);
        pg_act(node, (struct pg_action){.kind = PG_ACTION_SPLIT,
                                        .id = run->report.id,
                                        .number = copy->number,
                                        .task = pg_task_copy(&copy->task)});
    }
    send_tasks(node, seat);
    return copy;
}

void pg_copy_rows(struct pg_node *node, struct pg_seat *seat, struct pg_span span)
{
    const struct pg_plan *plan = seat->run->plan;
    add(node, seat,
        (struct pg_copy){.task = pg_grid_task(&plan->grid, &plan->launch, span), .span = span});
}

void pg_copy_check(struct pg_node *node, struct pg_seat *seat, size_t check)
{
    add(node, seat,
        (struct pg_copy){.task = pg_task_copy(&seat->run->plan->checks.items[check]),
                         .check = check});
}

void pg_copy_again(struct pg_node *node, struct pg_seat *seat, struct pg_copy *original)
{
    struct pg_copy *copy = add(node, seat,
                               (struct pg_copy){.task = pg_task_copy(&original->task),
                                                .span = original->span,
                                                .check = original->check});
    copy->twin = original->twin;
    original->twin = copy;
}

size_t pg_copy_count(const struct pg_copy *copy)
{
    size_t count = 1;
    for (const struct pg_copy *twin = copy->twin; twin != copy; twin = twin->twin)
        count++;
    return count;
}

bool pg_copy_is_stranded(const struct pg_copy *copy)
{
    for (const struct pg_copy *twin = copy->twin; twin != copy; twin = twin->twin)
        if (!twin->stalled)
            return false;
    return copy->stalled;
}

void pg_copies_on_split(struct pg_node *node, struct pg_run *run, const struct pg_event *event)
{
    struct pg_copy *copy = pg_index_find(&run->splitting, event->number, NULL);
    if (!copy) {
        pg_release(node, event->payload);
        return;
    }
    pg_index_remove(&run->splitting, copy->number, copy);
    copy->stage = PG_COPY_SPLIT;
    copy->input = event->payload;
    send_tasks(node, copy->seat);
}

static void observe(struct pg_node *node, const struct pg_copy *copy, enum pg_fate fate,
                    pg_time on_device)
{
    const struct pg_seat *seat = copy->seat;
    const struct pg_run *run = seat->run;
    const pg_time received_at = fate == PG_FATE_DELIVERED ? node->now : PG_NEVER;
    const struct pg_observation observation = {.job = run->report.id,
                                               .peer = seat->peer->contact.id,
                                               .device_index = seat->device_index,
                                               .own = seat->peer == &node->self,
                                               .fate = copy->late ? PG_FATE_LATE : fate,
                                               .rows = pg_task_rows(&copy->task),
                                               .bytes_in = copy->in_size,
                                               .bytes_out = copy->out_size,
                                               .chunk_rows = run->plan->grid.chunk_rows,
                                               .fixed = run->plan->grid.fixed,
                                               .created_at = run->bound_at,
                                               .sent_at = copy->sent_at,
                                               .received_at = received_at,
                                               .accepted_at = received_at,
                                               .on_device = on_device,
                                               .rating = seat->rating,
                                               .reliability = copy->reliability,
                                               .round_trip = seat->timing.round_trip};
    pg_act(node, (struct pg_action){.kind = PG_ACTION_OBSERVE,
                                    .id = run->report.id,
                                    .observation = pg_memdup(&observation, sizeof observation)});
}

/* A late copy was labelled when it became so. */
static void learn(struct pg_node *node, const struct pg_copy *copy, enum pg_fate fate)
{
    struct pg_peer *peer = copy->seat->peer;
    struct pg_standing *standing = &peer->contact.standing;
    const bool delivered = fate == PG_FATE_DELIVERED;
    if (peer == &node->self || (fate == PG_FATE_CANCELLED && !copy->late))
        return;
    if (!copy->late)
        pg_standings_label(node, peer, &copy->features, delivered);
    standing->bytes_received += delivered ? copy->out_size : 0;
    standing->correct += delivered;
    standing->wrong += fate == PG_FATE_REJECTED;
    standing->unfinished += !delivered && fate != PG_FATE_REJECTED;
    pg_standings_store(node, peer, false);
}

static void queue_again(const struct pg_node *node, const struct pg_copy *copy)
{
    struct pg_run *run = copy->seat->run;
    const struct pg_span span = copy->span;
    if (copy->task.check)
        PG_PUSH(run->checks_to_place, copy->check);
    pg_ranges_add(&run->backlog, (struct pg_range){span.first, span.first + span.count});
    run->report.failovers += copy->stage == PG_COPY_SENT && !copy->task.check;
    run->wants_plan = true;
    pg_review_soon(node, run);
}

static void unlink_copy(struct pg_copy *copy)
{
    struct pg_run *run = copy->seat->run;
    struct pg_copy *before = copy;
    while (before->twin != copy)
        before = before->twin;
    before->twin = copy->twin;
    if (before != copy && !copy->stalled && pg_copy_is_stranded(before))
        PG_PUSH(run->stalled, before);
    for (size_t i = run->stalled.count; i-- > 0;)
        if (run->stalled.items[i] == copy)
            PG_REMOVE(run->stalled, i);
    if (copy->stage == PG_COPY_SPLITTING)
        pg_index_remove(&run->splitting, copy->number, copy);
    PG_REMOVE_VALUE(copy->seat->copies, copy);
}

void pg_copy_end(struct pg_node *node, struct pg_copy *copy, enum pg_fate fate, pg_time on_device)
{
    struct pg_seat *seat = copy->seat;
    if (copy->stage == PG_COPY_SENT && !copy->task.check) {
        learn(node, copy, fate);
        observe(node, copy, fate, on_device);
    }
    if (copy->twin == copy && fate != PG_FATE_DELIVERED && !pg_run_has_ended(seat->run))
        queue_again(node, copy);
    if (copy == seat->copies.items[0])
        seat->freed_at = node->now;
    unlink_copy(copy);
    pg_release(node, copy->input);
    pg_task_free(&copy->task);
    free(copy);

    PG_EACH (next, seat->copies)
        (*next)->stalled &= fate != PG_FATE_DELIVERED;
    seat->asking = seat->copies.count == 0;
    pg_seat_rerate(seat);
    pg_copies_watch(seat);
    pg_placing_feed(seat);
}

/* All that is learnt of a seat that was overtaken is that it is slower than this. Returns whether
 * it was so much slower than expected as to count as stuck. */
static bool lower_speed(const struct pg_node *node, const struct pg_copy *copy)
{
    struct pg_seat *seat = copy->seat;
    const double had = pg_seconds(node->now - pg_copy_start(copy)) - seat->timing.round_trip;
    const double expected = pg_seat_time(seat, copy->span.count);
    if (seat->yielding || had <= expected)
        return false;
    seat->run->timed += !pg_seat_is_timed(seat);
    seat->timing.speed =
        (double)pg_task_rows(&copy->task) / (2 * had) * PG_MAX(seat->timing.sharers, 1);
    seat->proven = 1;
    return had > STUCK_SECONDS + OVERDUE_FACTOR * expected;
}

void pg_copy_withdraw(struct pg_node *node, struct pg_copy *copy)
{
    struct pg_seat *seat = copy->seat;
    if (copy->stage == PG_COPY_SENT) {
        PgMsgWithdraw withdraw = PG_MSG_WITHDRAW__INIT;
        withdraw.seat = seat->number;
        withdraw.number = copy->number;
        pg_send(node, seat->peer, PG_MESSAGE(WITHDRAW, withdraw, &withdraw));
    }
    if (copy->stage == PG_COPY_SENT && !copy->task.check) {
        const bool stuck = copy == seat->copies.items[0] && lower_speed(node, copy);
        seat->run->report.failovers += (stuck || copy->stalled) && copy->twin != copy;
    }
    pg_copy_end(node, copy, PG_FATE_CANCELLED, PG_NEVER);
    send_tasks(node, seat);
}

/* A rating is the peer's own claim, so a first task may also take as long as others' have. Each
 * copy that has not been enough doubles the wait for the next. */
void pg_copies_watch(struct pg_seat *seat)
{
    struct pg_run *run = seat->run;
    const struct pg_copy *oldest = seat->copies.count ? seat->copies.items[0] : NULL;
    if (!oldest || oldest->stage != PG_COPY_SENT || oldest->stalled) {
        pg_agenda_cancel(&run->deadlines, &seat->deadline);
        return;
    }
    double seconds = oldest->task.check ? 0 : pg_seat_time(seat, oldest->span.count);
    if (!pg_seat_is_timed(seat))
        seconds = fmax(seconds, run->task_seconds);
    seconds = pg_seconds(OVERDUE_AFTER) + OVERDUE_FACTOR * (seconds + seat->timing.round_trip);
    seconds *= pow(2, (double)pg_copy_count(oldest) - 1);
    pg_agenda_set(&run->deadlines, &seat->deadline,
                  pg_copy_start(oldest) + (pg_time)(fmin(seconds, 1e9) * PG_SECOND));
}

/* An overdue seat is alive, but its device may be stuck on somebody else's kernel. Its tasks are
 * copied and not taken back, because they may simply be slow ones. Nobody is blamed for missing a
 * deadline that had no estimate behind it, or for serving its owner. */
static void stall(struct pg_node *node, struct pg_seat *seat)
{
    struct pg_copy *oldest = seat->copies.items[0];
    oldest->late = pg_seat_time(seat, 1) > 0 && !oldest->task.check && !seat->yielding;
    if (oldest->late && seat->peer != &node->self)
        pg_standings_label(node, seat->peer, &oldest->features, false);
    const bool urgent = oldest->late || oldest->task.check || seat->yielding;
    PG_EACH (copy, seat->copies) {
        if (urgent && !(*copy)->stalled)
            PG_PUSH(seat->run->stalled, *copy);
        (*copy)->stalled = true;
    }
    pg_seat_rerate(seat);
    pg_review_soon(node, seat->run);
}

void pg_copies_advance(struct pg_node *node, struct pg_run *run)
{
    struct pg_seat *seat;
    while ((seat = pg_agenda_take(&run->deadlines, node->now)))
        stall(node, seat);
}
