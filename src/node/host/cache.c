/* Workers write what they like in these folders, perhaps while we look. So everything is reached
 * from the descriptor of its parent, by one name, and never through a link. */
#include "node/host/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"

enum {
    DEPTH_MAX = 16,    /* far beyond any driver's; each level holds a descriptor */
    ENTRY_COST = 4096, /* the least that an entry counts for: inodes run out too */
};

#define BOUNDLESS (UINT64_C(1) << 56) /* the size of what cannot be measured */

struct folder {
    struct pg_id submitter;
    struct timespec used;
    bool kept;
};

struct folders {
    struct folder *items;
    size_t count, capacity;
};

/* NULL for anything but a real folder. One that was made without rights is given them. */
static DIR *enter(int parent, const char *name)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(status.st_mode))
        return NULL;
    if ((status.st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
    const int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *dir = fd < 0 ? NULL : fdopendir(fd);
    if (fd >= 0 && !dir)
        close(fd);
    return dir;
}

static const char *next_name(DIR *dir)
{
    for (const struct dirent *entry; (entry = readdir(dir));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    }
    return NULL;
}

static uint64_t measure(int parent, const char *name, int depth)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return 0;
    uint64_t size = PG_MAX((uint64_t)status.st_blocks * 512, ENTRY_COST);
    if (!S_ISDIR(status.st_mode))
        return size;
    if (depth == DEPTH_MAX)
        return BOUNDLESS;
    DIR *dir = enter(parent, name);
    if (!dir)
        return size;
    for (const char *child; size < BOUNDLESS && (child = next_name(dir));)
        size += measure(dirfd(dir), child, depth + 1);
    closedir(dir);
    return size;
}

/* Move a folder that lies too deep to `top`, for the next pass. */
static bool hoist(int parent, const char *name, int top)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    char hoisted[48];
    snprintf(hoisted, sizeof hoisted, "%ju-%ld", (uintmax_t)status.st_ino, status.st_ctim.tv_nsec);
    return renameat(parent, name, top, hoisted) == 0;
}

/* Remove what can be reached in one pass. True if something was hoisted. */
static bool clear(int parent, const char *name, int top, int depth)
{
    DIR *dir = enter(parent, name);
    if (!dir) {
        unlinkat(parent, name, 0);
        return false;
    }
    bool hoisted = depth == DEPTH_MAX && hoist(parent, name, top);
    for (const char *child; depth < DEPTH_MAX && (child = next_name(dir));)
        hoisted |= clear(dirfd(dir), child, depth == 0 ? dirfd(dir) : top, depth + 1);
    closedir(dir);
    unlinkat(parent, name, AT_REMOVEDIR);
    return hoisted;
}

static bool is_among(const struct pg_id *id, const struct pg_id *ids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (pg_id_equal(id, &ids[i]))
            return true;
    }
    return false;
}

static struct folders list(DIR *cache, const struct pg_id *keep, size_t keep_count)
{
    struct folders folders = {0};
    for (const char *name; (name = next_name(cache));) {
        struct folder folder = {0};
        struct stat status;
        if (!pg_id_parse(name, &folder.submitter) ||
            fstatat(dirfd(cache), name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        folder.kept = is_among(&folder.submitter, keep, keep_count);
        if (folder.kept)
            utimensat(dirfd(cache), name, NULL, AT_SYMLINK_NOFOLLOW);
        /* A date in the future would keep a folder forever, so it counts as the oldest. */
        if (status.st_mtim.tv_sec <= time(NULL) + 1)
            folder.used = status.st_mtim;
        PG_PUSH(folders, folder);
    }
    return folders;
}

static int most_wanted_first(const void *left, const void *right)
{
    const struct folder *a = left, *b = right;
    if (a->kept != b->kept)
        return a->kept ? -1 : 1;
    if (a->used.tv_sec != b->used.tv_sec)
        return a->used.tv_sec > b->used.tv_sec ? -1 : 1;
    return (a->used.tv_nsec < b->used.tv_nsec) - (a->used.tv_nsec > b->used.tv_nsec);
}

/* A folder that is too large even by itself goes without taking the older ones with it. */
static void prune(int cache, const struct folders *folders, uint64_t max_bytes)
{
    uint64_t room = max_bytes;
    size_t left = 0;
    bool full = false;
    PG_EACH (folder, *folders) {
        const struct pg_id_text name = pg_id_hex(&folder->submitter);
        const uint64_t size = full ? BOUNDLESS : measure(cache, name.text, 0);
        const bool fits = size <= room && size < BOUNDLESS && left < PG_CACHE_FOLDERS_MAX;
        if (folder->kept || fits) {
            room -= PG_MIN(room, size);
            left++;
            continue;
        }
        full = full || (size <= max_bytes && size < BOUNDLESS);
        while (clear(cache, name.text, -1, 0))
            continue;
    }
}

void pg_cache_prune(const char *home, const struct pg_id *keep, size_t keep_count,
                    uint64_t max_bytes)
{
    char *path = pg_format("%s/cache", home);
    DIR *cache = opendir(path);
    free(path);
    if (!cache)
        return;
    struct folders folders = list(cache, keep, keep_count);
    if (folders.count > 0)
        qsort(folders.items, folders.count, sizeof *folders.items, most_wanted_first);
    prune(dirfd(cache), &folders, max_bytes);
    free(folders.items);
    closedir(cache);
}
