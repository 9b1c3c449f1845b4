/* node/core/action.h: everything that a node can ask of its host. An action owns what it points
 * to, apart from its handles, so it stays valid across later steps. */
#ifndef PG_NODE_CORE_ACTION_H
#define PG_NODE_CORE_ACTION_H

#include "node/core/event.h"
#include "node/core/report.h"

/* Each is followed by the fields that it uses, and the event that answers it. */
enum pg_action_kind {
    PG_ACTION_RELEASE, /* payload */
    PG_ACTION_LOG,     /* text */

    /* The network. A dial is answered by LINK_UP or LINK_DOWN.
     *   direct:  connect to `address`.
     *   punched: connect to `address` from the local port of the link `via`, while the other end
     *            does the same.
     *   relayed: connect to the relay at `address`, and show the ticket `id`.
     * Of the two ends of a punched or relayed link, one is the handshake's `initiator`. */
    PG_ACTION_DIAL,        /* link, address, route, initiator, via, id */
    PG_ACTION_RELAY,       /* id, peer: two tickets. Join the connections that show them. */
    PG_ACTION_HANG_UP,     /* link: no more events for it */
    PG_ACTION_SEND,        /* link, message, payload */
    PG_ACTION_SEND_BLOB,   /* link, message, id: the blob is the payload; or -> BLOB_UNSENT */
    PG_ACTION_SEND_FILLER, /* link, message, size: that many bytes of anything are the payload */

    /* Answers to the owner. `text` is NULL, or why it failed. */
    PG_ACTION_JOINED,   /* text */
    PG_ACTION_FOUND,    /* number, text, peer (perhaps this node), rounds */
    PG_ACTION_SURVEYED, /* number */
    PG_ACTION_PINGED,   /* number, text, route, round_trip, transfer (the time for the bytes) */

    /* Storage. */
    PG_ACTION_REMEMBER_PEER,  /* contact */
    PG_ACTION_FORGET_PEER,    /* id */
    PG_ACTION_REMEMBER_MODEL, /* model */
    PG_ACTION_STORE_BLOB,     /* id, peer, payload -> BLOB_STORED */
    PG_ACTION_REMOVE_BLOB,    /* id */

    /* A device, which is given one thing at a time. `id` is the program. `peer` names whose it is,
     * for the sandbox and the compile cache: this node's own id only for its owner's.
     *
     * RUN is one stint of a task: from the row `number` until the task ends, or until the first
     * launch that ends after `budget`. `output` is what the last stint answered with, and is
     * carried on in place; or NULL for a new one, in which the rows before `number` mean nothing. A
     * check is always run whole. */
    PG_ACTION_PREPARE, /* device, id, peer -> PREPARED, FAULT or BLOB_LOST */
    PG_ACTION_RUN,   /* device, id, peer, launch, task, payload, output, number, budget -> RAN, etc.
                      */
    PG_ACTION_ABORT, /* device: hurry the answer; a stint that stops in time still gives RAN */

    /* From the output of `task`, make the output of pg_task_part(task, rows). No stint is writing
     * those rows. */
    PG_ACTION_EXCERPT, /* number, launch, task, rows, payload -> EXCERPTED */

    /* The job `id`, which may be one that this node is deputy for. */
    PG_ACTION_PLAN,    /* id, allotment: pg_allot() it -> PLANNED */
    PG_ACTION_OBSERVE, /* id, observation */

    /* Its log, which the first APPEND creates. Entries are numbered from 0, in order and across
     * restarts, and each is synced within a second. Only a log's end is ever lost. */
    PG_ACTION_APPEND, /* id, message, payload; flag: sync at once -> LOGGED, perhaps one for many */
    PG_ACTION_LOAD,   /* id, number: that entry's payload, checked -> LOADED */

    /* A deputy's SPLIT, from the image in the stored `blob`. */
    PG_ACTION_EXTRACT, /* id, number, blob, launch, task -> SPLIT */

    /* The data of the owner's job `id`: see job/job.h. */
    PG_ACTION_BIND,  /* id, signature -> BOUND */
    PG_ACTION_SPLIT, /* id, number, task -> SPLIT */
    /* `rows` lie within `task`, whose output the payload is. One at a time, and each row once. */
    PG_ACTION_MERGE,  /* id, task, rows, payload -> MERGED */
    PG_ACTION_FINISH, /* id -> FINISHED */
    PG_ACTION_KEEP,   /* id: store what it takes to submit the job again after a restart -> KEPT */
    /* Make the job's image, which is the input of one task of all its rows. Until the job ends the
     * host opens it as a blob. */
    PG_ACTION_IMAGE, /* id -> IMAGED */
    PG_ACTION_HELD,  /* id: a deputy holds all that the job needs */
    PG_ACTION_PRINT, /* id, text: the kernel's printf output */

    /* The last action for any job; later answers are ignored. If the report's state is an end, the
     * log and all that was kept for it go. If not, the node is leaving, and they stay. */
    PG_ACTION_END, /* id, report */
};

struct pg_action {
    enum pg_action_kind kind;
    struct pg_id id, peer, blob;
    uint64_t link, via, number, size;
    enum pg_route route;
    bool initiator, flag;
    unsigned rounds;
    pg_time round_trip, transfer, budget;
    unsigned device;
    struct pg_address address;
    struct pg_span span;
    struct pg_range rows;
    pg_handle payload, output;
    struct pg_buf message;
    struct pg_task task;
    char *text;
    struct pg_contact *contact;
    struct pg_launch *launch;
    struct pg_signature *signature;
    struct pg_report *report;
    struct pg_allotment *allotment;
    struct pg_observation *observation;
    struct pg_bayes *model;
};

void pg_action_free(struct pg_action *action);

#endif
