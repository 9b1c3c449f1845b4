/* Real cores on a mock network, with mock devices and mock job data, on a virtual clock.
 * Host i is named "n<i>" and listens on 10.0.0.<i>:7468; nothing is really sent. */
#ifndef PG_TESTS_MOCK_SWARM_H
#define PG_TESTS_MOCK_SWARM_H

#include "net/message.h"
#include "node/core/node.h"
#include "support/test.h"

enum { MOCK_HOSTS_MAX = 8, MOCK_CHUNK_ROWS = 100, MOCK_BUILD_MS = 100 };

/* A host's one job: a float in, a float out, and perhaps a whole table. */
struct mock_job {
    struct pg_id id;
    struct pg_plan plan;
    struct pg_ranges merged;
    bool out_of_order;
    pg_time first_merge_at, ended_at;
    struct pg_report *report; /* once it has ended */
    size_t printed;
    struct pg_allotment *allotment; /* the last */
    PG_VEC(struct pg_observation) observations;
};

struct mock_host {
    struct mock_swarm *swarm;
    struct pg_node_config config; /* read by mock_start() */
    struct pg_node *core;         /* NULL while it is down */
    unsigned life;

    /* How it behaves; tests may change these at any time. */
    double rows_per_second;
    uint64_t width; /* fewer rows than this take as long as this many */
    pg_time check_time, merge_time, plan_time;
    enum pg_fault build_fault, task_fault, check_fault;
    bool silent;        /* it is cut off, and no connection is closed */
    bool short_results; /* its device returns too few bytes */
    bool disk_full;
    bool lose_blob; /* the next stored blob that a task needs has gone */
    const char *prints;

    /* What it has done. */
    bool joined;
    char *join_failure;
    unsigned dials, aborts, blobs_stored, blobs_removed;
    uint64_t work; /* numbers what the device is doing */
    bool working;
    pg_time run_at; /* when its device last began rows */
    struct pg_range run_rows;
    unsigned cursed_runs;
    struct mock_job job;
    struct pg_bayes model;   /* as last stored */
    struct pg_action pinged; /* the last; its text is owned */
};

/* An event on its way to a host, with copies of what it points to. */
struct mock_event {
    pg_time at;
    struct mock_host *host;
    unsigned life;
    uint64_t work;
    struct pg_event event;
    struct pg_buf message;
    struct pg_address address;
};

struct mock_link {
    struct mock_host *hosts[2];
    uint64_t numbers[2];
    bool open[2];
    bool cut; /* it has lost a message, so like TCP it delivers no later one */
};

struct mock_swarm {
    pg_time now, latency;
    pg_time dial_time; /* up to this much more for a dial, differing from one to the next */
    struct mock_host hosts[MOCK_HOSTS_MAX];
    PG_VEC(struct mock_event) events;
    PG_VEC(struct mock_link) links;
    void (*tamper)(void *context, struct pg_buf *message); /* sees each one sent; or NULL */
    void *tamper_context;
    struct {
        struct pg_range rows;
        enum pg_fault fault;
        pg_time after;
    } cursed;                   /* rows that fail on any device */
    long handles, most_handles; /* that the cores hold */
};

/* No host is started. Freeing asserts that every handle was given back. */
struct mock_swarm *mock_swarm_new(void);
void mock_swarm_free(struct mock_swarm *swarm);

/* Hosts 0 to count - 1, all joined through the first and known to each other. */
struct mock_swarm *mock_swarm_of(size_t count);

struct pg_address mock_address(size_t host);
void mock_start(struct mock_host *host);
void mock_join(struct mock_host *host, size_t through);

/* Its connections are reset, with no goodbye. */
void mock_kill(struct mock_host *host);

void mock_step(struct mock_host *host, struct pg_event event);
void mock_run_for(struct mock_swarm *swarm, pg_time duration);

/* Send a message that `from`'s own core would not, with a payload of `size` bytes. */
void mock_forge_bytes(struct mock_host *from, struct mock_host *to, struct pg_bytes message,
                      uint64_t size);
void mock_forge(struct mock_host *from, struct mock_host *to, const PgMsg *message, uint64_t size);

/* What `host` knows of `other`; its contact is NULL if nothing. */
struct pg_peer_view mock_peer(const struct mock_host *host, const struct mock_host *other);
bool mock_sees(const struct mock_host *host, const struct mock_host *other);
size_t mock_open_links(const struct mock_swarm *swarm);

struct mock_job_options {
    uint64_t chunks;
    bool remote, fixed;
    uint32_t local;      /* rows in a work-group, or 0 */
    uint64_t whole_size; /* a multiple of 4, which also names the table; 0 for none */
    pg_time timeout;
    struct pg_terms terms;
    double row_work;
};

void mock_submit(struct mock_host *host, struct mock_job_options options);

/* Run until the host's job ends. If it is done, asserts that each row was merged once. */
const struct pg_report *mock_finish(struct mock_host *host);

uint64_t mock_rows_by(const struct pg_report *report, const struct mock_host *host);

/* Between mock_swarm.c and mock_host.c. */
struct mock_event *mock_post(struct mock_host *host, pg_time delay, struct pg_event event);
pg_handle mock_handle(struct mock_swarm *swarm, uint64_t size);
void mock_perform(struct mock_host *host, struct pg_action *action);
uint64_t mock_blob_size(const struct pg_id *id);
void mock_job_free(struct mock_job *job);

#endif
