/* node/host/payload.h: bulk bytes in a file, shared by reference count.
 * Only the loop's thread takes and drops references; any thread may use the bytes. */
#ifndef PG_NODE_HOST_PAYLOAD_H
#define PG_NODE_HOST_PAYLOAD_H

#include "base/buf.h"
#include "base/error.h"
#include "base/id.h"

struct pg_payload {
    int fd;
    uint64_t size;
    uint8_t *bytes;  /* mapped if the payload is in memory; else NULL, and use `fd` */
    int write_errno; /* why receiving into it failed, or 0 */
    bool is_filler;  /* it is there to measure a link, so it is never compressed */
    unsigned references;
    struct pg_running_hash *hash; /* of what has been received; see pg_payload_to_keep() */
};

/* `size` > 0 bytes in a memfd, sealed so that a worker cannot resize it. One reference. */
struct pg_payload *pg_payload_in_memory(uint64_t size, struct pg_error *error);

/* The first `size` bytes of `fd`, which the payload now owns. One reference. */
struct pg_payload *pg_payload_in_file(int fd, uint64_t size);

/* An empty file that is to receive `size` bytes, and then be hashed and synced. Both are done as
 * far as possible while the bytes arrive. */
struct pg_payload *pg_payload_to_keep(int fd, uint64_t size);

/* Write the next piece of a payload that is not in memory. A failure sets `write_errno`. */
void pg_payload_receive(struct pg_payload *payload, uint64_t offset, struct pg_bytes piece);

/* As pg_id_of(). A failure sets errno. */
bool pg_payload_hash(const struct pg_payload *payload, struct pg_id *hash);

struct pg_payload *pg_payload_hold(struct pg_payload *payload);

/* Accepts NULL. */
void pg_payload_drop(struct pg_payload *payload);

#endif
