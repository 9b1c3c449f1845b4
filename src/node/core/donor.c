#include "node/core/donor.h"

#include <inttypes.h>

#include "node/core/fetches.h"
#include "node/core/peers.h"

/* A task takes a fraction of this. One that runs longer gives way if the owner is waiting. */
#define OWNERS_PATIENCE (3 * PG_SECOND)

struct queued {
    uint64_t number;
    uint64_t ticket; /* its place in line for the device */
    struct pg_task task;
    pg_handle input;
    double memory;
};

struct seat {
    struct pg_peer *submitter;
    uint64_t number;
    unsigned device;
    struct pg_id job, program;
    uint64_t program_size;
    uint64_t ticket; /* of the build */
    bool built;
    bool supplied;               /* every blob that it is known to need is here */
    struct pg_launch *launch;    /* NULL until it comes */
    PG_VEC(struct queued) tasks; /* the first may be on the device */
};

struct device {
    bool working;
    struct seat *seat; /* NULL if that was closed meanwhile */
    pg_time since;
};

struct pg_donor {
    PG_VEC(struct seat *) seats;
    struct device devices[PG_DEVICES_MAX];
    uint64_t tickets, rows_given;
};

struct pg_donor *pg_donor_new(void)
{
    return pg_alloc(1, sizeof(struct pg_donor));
}

void pg_donor_free(struct pg_donor *donor)
{
    free(donor->seats.items);
    free(donor);
}

struct pg_donor_status pg_node_donor_status(const struct pg_node *node)
{
    const struct pg_donor *donor = node->donor;
    struct pg_donor_status status = {donor->seats.count, 0, donor->seats.count > 0,
                                     donor->rows_given};
    for (size_t i = 0; i < node->config.device_count; i++)
        status.busy |= donor->devices[i].working;
    return status;
}

static struct seat *find_seat(const struct pg_node *node, const struct pg_peer *submitter,
                              uint64_t number)
{
    PG_EACH (seat, node->donor->seats)
        if ((*seat)->submitter == submitter && (*seat)->number == number)
            return *seat;
    return NULL;
}

static void drop_first_task(struct pg_node *node, struct seat *seat)
{
    pg_release(node, seat->tasks.items[0].input);
    pg_task_free(&seat->tasks.items[0].task);
    PG_REMOVE(seat->tasks, 0);
}

/* A short job can end before a cold donor has built it. If that build were stopped, the donor
 * would be just as late the next time. */
static void close_seat(struct pg_node *node, struct seat *seat, bool keep_building)
{
    struct device *device = &node->donor->devices[seat->device];
    if (device->seat == seat) {
        device->seat = NULL;
        if (seat->built || !keep_building)
            pg_act(node, (struct pg_action){.kind = PG_ACTION_ABORT, .device = seat->device});
    }
    while (seat->tasks.count)
        drop_first_task(node, seat);

    pg_peer_done_with(node, seat->submitter);
    PG_REMOVE_VALUE(node->donor->seats, seat);
    free(seat->tasks.items);
    free(seat->launch);
    free(seat);
}

static void send_failure(struct pg_node *node, struct pg_peer *to, uint64_t seat,
                         enum pg_fault fault, const char *text)
{
    PgMsgFailure failure = PG_MSG_FAILURE__INIT;
    failure.seat = seat;
    failure.fault = fault;
    failure.text = (char *)text;
    pg_send(node, to, PG_MESSAGE(FAILURE, failure, &failure));
}

static void fail_seat(struct pg_node *node, struct seat *seat, enum pg_fault fault,
                      const char *text)
{
    if (seat->submitter != &node->self)
        pg_act_log(node, "gave up job %s of %s: %.*s", pg_id_short(&seat->job).text,
                   seat->submitter->contact.name, (int)strcspn(text, "\n"), text);
    send_failure(node, seat->submitter, seat->number, fault, text);
    close_seat(node, seat, false);
}

static size_t seats_held(const struct pg_node *node, const struct pg_peer *submitter)
{
    size_t held = 0;
    PG_EACH (seat, node->donor->seats)
        held += (*seat)->submitter == submitter;
    return held;
}

