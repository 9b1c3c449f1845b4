#include "node/host/payload.h"

#include <assert.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"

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
    free(payload);
}
