#include "table/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/alloc.h"

enum { BLOCK_SIZE = 256 * 1024 };

/* After a failed call: whether to make it again. */
static bool can_retry(int fd, short events)
{
    if (errno == EAGAIN)
        return poll(&(struct pollfd){.fd = fd, .events = events}, 1, -1) >= 0 || errno == EINTR;
    return errno == EINTR;
}

static ssize_t read_some(int fd, void *to, size_t size)
{
    ssize_t got;
    do
        got = read(fd, to, size);
    while (got < 0 && can_retry(fd, POLLIN));
    return got;
}

bool pg_file_read_at(int fd, void *to, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)to + done, size - done, (off_t)(offset + done));
        if (got == 0)
            errno = ENODATA;
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool pg_file_write_at(int fd, const void *from, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(fd, (const char *)from + done, size - done, (off_t)(offset + done));
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool pg_file_write(int fd, const void *from, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = write(fd, (const char *)from + done, size - done);
        if (put >= 0)
            done += (size_t)put;
        else if (!can_retry(fd, POLLOUT))
            return false;
    }
    return true;
}

bool pg_file_slurp(int fd, size_t limit, struct pg_buf *buf)
{
    const size_t start = buf->size;
    while (buf->size - start <= limit) {
        ssize_t got = read_some(fd, pg_buf_reserve(buf, BLOCK_SIZE), BLOCK_SIZE);
        if (got <= 0)
            return got == 0;
        buf->size += (size_t)got;
    }
    errno = EFBIG;
    return false;
}

bool pg_file_copy(int from, int to)
{
    char *block = pg_resize(NULL, BLOCK_SIZE, 1);
    ssize_t got;
    do
        got = read_some(from, block, BLOCK_SIZE);
    while (got > 0 && pg_file_write(to, block, (size_t)got));
    free(block);
    return got == 0;
}

int pg_file_temporary(const char *dir)
{
    int fd = open(dir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
        return fd;

    /* NFS and some others have no O_TMPFILE. */
    char *path = pg_format("%s/.peergrid-XXXXXX", dir);
    fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    free(path);
    return fd;
}
