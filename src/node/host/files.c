#include "node/host/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "table/file.h"

enum { PIECE_SIZE = 256 * 1024 };

bool pg_file_hash(int fd, uint64_t size, struct pg_id *hash)
{
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, PG_ID_SIZE);
    uint8_t *piece = pg_resize(NULL, PIECE_SIZE, 1);
    uint64_t offset = 0;
    while (offset < size) {
        const size_t length = PG_MIN(size - offset, (uint64_t)PIECE_SIZE);
        if (!pg_file_read_at(fd, piece, length, offset))
            break;
        crypto_generichash_update(&state, piece, length);
        offset += length;
    }
    free(piece);
    crypto_generichash_final(&state, hash->bytes, PG_ID_SIZE);
    return offset == size;
}

static bool sync_and_close(int fd, bool so_far)
{
    const bool synced = fd >= 0 && so_far && fsync(fd) == 0;
    const int cause = errno;
    if (fd >= 0)
        close(fd);
    errno = cause;
    return synced;
}

/* Some file systems cannot sync a folder, and have no need to. */
bool pg_folder_sync(const char *folder)
{
    return sync_and_close(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), true) ||
           errno == EINVAL;
}

bool pg_file_replace(const char *folder, const char *name, struct pg_bytes bytes)
{
    char *path = pg_format("%s/%s", folder, name), *draft = pg_format("%s.part", path);
    const int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    const bool replaced =
        sync_and_close(fd, fd >= 0 && pg_file_write(fd, bytes.data, bytes.size)) &&
        rename(draft, path) == 0 && pg_folder_sync(folder);
    free(draft);
    free(path);
    return replaced;
}

pg_time pg_file_age(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    const pg_time seconds = time(NULL) - status.st_mtime;
    return PG_MIN(PG_MAX(seconds, 0), INT32_MAX) * PG_SECOND;
}

/* Listed first, so that `visit` may change the folder. */
void pg_folder_list_ids(const char *folder, const char *suffix,
                        void (*visit)(void *context, const struct pg_id *id), void *context)
{
    enum { DIGITS = 2 * PG_ID_SIZE };
    PG_VEC(struct pg_id) ids = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char hex[DIGITS + 1];
        struct pg_id id;
        snprintf(hex, sizeof hex, "%.*s", DIGITS, entry->d_name);
        if (pg_id_parse(hex, &id) && strcmp(entry->d_name + DIGITS, suffix) == 0)
            PG_PUSH(ids, id);
    }
    closedir(listing);
    PG_EACH (id, ids)
        visit(context, id);
    free(ids.items);
}
