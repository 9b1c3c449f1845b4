#include "base/text.h"
#include "node/core/peers.h"
#include "node/core/run.h"

void pg_seats_offer(struct pg_node *node, struct pg_run *run, struct pg_peer *peer, unsigned index,
                    const struct pg_device *device)
{
    struct pg_seat *seat = pg_alloc(1, sizeof *seat);
    seat->run = run;
    seat->peer = peer;
    seat->number = ++node->numbered;
    seat->device_index = index;
    seat->rating = pg_device_rating(device);
    PG_PUSH(run->seats, seat);
    pg_peer_use(node, peer);

    PgMsgOffer offer = PG_MSG_OFFER__INIT;
    offer.seat = seat->number;
    offer.job = pg_field_of_id(&run->report.id);
    offer.device = index;
    offer.program = pg_field_of_id(&run->program);
    offer.program_size = run->program_size;
    pg_send(node, peer, PG_MESSAGE(OFFER, offer, &offer));
}

struct pg_seat *pg_seats_find(const struct pg_node *node, const struct pg_peer *peer,
                              uint64_t number)
{
    PG_EACH (run, node->coordinator->runs)
        PG_EACH (seat, (*run)->seats)
            if ((*seat)->number == number && (*seat)->peer == peer && !pg_run_has_ended(*run))
                return *seat;
    return NULL;
}

/* No task waits on a donor that is still fetching a large table, while others could run it. */
void pg_seat_send_launch(struct pg_node *node, struct pg_seat *seat)
{
    seat->supplied = !pg_launch_has_wholes(&seat->run->plan->launch);
    struct pg_buf encoded = {0};
    pg_launch_encode(&seat->run->plan->launch, &encoded);
    PgMsgLaunch launch = PG_MSG_LAUNCH__INIT;
    launch.seat = seat->number;
    launch.launch = pg_field_of(encoded.data, encoded.size);
    pg_send(node, seat->peer, PG_MESSAGE(LAUNCH, launch, &launch));
    pg_buf_free(&encoded);
}

void pg_coordinator_on_supplied(struct pg_node *node, struct pg_incoming *in)
{
    struct pg_seat *seat = pg_seats_find(node, in->from, in->message->supplied->seat);
    if (seat)
        seat->supplied = seat->ready && seat->run->plan;
}

void pg_seat_close(struct pg_node *node, struct pg_seat *seat)
{
    PgMsgClose close = PG_MSG_CLOSE__INIT;
    close.seat = seat->number;
    close.finished = seat->run->report.state == PG_JOB_DONE;
    pg_send(node, seat->peer, PG_MESSAGE(CLOSE, close, &close));

    pg_tasks_take_back(node, seat);
    pg_peer_done_with(node, seat->peer);
    PG_REMOVE_VALUE(seat->run->seats, seat);
    free(seat->tasks.items);
    free(seat);
}

void pg_coordinator_peer_lost(struct pg_node *node, const struct pg_peer *peer)
{
    PG_EACH (each, node->coordinator->runs) {
        struct pg_run *run = *each;
        pg_recruit_forget(run, peer);
        for (size_t i = run->seats.count; i-- > 0;) {
            if (run->seats.items[i]->peer != peer)
                continue;
            run->lost_a_seat = true;
            pg_seat_close(node, run->seats.items[i]);
        }
    }
}

/* The job binds to the first signature that comes, so its submitter needs no device. Each worker
 * checks the launch against its own. */
void pg_coordinator_on_ready(struct pg_node *node, struct pg_incoming *in)
{
    const PgMsgReady *ready = in->message->ready;
    struct pg_seat *seat = pg_seats_find(node, in->from, ready->seat);
    if (!seat || seat->ready)
        return;
    struct pg_signature signature;
    struct pg_error error;
    if (!pg_signature_decode(pg_field_bytes(ready->signature), &signature, &error)) {
        pg_seat_fail(node, seat, PG_FAULT_MACHINE, error.text);
        return;
    }

    struct pg_run *run = seat->run;
    seat->ready = true;
    pg_text_copy_line(seat->device, sizeof seat->device, ready->device);
    if (run->plan)
        pg_seat_send_launch(node, seat);
    if (!run->binding)
        pg_act(node, (struct pg_action){.kind = PG_ACTION_BIND,
                                        .id = run->report.id,
                                        .signature = pg_memdup(&signature, sizeof signature)});
    run->binding = true;
}