void pg_donor_on_offer(struct pg_node *node, struct pg_incoming *in)
{
    const PgMsgOffer *offer = in->message->offer;
    const bool own = in->from == &node->self;
    struct seat seat = {.submitter = in->from,
                        .number = offer->seat,
                        .device = offer->device,
                        .program_size = offer->program_size,
                        .ticket = ++node->donor->tickets};
    if (find_seat(node, in->from, offer->seat))
        return;
    if (!pg_field_id(offer->job, &seat.job) || !pg_field_id(offer->program, &seat.program) ||
        offer->program_size == 0 || offer->program_size > PG_PROGRAM_MAX) {
        send_failure(node, in->from, offer->seat, PG_FAULT_UNFIT, "the offer is malformed");
    } else if (offer->device >= node->config.device_count ||
               !(own || (node->config.donated >> offer->device & 1))) {
        send_failure(node, in->from, offer->seat, PG_FAULT_UNFIT, "it does not donate that device");
    } else if (!own && seats_held(node, in->from) >= PG_SEATS_PER_SUBMITTER) {
        send_failure(node, in->from, offer->seat, PG_FAULT_BUSY,
                     "it holds too many of your jobs already");
    } else {
        pg_peer_use(node, in->from);
        PG_PUSH(node->donor->seats, pg_memdup(&seat, sizeof seat));
    }
}

void pg_donor_on_launch(struct pg_node *node, struct pg_incoming *in)
{
    struct seat *seat = find_seat(node, in->from, in->message->launch->seat);
    if (!seat || seat->launch)
        return;
    struct pg_error error;
    seat->launch = pg_alloc(1, sizeof *seat->launch);
    seat->supplied = false;
    if (!pg_launch_decode(pg_field_bytes(in->message->launch->launch), seat->launch, &error))
        fail_seat(node, seat, PG_FAULT_MACHINE, error.text);
}

/* In doubles, as the sum of many sizes could pass 64 bits. */
static double memory_needed(const struct pg_launch *launch, const struct pg_layout *layout)
{
    double bytes = (double)layout->in_size + (double)layout->out_size;
    for (size_t i = 0; i < launch->count; i++)
        if (launch->args[i].role == PG_ROLE_WHOLE)
            bytes += (double)pg_arg_size(&launch->args[i]);
    return bytes;
}

static double memory_held_by_others(const struct pg_node *node, const struct seat *seat)
{
    double bytes = 0;
    PG_EACH (other, node->donor->seats)
        PG_EACH (queued, (*other)->tasks)
            bytes += *other == seat ? 0 : queued->memory;
    return bytes;
}

static enum pg_fault judge_task(const struct pg_node *node, const struct seat *seat,
                                const struct pg_incoming *in, struct queued *queued,
                                struct pg_error *error)
{
    if (!seat->launch || seat->tasks.count == PG_TASKS_PER_SEAT) {
        pg_error_set(error, PG_FAILED, "a task came out of turn");
        return PG_FAULT_MACHINE;
    }
    if (!pg_task_decode(pg_field_bytes(in->message->task->task), seat->launch, &queued->task,
                        error))
        return PG_FAULT_MACHINE;

    struct pg_layout layout;
    pg_task_layout(&queued->task, seat->launch, &layout);
    const double needed = memory_needed(seat->launch, &layout), mib = 1 << 20;
    if (in->from != &node->self && needed > (double)node->config.max_memory) {
        pg_error_set(error, PG_FAILED,
                     "a task needs %.0f MiB with its whole tables, and it gives at most %.0f MiB",
                     needed / mib, (double)node->config.max_memory / mib);
        return PG_FAULT_UNFIT;
    }
    queued->memory = (double)layout.in_size + (double)layout.out_size;
    if (in->from != &node->self &&
        queued->memory + memory_held_by_others(node, seat) > (double)node->config.max_memory) {
        pg_error_set(error, PG_FAILED, "other jobs have taken the memory that it gives");
        return PG_FAULT_BUSY;
    }
    if (in->size != layout.in_size) {
        pg_error_set(error, PG_FAILED, "a task's input is not of the task's size");
        return PG_FAULT_MACHINE;
    }
    return PG_FAULT_NONE;
}

/* The seat that can take this task, with the task decoded. Otherwise NULL, the seat given up. */
static struct seat *seat_for_task(struct pg_node *node, const struct pg_incoming *in,
                                  struct queued *queued)
{
    struct seat *seat = find_seat(node, in->from, in->message->task->seat);
    if (!seat)
        return NULL;
    struct pg_error error;
    const enum pg_fault fault = judge_task(node, seat, in, queued, &error);
    if (fault == PG_FAULT_NONE)
        return seat;
    pg_task_free(&queued->task);
    fail_seat(node, seat, fault, error.text);
    return NULL;
}

