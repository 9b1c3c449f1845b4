/* node/host/own_devices.h: which of this machine's devices one of its owner's jobs may use. */
#ifndef PG_NODE_HOST_OWN_DEVICES_H
#define PG_NODE_HOST_OWN_DEVICES_H

#include "node/host/host.h"
#include "node/host/request.h"

/* A bit for each of `devices` that the request may use. `usual` has those that it uses unless told
 * otherwise, or is 0 for the best one. Only a local request fails for having none. */
bool pg_own_devices_among(const struct pg_request *request, const struct pg_device *devices,
                          size_t count, uint32_t usual, uint32_t *chosen, struct pg_error *error);

/* Likewise among the host's. With none, it fails unless some peer might take the job. */
bool pg_own_devices(const struct pg_host *host, const struct pg_request *request, uint32_t *chosen,
                    struct pg_error *error);

#endif
