/* node/host/owner/drm.h: who is using an AMD or Intel GPU, by the kernel's own accounts. These
 * show only this user's processes, except those that compute through ROCm. */
#ifndef PG_NODE_HOST_OWNER_DRM_H
#define PG_NODE_HOST_OWNER_DRM_H

#include "base/alloc.h"
#include "base/time.h"
#include "exec/device.h"
#include "node/host/owner/users.h"

/* Zero-initialised means none is known. */
struct pg_drm {
    PG_VEC(struct pg_drm_client) clients;
    pg_time measured_at;
};

/* Look through every process for those that have a GPU open. This is the costly part. */
void pg_drm_search(struct pg_drm *drm);

/* Find how busy each has been since the last time, unless that was too lately to tell. */
void pg_drm_measure(struct pg_drm *drm, pg_time now);

void pg_drm_add_users(const struct pg_drm *drm, const struct pg_device *device,
                      struct pg_users *users);

void pg_drm_free(struct pg_drm *drm);

#endif
