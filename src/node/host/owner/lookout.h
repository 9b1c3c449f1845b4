/* node/host/owner/lookout.h: a thread that looks at something which may never answer: a desktop,
 * a sensor or a driver. Unlike a strand, it is not waited for. Call these on the loop. */
#ifndef PG_NODE_HOST_OWNER_LOOKOUT_H
#define PG_NODE_HOST_OWNER_LOOKOUT_H

#include <stdbool.h>
#include <uv.h>

#include "base/time.h"

/* The state is the thread's from being sent out until `report`, and otherwise the loop's. */
struct pg_lookout_task {
    void *state;
    void (*look)(void *state);    /* on the thread */
    void (*report)(void *state);  /* then on the loop */
    void (*release)(void *state); /* at the end, on either */
};

struct pg_lookout;

struct pg_lookout *pg_lookout_new(uv_loop_t *loop, struct pg_lookout_task task);

/* It must not be out. */
void pg_lookout_send(struct pg_lookout *lookout, pg_time now);

/* When it was sent, or PG_NEVER if it is not out. */
pg_time pg_lookout_out_since(const struct pg_lookout *lookout);

/* There are no more reports. It is freed as the loop runs out, or else when its look ends. */
void pg_lookout_close(struct pg_lookout *lookout);

#endif
