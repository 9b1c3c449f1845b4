/* node/core/run.h: one job as its coordinator sees it. Private to the files that coordinator.h
 * names.
 *
 * A run that ends only changes state, and is freed by the next pg_coordinator_advance(). So any
 * handler may end one without a thought for its callers. */
#ifndef PG_NODE_CORE_RUN_H
#define PG_NODE_CORE_RUN_H

#include "node/core/coordinator.h"

enum pg_task_stage { PG_TASK_SPLITTING, PG_TASK_SPLIT, PG_TASK_SENT };

/* A task that has been given to a seat. */
struct pg_assignment {
    uint64_t number;
    enum pg_task_stage stage;
    struct pg_task task;
    struct pg_span span; /* unless it is a check */
    size_t check;        /* if it is: which of the plan's */
    pg_handle input;     /* while PG_TASK_SPLIT */
    uint64_t in_size, out_size;
    pg_time sent_at;
    uint64_t twin; /* the number of a copy on another seat, or 0 */
    bool moot;     /* its twin's result came first */
};

/* One device's place in the job. Its peer is online. */
struct pg_seat {
    struct pg_run *run;
    struct pg_peer *peer;
    uint64_t number;
    unsigned device_index;
    char device[PG_DEVICE_TEXT_MAX];
    bool ready;    /* it has built the program */
    bool supplied; /* and has the launch and its whole tables */
    double rating, speed;
    uint64_t proven; /* as in pg_lane */
    pg_time last_result_at;
    PG_VEC(struct pg_assignment) tasks; /* oldest first */
};

/* A result on its way to the merger. */
struct pg_unmerged {
    struct pg_span span; /* first, so that it sorts like a span */
    struct pg_id author;
    pg_handle output;
};

/* A peer that has been offered seats since it came online. */
struct pg_asked {
    struct pg_id peer;
    pg_time again_at; /* or PG_NEVER */
    unsigned setbacks;
};

struct pg_run {
    struct pg_report report;
    struct pg_id program;
    uint64_t program_size;
    pg_time timeout;

    bool use_peers, remote; /* at all; alone */
    bool surveyed;
    bool lost_a_seat; /* its peer may come back */
    bool binding;     /* a signature has come */
    bool merging, finishing;

    PG_VEC(struct pg_asked) asked;
    uint64_t news; /* the node's, when it last looked for more donors */
    pg_time surveyed_at;

    PG_VEC(struct pg_seat *) seats;
    struct {
        enum pg_fault fault; /* the one most worth telling the user */
        struct pg_id peer;
        char *text;
    } failure;

    const struct pg_plan *plan; /* NULL until it is bound */
    pg_time bound_at;
    uint64_t task_chunks; /* the most in one task */

    PG_VEC(struct pg_span) backlog; /* in order */
    PG_VEC(size_t) checks_to_place;
    size_t checks_to_pass;
    PG_VEC(struct pg_unmerged) unmerged; /* in order */
    size_t printed;                      /* bytes of printf output passed on */
};

struct pg_coordinator {
    PG_VEC(struct pg_run *) runs;
};

/* coordinator.c */

static inline bool pg_run_has_ended(const struct pg_run *run)
{
    return run->report.state >= PG_JOB_DONE;
}

/* The first end is the one that counts. `reason` is copied, and may be NULL. */
void pg_run_end(struct pg_run *run, enum pg_job_state state, enum pg_status status,
                const char *reason);

/* recruit.c */

/* Offer seats to the donors that are online, reach those that are known, and survey for more. */
void pg_recruit_advance(struct pg_node *node, struct pg_run *run);

/* The peer has gone, and may be asked again when it is back. */
void pg_recruit_forget(struct pg_run *run, const struct pg_peer *peer);

/* The peer has given up a seat for a reason that may pass. Ask it again in a while: a few times,
 * or as often as it takes if it is merely `busy`. */
void pg_recruit_retry(struct pg_node *node, struct pg_run *run, const struct pg_peer *peer,
                      bool busy);

/* Whether a donor is being reached, or is to be asked again. */
bool pg_recruit_is_hopeful(const struct pg_node *node, const struct pg_run *run);

/* seats.c */

void pg_seats_offer(struct pg_node *node, struct pg_run *run, struct pg_peer *peer, unsigned index,
                    const struct pg_device *device);

/* A seat of `peer` in a run that has not ended, or NULL. */
struct pg_seat *pg_seats_find(const struct pg_node *node, const struct pg_peer *peer,
                              uint64_t number);

void pg_seat_send_launch(struct pg_node *node, struct pg_seat *seat);

/* Take back its tasks, tell its peer, and free it. */
void pg_seat_close(struct pg_node *node, struct pg_seat *seat);

/* Close it, and end the run if the fault must be the job's. */
void pg_seat_fail(struct pg_node *node, struct pg_seat *seat, enum pg_fault fault,
                  const char *text);

static inline bool pg_fault_blames_kernel(enum pg_fault fault)
{
    return fault >= PG_FAULT_BUILD;
}

/* End the run with the failure that it has recorded. */
void pg_run_fail_with_seats(struct pg_run *run);

/* placing.c */

/* Fill the backlog from the plan. */
void pg_placing_begin(struct pg_run *run);
void pg_placing_advance(struct pg_node *node, struct pg_run *run);

/* tasks.c */

void pg_tasks_on_split(struct pg_node *node, struct pg_run *run, const struct pg_event *event);
void pg_tasks_take_back(struct pg_node *node, struct pg_seat *seat);

/* Merge, place and send whatever can be. */
void pg_tasks_advance(struct pg_node *node, struct pg_run *run);

#endif
