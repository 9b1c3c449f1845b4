/* sim/disk.h: what a host stores. */
#ifndef PG_SIM_DISK_H
#define PG_SIM_DISK_H

#include "base/index.h"
#include "sim/sim.h"

struct pg_sim_blob {
    struct pg_id id;
    uint64_t size;
};

struct pg_sim_contact {
    struct pg_contact contact;
    size_t place; /* in the disk's peers */
};

/* What outlives a restart. */
struct pg_sim_disk {
    struct pg_identity identity;
    uint32_t starts;
    bool joined;
    PG_VEC(struct pg_sim_contact *) peers;
    struct pg_index peers_by_id;
    PG_VEC(struct pg_repute) reputes;
    struct pg_bayes *model; /* or NULL */
    PG_VEC(struct pg_sim_blob) blobs;
    PG_VEC(struct pg_sim_log *) logs;
    PG_VEC(struct pg_sim_job *) shelved; /* its own, to resume */
    bool full;
};

extern const struct pg_error PG_SIM_DISK_FULL;

void pg_sim_disk_perform(struct pg_sim_host *host, struct pg_action *action);

/* Tell a node that has just started what is stored. */
void pg_sim_disk_recall(struct pg_sim_host *host);

/* Its size if the host has it, stored or with a job of its own; or else 0. */
uint64_t pg_sim_blob_size(const struct pg_sim_host *host, const struct pg_id *id);
uint64_t pg_sim_blob_fingerprint(const struct pg_id *id);

/* Erase a host that has stopped for good, to save memory. */
void pg_sim_disk_erase(struct pg_sim_host *host);

#endif
