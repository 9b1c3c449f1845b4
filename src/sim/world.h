/* sim/world.h: the inside of the emulator, shared by its parts and by nothing else. */
#ifndef PG_SIM_WORLD_H
#define PG_SIM_WORLD_H

#include "base/agenda.h"
#include "base/index.h"
#include "base/rng.h"
#include "sim/disk.h"
#include "sim/sim.h"

/* What a pg_handle points to. A fingerprint stands for the bytes. */
struct pg_sim_payload {
    size_t holders;
    uint64_t size, fingerprint;
    double seconds;          /* that it took to compute, if it is an output */
    struct pg_range spoiled; /* the rows of a wrong output that are wrong; none for all */
    enum pg_errand errand;   /* of an input; a real one does not show it */
};

/* An answer on its way to a host's own node. */
struct pg_sim_post {
    struct pg_timer timer;
    struct pg_sim_host *host;
    size_t place; /* in its posts */
    struct pg_event event;
    void *owned; /* that the event points to; or NULL */
};

/* A relay's promise to join the two connections that show these tickets. */
struct pg_sim_splice {
    struct pg_id tickets[2];
    pg_time until;
};

struct pg_sim_device {
    struct pg_sim_post *answer; /* NULL if it is idle */
    struct pg_sim_job *job;     /* if it is at a task */
    pg_time starts_at, ends_at;
    pg_time contact_at; /* the last that was drawn */
};

/* Zero-initialised means always. */
struct pg_sim_offer {
    pg_time from, until;
    struct pg_timer opens;
};

struct pg_sim_host {
    struct pg_sim *sim;
    struct pg_node *node; /* NULL while it is stopped */
    size_t index, place;  /* in sim->hosts, and in sim->running */
    struct pg_sim_host_config config;
    bool powered; /* its kernel answers, even with no node */
    unsigned side;

    struct pg_timer wake; /* for the node's deadline, or for its start */
    pg_time wake_at;
    struct pg_timer quit; /* after a failed join */
    PG_VEC(struct pg_sim_post *) posts;
    struct pg_sim_device device;
    uint64_t lies;                          /* so far */
    PG_VEC(struct pg_sim_locker *) lockers; /* of evidence */
    struct pg_sim_offer offer;

    PG_VEC(struct pg_sim_socket *) sockets;
    struct pg_index sockets_by_number;
    pg_time uplink_free_at, downlink_free_at, relay_free_at;
    size_t links_up;
    struct pg_sim_usage usage;
    struct pg_address outside, inside; /* the same, with no router */
    uint16_t ports_used;
    PG_VEC(struct pg_sim_splice) splices;
    PG_VEC(struct pg_sim_socket *) carried; /* others' sockets, which it relays */

    struct pg_sim_disk disk;
};

/* A /24. Whoever has moved away leaves NULL. */
struct pg_sim_subnet {
    PG_VEC(struct pg_sim_host *) hosts;
};

struct pg_sim {
    struct pg_sim_config config;
    struct pg_agenda agenda;
    struct pg_rng rng;
    struct pg_sim_totals totals; /* host_seconds is as of `counted_at` */
    pg_time counted_at;

    PG_VEC(struct pg_sim_host *) hosts;
    PG_VEC(struct pg_sim_host *) running;
    PG_VEC(struct pg_sim_subnet) subnets;
    PG_VEC(struct pg_sim_question *) questions;
    PG_VEC(struct pg_sim_job *) jobs;
    struct pg_index jobs_by_id; /* and by program, and by table */

    struct {
        void (*tell)(void *context, const struct pg_id *peer); /* or NULL */
        void *context;
    } on_ban; /* when a node catches a peer */

    uint64_t accepted; /* links, to number them */
    struct pg_sim_segment *spare_segments;
};

/* sim.c */

void pg_sim_digest(struct pg_sim_host *host, const struct pg_event *event);

/* Call it before sim->running changes. */
void pg_sim_count_time(struct pg_sim *sim);

/* A running member at random, or NULL if there is none of that sort. */
struct pg_sim_host *pg_sim_pick(struct pg_sim *sim, bool (*suits)(const struct pg_sim_host *host));

bool pg_sim_is_public_member(const struct pg_sim_host *host);

/* NULL for a size of 0. Holding and dropping accept NULL. */
struct pg_sim_payload *pg_sim_payload_new(uint64_t size, uint64_t fingerprint);
struct pg_sim_payload *pg_sim_payload_hold(struct pg_sim_payload *payload);
void pg_sim_payload_drop(struct pg_sim_payload *payload);

/* host.c */

static inline pg_time pg_sim_clock(const struct pg_sim_host *host)
{
    return host->sim->agenda.now + host->config.clock;
}

/* Step the node and perform its actions. No action steps it in turn: answers are posted. */
void pg_sim_step(struct pg_sim_host *host, const struct pg_event *event);
void pg_sim_perform(struct pg_sim_host *host);

/* Takes the event's payload. Whatever else it points to must outlast the delay. */
struct pg_sim_post *pg_sim_post(struct pg_sim_host *host, pg_time delay, struct pg_event event);
void pg_sim_unpost(struct pg_sim_post *post);

void pg_sim_host_free(struct pg_sim_host *host);

/* questions.c */

void pg_sim_answered(struct pg_sim_host *host, struct pg_action *action);

#endif
