/* node/core/report.h: how a job is going, or how it went. */
#ifndef PG_NODE_CORE_REPORT_H
#define PG_NODE_CORE_REPORT_H

#include "base/alloc.h"
#include "node/core/peer.h"

enum pg_job_state { PG_JOB_WAITING, PG_JOB_RUNNING, PG_JOB_DONE, PG_JOB_FAILED, PG_JOB_CANCELLED };

/* What one device has contributed. */
struct pg_share {
    struct pg_id peer;
    unsigned device_index;
    char name[PG_NAME_MAX], device[PG_DEVICE_TEXT_MAX];
    uint64_t rows, tasks; /* whose results stand */
    uint64_t rejected;    /* results that were not of the task's size */
};

struct pg_report {
    struct pg_id id;
    char name[PG_NAME_MAX];
    enum pg_job_state state;
    enum pg_status status; /* once it has ended */
    char *reason;          /* why it is waiting, or why it failed; else NULL */
    pg_time started_at;
    uint64_t rows, rows_done;
    uint64_t tasks;      /* whose results stand */
    uint64_t executions; /* tasks sent, repeats included */
    uint64_t failovers;  /* tasks moved off a device that was lost, failed or stuck */
    uint64_t bytes_sent; /* inputs and blobs, to other peers */
    PG_VEC(struct pg_share) shares;
};

#endif
