/* node/host/owner/desktop.h: whether anybody is using this machine. A look may block. */
#ifndef PG_NODE_HOST_OWNER_DESKTOP_H
#define PG_NODE_HOST_OWNER_DESKTOP_H

#include <stdbool.h>

#include "base/time.h"

struct pg_desktop_reading {
    bool exists;        /* it has a desktop session */
    const char *source; /* static: who has answered; NULL if it cannot be known */
    pg_time idle;       /* since the last key or click */
    bool is_hint;       /* then that is only 0 or PG_NEVER */
    bool sleeping;      /* the machine is about to */
};

struct pg_desktop_question {
    bool wants_idleness; /* or else only `sleeping` is read */
    bool has_guests;     /* so the machine should wait for them before it sleeps */
    pg_time now;
};

struct pg_desktop;

struct pg_desktop *pg_desktop_new(void);
struct pg_desktop_reading pg_desktop_look(struct pg_desktop *desktop,
                                          const struct pg_desktop_question *question);
void pg_desktop_free(struct pg_desktop *desktop);

#endif
