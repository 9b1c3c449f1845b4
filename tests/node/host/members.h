/* Transports on one loop and on 127.0.0.1, which record what their hooks are told. */
#ifndef PG_TESTS_NODE_HOST_MEMBERS_H
#define PG_TESTS_NODE_HOST_MEMBERS_H

#include "support/test.h"

#include "net/swarm.h"
#include "node/host/transport.h"

struct member {
    struct pg_identity identity;
    struct pg_address address;
    struct pg_transport *transport;

    int ups, downs, admits, messages;
    uint64_t link; /* these three are from the last `up` */
    struct pg_id peer;
    struct pg_address remote;
    char reason[512];
    struct pg_buf heard;      /* each message, then '+' if it had a payload, then a space */
    struct pg_payload *inbox; /* what `admit` returns */
    void (*react)(struct member *member); /* called at the end of `message` */
};

struct members {
    uv_loop_t loop;
    uv_timer_t tick; /* wakes the loop, for conditions that it does not watch */
    int ticks;
    struct pg_swarm swarm;
    struct member ada, bob, roy;
    PG_VEC(int) sockets;
};

int make_members(void **state);
int make_three_members(void **state); /* with Roy, who relays */
int free_members(void **state);

/* Start Ada again, as a member of `swarm`. */
void restart_ada(struct members *members, const struct pg_swarm *swarm);

/* One turn of the loop. Fails the test if it seems to be stuck. */
void turn(struct members *members);

#define RUN_UNTIL(members, condition)                                                              \
    while (!(condition))                                                                           \
    turn(members)

/* Ada dials Bob, and both ends come up. */
void link_up(struct members *members);

void say(const struct member *member, const char *text, struct pg_payload *payload);

/* A payload of zeros that takes no room, and is not compressed. */
struct pg_payload *sparse_payload(uint64_t size);

/* Plain sockets, closed with the rest: one connected, and one bound to a free port. */
int connect_to(struct members *members, const struct pg_address *address);
int bind_socket(struct members *members, struct pg_address *address);

/* Whether the other end has closed a plain socket. Fails the test if a single byte came back. */
bool was_dropped(int fd);

#endif
