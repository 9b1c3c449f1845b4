/* sim/disk.h: what a host stores. */
#ifndef PG_SIM_DISK_H
#define PG_SIM_DISK_H

#include "sim/sim.h"

struct pg_sim_blob {
    struct pg_id id;
    uint64_t size;
};

/* What outlives a restart. */
struct pg_sim_disk {
    struct pg_identity identity;
    uint32_t starts;
    bool joined;
    PG_VEC(struct pg_contact) peers;
    PG_VEC(struct pg_sim_blob) blobs;
};

void pg_sim_disk_perform(struct pg_sim_host *host, struct pg_action *action);

/* Tell a node that has just started what is stored. */
void pg_sim_disk_recall(struct pg_sim_host *host);

/* Its size if the host has it, stored or with a job of its own; or else 0. */
uint64_t pg_sim_blob_size(const struct pg_sim_host *host, const struct pg_id *id);
uint64_t pg_sim_blob_fingerprint(const struct pg_id *id);

/* Erase a host that has stopped for good, to save memory. */
void pg_sim_disk_erase(struct pg_sim_host *host);

/* Its node has just stopped. */
void pg_sim_disk_stop(struct pg_sim_host *host, enum pg_sim_stop how);

#endif
