#include "node/host/home_file.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/id.h"
#include "node/host/files.h"
#include "table/file.h"

enum { VERSION = 1, KEY_MAX = 64, CHECKSUM_DIGITS = 8, TEXT_MAX = 512 };

static void format(const struct pg_home_file *file, const void *key, char text[TEXT_MAX])
{
    char hex[2 * KEY_MAX + 1];
    assert(file->size <= KEY_MAX);
    sodium_bin2hex(hex, sizeof hex, key, file->size);
    const struct pg_id checksum = pg_id_of(key, file->size);
    snprintf(text, TEXT_MAX, "peergrid %s %d\n%s %.*s\n", file->name, VERSION, hex, CHECKSUM_DIGITS,
             pg_id_hex(&checksum).text);
}

/* A file is good if writing its key again would give the same text. */
static bool parse(const struct pg_home_file *file, const char *text, void *key)
{
    char expected[TEXT_MAX];
    const char *hex = strchr(text, '\n');
    if (!hex || strlen(++hex) < 2 * file->size ||
        sodium_hex2bin(key, file->size, hex, 2 * file->size, NULL, NULL, NULL) != 0)
        return false;
    format(file, key, expected);
    return strcmp(text, expected) == 0;
}

static bool is_newer(const struct pg_home_file *file, const char *text)
{
    char start[TEXT_MAX];
    const size_t length = (size_t)snprintf(start, sizeof start, "peergrid %s ", file->name);
    return strncmp(text, start, length) == 0 && strtol(text + length, NULL, 10) > VERSION;
}

static bool read_key(int fd, const char *path, const struct pg_home_file *file, void *key,
                     struct pg_error *error)
{
    char text[TEXT_MAX] = "";
    if (fd < 0 || read(fd, text, sizeof text - 1) < 0)
        return pg_fail_errno(error, PG_FAILED, "cannot read %s", path);
    if (is_newer(file, text))
        return pg_fail(
            error, PG_FAILED,
            "%s was written by a newer peergrid: upgrade this one, or use another --home", path);
    return parse(file, text, key) ||
           pg_fail(error, PG_FAILED, "%s is damaged: restore it from a backup, or remove it %s",
                   path, file->if_removed);
}

bool pg_home_file_read(const char *home, const struct pg_home_file *file, void *key, bool *found,
                       struct pg_error *error)
{
    char *path = pg_format("%s/%s", home, file->name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    *found = fd >= 0 || errno != ENOENT;
    bool good = !*found || read_key(fd, path, file, key, error);
    if (fd >= 0)
        close(fd);
    free(path);
    return good;
}

static bool give_name(const char *draft, const char *path, bool replace)
{
    if (replace)
        return rename(draft, path) == 0;
    /* NFS lacks the first way and FAT the second. */
    return renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE) == 0 ||
           link(draft, path) == 0 || errno == EEXIST;
}

bool pg_home_file_write(const char *home, const struct pg_home_file *file, const void *key,
                        bool replace, struct pg_error *error)
{
    char text[TEXT_MAX];
    format(file, key, text);
    char *path = pg_format("%s/%s", home, file->name);
    char *draft = pg_format("%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    bool written = fd >= 0 && pg_file_write(fd, text, strlen(text)) && fsync(fd) == 0 &&
                   give_name(draft, path, replace) && pg_folder_sync(home);
    if (!written)
        pg_error_set_errno(error, PG_FAILED, "cannot write %s", path);
    if (fd >= 0) {
        close(fd);
        unlink(draft);
    }
    free(draft);
    free(path);
    return written;
}
