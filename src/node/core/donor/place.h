/* node/core/donor/place.h: a seat as its donor sees it. Private to this folder. */
#ifndef PG_NODE_CORE_DONOR_PLACE_H
#define PG_NODE_CORE_DONOR_PLACE_H

#include "node/core/donor/donor.h"

struct pg_chore {
    uint64_t number;
    struct pg_task task;
    pg_handle input;
    double memory;
};

/* What one submitter has had of one device. */
struct pg_account {
    struct pg_id submitter;
    bool is_owners;
    unsigned places, active;
    pg_time served;      /* on the device's clock */
    pg_time clock;       /* the most `served` of a place that it has started for */
    pg_time finished_at; /* its last task, or 0 */
    pg_time hold;        /* for how long after that the device waits for its next */
};

/* A launch is large, and most of it is unused, so it is kept as it came. */
struct pg_place {
    struct pg_peer *submitter;
    uint64_t number;
    unsigned device;
    struct pg_id job, program;
    uint64_t program_size;
    bool built;
    bool supplied;                  /* every blob that it is known to need is here */
    struct pg_buf launch;           /* empty until it comes */
    PG_VEC(struct pg_whole) wholes; /* with no files */
    PG_VEC(struct pg_chore) chores; /* the first may be on the device */
    PG_VEC(uint64_t) withdrawn;     /* tasks whose withdrawal has overtaken them */

    struct pg_account *account;
    pg_time served;      /* on that account's clock */
    pg_time finished_at; /* its last task, or 0 */
    struct {
        unsigned sharers; /* 0 until it has said anything */
        bool yielding;
    } said;
};

struct pg_station {
    bool working;
    struct pg_place *place; /* NULL if the work is no longer wanted */
    pg_time since;
    pg_time clock; /* the most `served` of an account that it has started for */
    PG_VEC(struct pg_account *) accounts;
};

struct pg_donor {
    PG_VEC(struct pg_place *) places; /* oldest first */
    struct pg_station *stations;      /* one for each device */
    size_t station_count;
    uint64_t rows_given;
};

/* donor.c */

struct pg_place *pg_place_find(const struct pg_node *node, const struct pg_peer *submitter,
                               uint64_t number);

/* Tell its coordinator, and free it. */
void pg_place_fail(struct pg_node *node, struct pg_place *place, enum pg_fault fault,
                   const char *text);

/* If it is on the device, that is stopped. */
void pg_place_drop_chore(struct pg_node *node, struct pg_place *place, size_t index);

/* The launch has come. */
void pg_place_launch(const struct pg_place *place, struct pg_launch *launch);

/* turns.c */

/* Give a new place its account. */
void pg_turns_join(const struct pg_node *node, struct pg_place *place);

/* Call it before a place that had nothing to do is given something. */
void pg_turns_wake(const struct pg_node *node, struct pg_place *place);

/* The device has answered for this place. */
void pg_turns_charge(const struct pg_node *node, struct pg_place *place);

/* Give an idle device work, and tell its seats' coordinators how it is shared. */
void pg_turns_advance(struct pg_node *node, unsigned device);

#endif
