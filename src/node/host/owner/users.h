/* node/host/owner/users.h: the processes that are using one GPU. */
#ifndef PG_NODE_HOST_OWNER_USERS_H
#define PG_NODE_HOST_OWNER_USERS_H

#include <stdbool.h>
#include <stddef.h>

enum {
    PG_USERS_MAX = 32,
    PG_BUSY_PERCENT = 25, /* of a GPU's time: a desktop that is only being drawn takes less */
};

struct pg_users {
    int pids[PG_USERS_MAX];
    size_t count;
};

static inline bool pg_users_have(const struct pg_users *users, int pid)
{
    for (size_t i = 0; i < users->count; i++)
        if (users->pids[i] == pid)
            return true;
    return false;
}

static inline void pg_users_add(struct pg_users *users, int pid)
{
    if (users->count < PG_USERS_MAX && !pg_users_have(users, pid))
        users->pids[users->count++] = pid;
}

#endif
