/* node/host/payload.h: bulk bytes in a file, shared by reference count.
 * Only the loop's thread takes and drops references; any thread may use the bytes. */
#ifndef PG_NODE_HOST_PAYLOAD_H
#define PG_NODE_HOST_PAYLOAD_H

#include "base/buf.h"
#include "base/error.h"

struct pg_payload {
    int fd;
    uint64_t size;
    uint8_t *bytes;  /* mapped if the payload is in memory; else NULL, and use `fd` */
    int write_errno; /* why receiving into it failed, or 0 */
    unsigned references;
};

/* `size` > 0 bytes in a memfd, sealed so that a worker cannot resize it. One reference. */
struct pg_payload *pg_payload_in_memory(uint64_t size, struct pg_error *error);

/* The first `size` bytes of `fd`, which the payload now owns. One reference. */
struct pg_payload *pg_payload_in_file(int fd, uint64_t size);

struct pg_payload *pg_payload_hold(struct pg_payload *payload);

/* Accepts NULL. */
void pg_payload_drop(struct pg_payload *payload);

#endif