void pg_run_fail_with_seats(struct pg_run *run)
{
    const enum pg_fault fault = run->failure.fault;
    const bool kernel_is_wrong =
        fault == PG_FAULT_BUILD || fault == PG_FAULT_SPLIT || fault == PG_FAULT_CRASH;
    pg_run_end(run, PG_JOB_FAILED, kernel_is_wrong ? PG_BAD_INPUT : PG_FAILED, run->failure.text);
}

/* A kernel that fails here, or alike on two peers, is at fault itself. One report of a read
 * outside its rows is enough: a second device might make the same read and not notice. */
static bool is_fault_of_job(const struct pg_node *node, const struct pg_seat *seat,
                            enum pg_fault fault)
{
    const struct pg_run *run = seat->run;
    if (!pg_fault_blames_kernel(fault) || (fault == PG_FAULT_BUILD && run->binding))
        return false;
    return fault == PG_FAULT_SPLIT || seat->peer == &node->self ||
           (fault == run->failure.fault &&
            !pg_id_equal(&run->failure.peer, &seat->peer->contact.id));
}

void pg_seat_fail(struct pg_node *node, struct pg_seat *seat, enum pg_fault fault, const char *text)
{
    struct pg_run *run = seat->run;
    const bool fatal = is_fault_of_job(node, seat, fault);
    if (pg_fault_blames_kernel(fault) || fault >= run->failure.fault) {
        free(run->failure.text);
        run->failure.fault = fault;
        run->failure.peer = seat->peer->contact.id;
        run->failure.text =
            seat->peer == &node->self
                ? pg_strdup(text)
                : pg_format("on %s: %.*s", seat->peer->contact.name, (int)PG_ERROR_MAX, text);
    }
    if (fatal)
        pg_run_fail_with_seats(run);
    else if (run->seats.count > 1)
        pg_act_log(node, "job %s goes on without %s: %.*s", pg_id_short(&run->report.id).text,
                   seat->peer->contact.name, (int)strcspn(text, "\n"), text);
    pg_seat_close(node, seat);
}

void pg_coordinator_on_failure(struct pg_node *node, struct pg_incoming *in)
{
    const PgMsgFailure *failure = in->message->failure;
    struct pg_seat *seat = pg_seats_find(node, in->from, failure->seat);
    const bool known = failure->fault > PG_FAULT_NONE && failure->fault <= PG_FAULT_STUCK;
    const enum pg_fault fault = known ? failure->fault : PG_FAULT_MACHINE;
    if (!seat)
        return;
    if (fault <= PG_FAULT_MACHINE)
        pg_recruit_retry(node, seat->run, seat->peer, fault == PG_FAULT_BUSY);
    pg_seat_fail(node, seat, fault, failure->text);
}

/* 0 unless the blob is one of this run's. */
static uint64_t blob_size(const struct pg_run *run, const struct pg_id *id)
{
    if (run->plan)
        PG_EACH (whole, run->plan->wholes)
            if (pg_id_equal(&whole->id, id))
                return whole->size;
    return pg_id_equal(&run->program, id) ? run->program_size : 0;
}

struct pg_report *pg_coordinator_job_with_blob(const struct pg_node *node,
                                               const struct pg_peer *peer, const struct pg_id *blob,
                                               uint64_t *size)
{
    PG_EACH (run, node->coordinator->runs) {
        *size = blob_size(*run, blob);
        PG_EACH (seat, (*run)->seats)
            if (*size && (*seat)->peer == peer)
                return &(*run)->report;
    }
    return NULL;
}
