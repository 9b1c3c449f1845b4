#include "node/host/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SPARES_MAX = 8, SPARE_BYTES_MAX = 16 << 20 };

static struct {
    pthread_mutex_t lock;
    bool kept;
    struct pg_pages items[SPARES_MAX]; /* oldest first */
    size_t count;
    uint64_t bytes;
} spares = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool create(uint64_t size, struct pg_pages *pages)
{
    const int fd = memfd_create("peergrid-payload", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return false;
    const bool sized = ftruncate(fd, (off_t)size) == 0 &&
                       fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
    void *bytes = sized ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    if (bytes == MAP_FAILED) {
        const int cause = errno;
        close(fd);
        errno = cause;
        return false;
    }
    *pages = (struct pg_pages){fd, bytes, size};
    return true;
}

static void destroy(struct pg_pages pages)
{
    munmap(pages.bytes, pages.size);
    close(pages.fd);
}

/* With the lock. */
static struct pg_pages remove_spare(size_t index)
{
    const struct pg_pages pages = spares.items[index];
    memmove(&spares.items[index], &spares.items[index + 1],
            (--spares.count - index) * sizeof pages);
    spares.bytes -= pages.size;
    return pages;
}

static bool take_spare(uint64_t size, struct pg_pages *pages)
{
    bool found = false;
    pthread_mutex_lock(&spares.lock);
    for (size_t i = spares.count; i-- > 0 && !found;) {
        found = spares.items[i].size >= size && spares.items[i].size / 2 <= size;
        if (found)
            *pages = remove_spare(i);
    }
    pthread_mutex_unlock(&spares.lock);
    return found;
}

bool pg_pages_take(uint64_t size, struct pg_pages *pages)
{
    if (!take_spare(size, pages))
        return create(size, pages);
    memset(pages->bytes, 0, pages->size);
    return true;
}

void pg_pages_return(struct pg_pages pages, bool is_private)
{
    pthread_mutex_lock(&spares.lock);
    const bool keep = spares.kept && is_private && pages.size <= SPARE_BYTES_MAX / 2;
    while (keep && (spares.count == SPARES_MAX || spares.bytes + pages.size > SPARE_BYTES_MAX))
        destroy(remove_spare(0));
    if (keep) {
        spares.items[spares.count++] = pages;
        spares.bytes += pages.size;
    }
    pthread_mutex_unlock(&spares.lock);
    if (!keep)
        destroy(pages);
}

void pg_pages_keep_spares(bool keep)
{
    pthread_mutex_lock(&spares.lock);
    spares.kept = keep;
    while (!keep && spares.count)
        destroy(remove_spare(0));
    pthread_mutex_unlock(&spares.lock);
}
