#include "node/host/blob_store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "node/host/files.h"
#include "node/host/home.h"
#include "table/file.h"

#define DRAFT_PREFIX ".peergrid-" /* as in pg_file_temporary(), whose leavings go too */

struct checked {
    struct pg_id id;
    struct timespec changed;
};

struct pg_blob_store {
    char *path;
    PG_VEC(struct checked) checked;
};

struct listed {
    struct pg_id id;
    uint64_t size;
    struct timespec written;
};

static DIR *open_listing(const struct pg_blob_store *store, struct pg_error *error)
{
    DIR *listing = opendir(store->path);
    if (!listing)
        pg_error_set_errno(error, PG_FAILED, "cannot read the folder %s", store->path);
    return listing;
}

static bool remove_drafts(const struct pg_blob_store *store, struct pg_error *error)
{
    DIR *listing = open_listing(store, error);
    if (!listing)
        return false;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strncmp(entry->d_name, DRAFT_PREFIX, strlen(DRAFT_PREFIX)) == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
    return true;
}

struct pg_blob_store *pg_blob_store_open(const char *home, struct pg_error *error)
{
    struct pg_blob_store *store = pg_alloc(1, sizeof *store);
    store->path = pg_home_folder(home, "blobs/v1", error);
    if (store->path && remove_drafts(store, error))
        return store;
    pg_blob_store_close(store);
    return NULL;
}

void pg_blob_store_close(struct pg_blob_store *store)
{
    if (!store)
        return;
    free(store->path);
    free(store->checked.items);
    free(store);
}

static char *path_of(const struct pg_blob_store *store, const struct pg_id *id)
{
    return pg_format("%s/%s", store->path, pg_id_hex(id).text);
}

static bool describe(DIR *listing, const char *name, struct listed *blob)
{
    struct stat status;
    if (!pg_id_parse(name, &blob->id) || strcmp(name, pg_id_hex(&blob->id).text) != 0 ||
        fstatat(dirfd(listing), name, &status, 0) != 0 || !S_ISREG(status.st_mode))
        return false;
    blob->size = (uint64_t)status.st_size;
    blob->written = status.st_mtim;
    return true;
}

static int older_first(const void *first, const void *second)
{
    const struct listed *a = first, *b = second;
    if (a->written.tv_sec != b->written.tv_sec)
        return a->written.tv_sec < b->written.tv_sec ? -1 : 1;
    return (int)(a->written.tv_nsec - b->written.tv_nsec);
}

bool pg_blob_store_list(const struct pg_blob_store *store,
                        void (*visit)(void *context, const struct pg_id *id, uint64_t size),
                        void *context, struct pg_error *error)
{
    DIR *listing = open_listing(store, error);
    if (!listing)
        return false;
    PG_VEC(struct listed) blobs = {0};
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct listed blob;
        if (describe(listing, entry->d_name, &blob))
            PG_PUSH(blobs, blob);
    }
    closedir(listing);

    if (blobs.count > 0)
        qsort(blobs.items, blobs.count, sizeof *blobs.items, older_first);
    PG_EACH (blob, blobs)
        visit(context, &blob->id, blob->size);
    free(blobs.items);
    return true;
}

struct pg_payload *pg_blob_store_begin(const struct pg_blob_store *store, uint64_t size,
                                       struct pg_error *error)
{
    int fd = pg_file_temporary(store->path);
    if (fd >= 0)
        return pg_payload_to_keep(fd, size);
    pg_error_set_errno(error, PG_FAILED, "cannot create a file in %s", store->path);
    return NULL;
}

static bool copy_to(const char *draft, int from)
{
    int to = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to < 0)
        return false;
    bool copied = lseek(from, 0, SEEK_SET) == 0 && pg_file_copy(from, to) && fsync(to) == 0;
    return close(to) == 0 && copied;
}

/* A file that could not be made with O_TMPFILE, as on NFS, cannot be linked either. */
static bool give_draft_name(const char *draft, int fd)
{
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, self, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) == 0 || copy_to(draft, fd);
}

/* The bytes reach the disk before the name does. The name may still be lost in a power cut, which
 * only means fetching the blob again. Renaming also replaces a copy that has been damaged. */
