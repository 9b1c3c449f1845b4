#include "node/host/payload.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sodium.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "node/host/files.h"
#include "table/file.h"

enum { WRITE_BACK_EVERY = 4 << 20 };

struct pg_running_hash {
    crypto_generichash_state state;
    uint64_t size;
};

static uint8_t *size_and_map(int fd, uint64_t size)
{
    if (ftruncate(fd, (off_t)size) != 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return NULL;
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

struct pg_payload *pg_payload_in_memory(uint64_t size, struct pg_error *error)
{
    assert(size > 0);
    int fd = memfd_create("peergrid-payload", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    uint8_t *bytes = fd < 0 ? NULL : size_and_map(fd, size);
    if (!bytes) {
        pg_error_set_errno(error, PG_FAILED, "cannot set aside %" PRIu64 " bytes of memory", size);
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    struct pg_payload *payload = pg_payload_in_file(fd, size);
    payload->bytes = bytes;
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
    payload->hash = aligned_alloc(_Alignof(struct pg_running_hash), sizeof *payload->hash);
    if (payload->hash) {
        crypto_generichash_init(&payload->hash->state, NULL, 0, PG_ID_SIZE);
        payload->hash->size = 0;
    }
    return payload;
}

void pg_payload_receive(struct pg_payload *payload, uint64_t offset, struct pg_bytes piece)
{
    if (!payload->write_errno && !pg_file_write_at(payload->fd, piece.data, piece.size, offset))
        payload->write_errno = errno;
    if (payload->write_errno || !payload->hash)
        return;
    crypto_generichash_update(&payload->hash->state, piece.data, piece.size);
    payload->hash->size += piece.size;
    const uint64_t stretch = offset / WRITE_BACK_EVERY;
    if (payload->hash->size / WRITE_BACK_EVERY > stretch)
        sync_file_range(payload->fd, (off_t)(stretch * WRITE_BACK_EVERY), WRITE_BACK_EVERY,
                        SYNC_FILE_RANGE_WRITE);
}

bool pg_payload_hash(const struct pg_payload *payload, struct pg_id *hash)
{
    if (!payload->hash || payload->hash->size != payload->size)
        return pg_file_hash(payload->fd, payload->size, hash);
    crypto_generichash_state state = payload->hash->state;
    crypto_generichash_final(&state, hash->bytes, PG_ID_SIZE);
    return true;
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
    if (payload->bytes)
        munmap(payload->bytes, payload->size);
    close(payload->fd);
    free(payload->hash);
    free(payload);
}