enum pg_admission pg_donor_admit(struct pg_node *node, const struct pg_incoming *in)
{
    struct queued queued = {0};
    if (!seat_for_task(node, in, &queued))
        return PG_ADMIT_NOT;
    pg_task_free(&queued.task);
    return PG_ADMIT_TO_MEMORY;
}

void pg_donor_no_room(struct pg_node *node, const struct pg_incoming *in, const char *reason)
{
    struct seat *seat = find_seat(node, in->from, in->message->task->seat);
    if (seat)
        fail_seat(node, seat, PG_FAULT_MACHINE, reason);
}

void pg_donor_on_task(struct pg_node *node, struct pg_incoming *in)
{
    struct queued queued = {.number = in->message->task->number,
                            .ticket = ++node->donor->tickets,
                            .input = in->payload};
    struct seat *seat = seat_for_task(node, in, &queued);
    if (seat) {
        PG_PUSH(seat->tasks, queued);
        in->payload = NULL;
    }
}

void pg_donor_on_close(struct pg_node *node, struct pg_incoming *in)
{
    struct seat *seat = find_seat(node, in->from, in->message->close->seat);
    if (seat)
        close_seat(node, seat, in->message->close->finished);
}

void pg_donor_peer_lost(struct pg_node *node, const struct pg_peer *peer)
{
    for (size_t i = node->donor->seats.count; i-- > 0;)
        if (node->donor->seats.items[i]->submitter == peer)
            close_seat(node, node->donor->seats.items[i], false);
}

static void send_ready(struct pg_node *node, struct seat *seat, const struct pg_event *event)
{
    struct pg_buf signature = {0};
    pg_signature_encode(event->signature, &signature);
    PgMsgReady ready = PG_MSG_READY__INIT;
    ready.seat = seat->number;
    ready.device = (char *)event->text;
    ready.signature = pg_field_of(signature.data, signature.size);
    pg_send(node, seat->submitter, PG_MESSAGE(READY, ready, &ready));
    pg_buf_free(&signature);
    seat->built = true;
}

static void send_result(struct pg_node *node, struct seat *seat, const struct pg_event *event)
{
    const struct queued *done = &seat->tasks.items[0];
    PgMsgResult result = PG_MSG_RESULT__INIT;
    result.seat = seat->number;
    result.number = done->number;
    result.microseconds = (uint64_t)(node->now - node->donor->devices[seat->device].since);
    result.printed = (char *)event->text;
    pg_send_with(node, seat->submitter, PG_MESSAGE(RESULT, result, &result), event->payload,
                 event->size);
    if (seat->submitter != &node->self && !done->task.check)
        node->donor->rows_given += pg_task_rows(&done->task);
    drop_first_task(node, seat);
}

void pg_donor_device_answered(struct pg_node *node, const struct pg_event *event)
{
    struct device *device = &node->donor->devices[event->device];
    struct seat *seat = device->seat;
    device->working = false;
    device->seat = NULL;
    if (!seat)
        pg_release(node, event->payload);
    else if (event->kind == PG_EVENT_PREPARED)
        send_ready(node, seat, event);
    else if (event->kind == PG_EVENT_RAN)
        send_result(node, seat, event);
    else if (event->kind == PG_EVENT_BLOB_LOST)
        seat->supplied = false;
    else
        fail_seat(node, seat, event->fault, event->text);
}

static bool seat_needs(const struct seat *seat, const struct pg_id *blob)
{
    for (size_t i = 0; seat->launch && i < seat->launch->count; i++)
        if (seat->launch->args[i].role == PG_ROLE_WHOLE &&
            pg_id_equal(&seat->launch->args[i].blob, blob))
            return true;
    return pg_id_equal(&seat->program, blob);
}

bool pg_donor_needs_blob(const struct pg_node *node, const struct pg_id *blob)
{
    PG_EACH (seat, node->donor->seats)
        if (seat_needs(*seat, blob))
            return true;
    return false;
}

