/* node/host/control_client.h: a command's end of the control socket. All of these block. */
#ifndef PG_NODE_HOST_CONTROL_CLIENT_H
#define PG_NODE_HOST_CONTROL_CLIENT_H

#include "node/host/request.h"

/* With the home. */
#define PG_NO_NODE "no node is running in %s; start one with `peergrid node`"

/* Connect to the node of `home`. Succeeds with `*fd` -1 if none is running there. */
bool pg_control_connect(const char *home, int *fd, struct pg_error *error);

/* Send `request`, which is released, with `files` (or NULL), and tell the watcher each line that
 * comes back until the node hangs up. Fails if the node answers with an error. Closes `fd`. */
bool pg_control_call(int fd, json_t *request, const struct pg_files *files,
                     struct pg_watcher watcher, struct pg_error *error);

#endif
