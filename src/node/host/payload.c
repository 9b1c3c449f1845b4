#include "node/host/payload.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/alloc.h"
#include "node/host/files.h"
#include "node/host/follower.h"
#include "node/host/pages.h"
#include "table/file.h"

struct pg_payload *pg_payload_shared(uint64_t size, struct pg_error *error)
{
    assert(size > 0);
    struct pg_pages pages;
    if (!pg_pages_take(size, &pages)) {
        pg_error_set_errno(error, PG_FAILED, "cannot set aside %" PRIu64 " bytes of memory", size);
        return NULL;
    }
    struct pg_payload *payload = pg_payload_in_file(pages.fd, size);
    payload->bytes = pages.bytes;
    payload->room = pages.size;
    return payload;
}

struct pg_payload *pg_payload_in_memory(uint64_t size, struct pg_error *error)
{
    assert(size > 0);
    if (size > PG_PAYLOAD_SMALL)
        return pg_payload_shared(size, error);
    struct pg_payload *payload = pg_payload_in_file(-1, size);
    payload->bytes = pg_alloc(size, 1);
    return payload;
}

struct pg_payload *pg_payload_in_file(int fd, uint64_t size)
{
    struct pg_payload *payload = pg_alloc(1, sizeof *payload);
    *payload = (struct pg_payload){.fd = fd, .size = size, .references = 1};
    return payload;
}

struct pg_payload *pg_payload_to_keep(int fd, uint64_t size)
{
    struct pg_payload *payload = pg_payload_in_file(fd, size);
    payload->follower = pg_follower_start(fd, size);
    return payload;
}

void pg_payload_receive(struct pg_payload *payload, uint64_t offset, struct pg_bytes piece)
{
    if (!payload->write_errno && !pg_file_write_at(payload->fd, piece.data, piece.size, offset))
        payload->write_errno = errno;
    if (!payload->write_errno && payload->follower)
        pg_follower_advance(payload->follower, offset + piece.size);
}

bool pg_payload_hash(const struct pg_payload *payload, struct pg_id *hash)
{
    return (payload->follower && pg_follower_hash(payload->follower, hash)) ||
           pg_file_hash(payload->fd, payload->size, hash);
}

struct pg_payload *pg_payload_hold(struct pg_payload *payload)
{
    payload->references++;
    return payload;
}

void pg_payload_drop(struct pg_payload *payload)
{
    if (!payload || --payload->references > 0)
        return;
    if (payload->fd < 0)
        free(payload->bytes);
    else if (payload->bytes)
        pg_pages_return((struct pg_pages){payload->fd, payload->bytes, payload->room},
                        !payload->is_exposed);
    else
        close(payload->fd);
    pg_follower_drop(payload->follower);
    free(payload);
}