static bool keep(const struct pg_blob_store *store, const struct pg_payload *payload,
                 const struct pg_id *id)
{
    char *draft = pg_format("%s/" DRAFT_PREFIX "%d", store->path, payload->fd);
    char *path = path_of(store, id);
    bool kept = ftruncate(payload->fd, (off_t)payload->size) == 0 && fsync(payload->fd) == 0 &&
                give_draft_name(draft, payload->fd) && rename(draft, path) == 0;
    const int cause = errno;
    unlink(draft);
    free(draft);
    free(path);
    errno = cause;
    return kept;
}

static enum pg_blob_outcome disk_failed(const struct pg_blob_store *store, const struct pg_id *id,
                                        int cause, struct pg_error *error)
{
    errno = cause;
    pg_error_set_errno(error, PG_FAILED, "cannot store blob %s in %s", pg_id_short(id).text,
                       store->path);
    return PG_BLOB_DISK_FAILED;
}

enum pg_blob_outcome pg_blob_store_commit(const struct pg_blob_store *store,
                                          const struct pg_payload *payload, const struct pg_id *id,
                                          struct pg_error *error)
{
    struct pg_id hash;
    if (payload->write_errno)
        return disk_failed(store, id, payload->write_errno, error);
    if (!pg_payload_hash(payload, &hash))
        return disk_failed(store, id, errno, error);
    if (!pg_id_equal(&hash, id)) {
        pg_error_set(error, PG_FAILED, "the bytes sent as blob %s do not match that hash",
                     pg_id_short(id).text);
        return PG_BLOB_WRONG;
    }
    return keep(store, payload, id) ? PG_BLOB_STORED : disk_failed(store, id, errno, error);
}

struct pg_payload *pg_blob_store_get(const struct pg_blob_store *store, const struct pg_id *id,
                                     struct pg_error *error)
{
    char *path = path_of(store, id);
    struct pg_payload *payload = NULL;
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, &status) == 0)
        payload = pg_payload_in_file(fd, (uint64_t)status.st_size);
    else
        pg_error_set_errno(error, PG_FAILED, "cannot open %s", path);
    if (!payload && fd >= 0)
        close(fd);
    free(path);
    return payload;
}

static bool last_changed(const struct pg_blob_store *store, const struct pg_id *id,
                         struct timespec *changed)
{
    struct stat status;
    char *path = path_of(store, id);
    const bool exists = stat(path, &status) == 0;
    if (exists)
        *changed = status.st_ctim;
    free(path);
    return exists;
}

static void unmark(struct pg_blob_store *store, const struct pg_id *id)
{
    for (size_t i = store->checked.count; i-- > 0;)
        if (pg_id_equal(&store->checked.items[i].id, id))
            PG_REMOVE(store->checked, i);
}

void pg_blob_store_mark_checked(struct pg_blob_store *store, const struct pg_id *id)
{
    struct checked checked = {.id = *id};
    unmark(store, id);
    if (last_changed(store, id, &checked.changed))
        PG_PUSH(store->checked, checked);
}

bool pg_blob_store_is_unchecked(const struct pg_blob_store *store, const struct pg_id *id)
{
    struct timespec changed;
    if (!last_changed(store, id, &changed))
        return false;
    PG_EACH (checked, store->checked)
        if (pg_id_equal(&checked->id, id))
            return checked->changed.tv_sec != changed.tv_sec ||
                   checked->changed.tv_nsec != changed.tv_nsec;
    return true;
}

bool pg_blob_store_is_intact(const struct pg_blob_store *store, const struct pg_id *id)
{
    struct pg_error error;
    struct pg_id hash;
    struct pg_payload *blob = pg_blob_store_get(store, id, &error);
    const bool intact = blob && pg_file_hash(blob->fd, blob->size, &hash) && pg_id_equal(&hash, id);
    pg_payload_drop(blob);
    return intact;
}

void pg_blob_store_remove(struct pg_blob_store *store, const struct pg_id *id)
{
    unmark(store, id);
    char *path = path_of(store, id);
    if (unlink(path) != 0 && errno != ENOENT)
        pg_log("cannot remove %s: %s", path, strerror(errno));
    free(path);
}
