/* node/host/owner/nvml.h: an NVIDIA GPU's temperature and users. The library is a driver's, so a
 * child process loads it. */
#ifndef PG_NODE_HOST_OWNER_NVML_H
#define PG_NODE_HOST_OWNER_NVML_H

#include <sys/types.h>

#include "base/time.h"
#include "exec/device.h"
#include "node/host/owner/users.h"

/* The first argument that makes an executable call pg_nvml_main(). */
#define PG_NVML_COMMAND "internal-nvml"

struct pg_nvml_reading {
    double celsius; /* or NAN */
    struct pg_users users;
};

/* Zero-initialised means that the child is not running. It ends with the thread that starts it. */
struct pg_nvml {
    pid_t pid;
    int channel;
    pg_time retry_at;
};

/* Blocks for a few seconds at most. What cannot be known is left empty. */
struct pg_nvml_reading pg_nvml_read(struct pg_nvml *nvml, const char pci[PG_PCI_TEXT_MAX],
                                    pg_time now);
void pg_nvml_stop(struct pg_nvml *nvml);

int pg_nvml_main(void);

#endif