void pg_donor_blob_failed(struct pg_node *node, const struct pg_id *blob, const struct pg_id *from,
                          const char *reason)
{
    char *text = pg_format("cannot fetch blob %s: %s", pg_id_short(blob).text, reason);
    for (size_t i = node->donor->seats.count; i-- > 0;) {
        struct seat *seat = node->donor->seats.items[i];
        if (!seat->supplied && pg_id_equal(&seat->submitter->contact.id, from) &&
            seat_needs(seat, blob))
            fail_seat(node, seat, PG_FAULT_MACHINE, text);
    }
    free(text);
}

/* The worst state among the seat's blobs. The owner's are with the job, and need no fetching. */
static enum pg_blob_state fetch_blobs(struct pg_node *node, const struct seat *seat)
{
    if (seat->submitter == &node->self)
        return PG_BLOB_HERE;
    enum pg_blob_state worst = pg_fetch(node, &seat->program, seat->program_size, seat->submitter);
    for (size_t i = 0; seat->launch && i < seat->launch->count; i++) {
        const struct pg_arg *arg = &seat->launch->args[i];
        if (arg->role != PG_ROLE_WHOLE)
            continue;
        const enum pg_blob_state state =
            pg_fetch(node, &arg->blob, pg_arg_size(arg), seat->submitter);
        worst = PG_MAX(worst, state);
    }
    return worst;
}

static void supply(struct pg_node *node, struct seat *seat)
{
    const enum pg_blob_state state = fetch_blobs(node, seat);
    seat->supplied = state == PG_BLOB_HERE;
    if (seat->supplied && seat->launch && pg_launch_has_wholes(seat->launch)) {
        PgMsgSupplied supplied = PG_MSG_SUPPLIED__INIT;
        supplied.seat = seat->number;
        pg_send(node, seat->submitter, PG_MESSAGE(SUPPLIED, supplied, &supplied));
    }
    if (state != PG_BLOB_NO_ROOM)
        return;
    char *text = pg_format("the job's whole tables do not fit in its %" PRIu64 " MiB of disk",
                           node->config.max_disk >> 20);
    fail_seat(node, seat, PG_FAULT_UNFIT, text);
    free(text);
}

/* UINT64_MAX if the seat has nothing for its device. */
static uint64_t next_ticket(const struct seat *seat)
{
    if (seat->supplied && !seat->built)
        return seat->ticket;
    return seat->supplied && seat->tasks.count ? seat->tasks.items[0].ticket : UINT64_MAX;
}

static void start(struct pg_node *node, struct seat *seat)
{
    struct pg_action action = {.kind = PG_ACTION_PREPARE,
                               .device = seat->device,
                               .id = seat->program,
                               .peer = seat->submitter->contact.id};
    if (seat->built) {
        action.kind = PG_ACTION_RUN;
        action.launch = pg_memdup(seat->launch, sizeof *seat->launch);
        action.task = pg_task_copy(&seat->tasks.items[0].task);
        action.number = action.task.first;
        action.budget = PG_NEVER;
        action.payload = seat->tasks.items[0].input;
    }
    node->donor->devices[seat->device] = (struct device){true, seat, node->now};
    pg_act(node, action);
}

static void give_way_to_owner(struct pg_node *node, unsigned index)
{
    const struct device *device = &node->donor->devices[index];
    bool waiting = false;
    PG_EACH (seat, node->donor->seats)
        waiting |= (*seat)->submitter == &node->self && (*seat)->device == index &&
                   next_ticket(*seat) != UINT64_MAX;
    if (waiting && device->seat && device->seat->submitter != &node->self && device->seat->built &&
        pg_due(node, device->since + OWNERS_PATIENCE))
        fail_seat(node, device->seat, PG_FAULT_BUSY, "its owner needs the device");
}

void pg_donor_advance(struct pg_node *node)
{
    struct pg_donor *donor = node->donor;
    for (size_t i = donor->seats.count; i-- > 0;)
        if (!donor->seats.items[i]->supplied)
            supply(node, donor->seats.items[i]);

    for (unsigned device = 0; device < node->config.device_count; device++) {
        struct seat *next = NULL;
        PG_EACH (seat, donor->seats)
            if ((*seat)->device == device &&
                next_ticket(*seat) < (next ? next_ticket(next) : UINT64_MAX))
                next = *seat;
        if (next && !donor->devices[device].working)
            start(node, next);
        give_way_to_owner(node, device);
    }
}
