#include "node/host/home.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "node/host/home_file.h"
#include "table/file.h"

static const struct pg_home_file identity_file = {
    .name = "identity",
    .size = PG_SEED_SIZE,
    .if_removed = "to start again as a new node",
};

static const struct pg_home_file swarm_file = {
    .name = "swarm",
    .size = PG_SECRET_SIZE + PG_PUBLIC_KEY_SIZE,
    .if_removed = "and join again with an invitation",
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static char *default_home(struct pg_error *error)
{
    const char *state = variable("XDG_STATE_HOME");
    if (state && state[0] == '/') /* its specification says to ignore a relative path */
        return pg_format("%s/peergrid", state);
    const char *user_home = variable("HOME");
    const struct passwd *user = user_home ? NULL : getpwuid(getuid());
    if (user_home || user)
        return pg_format("%s/.local/state/peergrid", user_home ? user_home : user->pw_dir);
    pg_error_set(error, PG_FAILED,
                 "this user has no home folder: give --home or set PEERGRID_HOME");
    return NULL;
}

static char *make_absolute(const char *path, struct pg_error *error)
{
    char *current = getcwd(NULL, 0);
    if (!current) {
        pg_error_set_errno(error, PG_FAILED, "cannot find the folder that %s is relative to", path);
        return NULL;
    }
    char *absolute = pg_format("%s/%s", strcmp(current, "/") == 0 ? "" : current, path);
    free(current);
    return absolute;
}

char *pg_home_resolve(const char *flag, struct pg_error *error)
{
    if (flag && !*flag) {
        pg_error_set(error, PG_BAD_INPUT, "--home is empty: give it a folder");
        return NULL;
    }
    const char *given = flag ? flag : variable("PEERGRID_HOME");
    char *home = given ? pg_strdup(given) : default_home(error);
    if (home && home[0] != '/') {
        char *relative = home;
        home = make_absolute(relative, error);
        free(relative);
    }
    for (size_t length = home ? strlen(home) : 0; length > 1 && home[length - 1] == '/';)
        home[--length] = '\0';
    return home;
}

static bool make_folder(const char *path, struct pg_error *error)
{
    if (mkdir(path, 0700) == 0)
        return true;
    const int cause = errno;
    struct stat status;
    if (stat(path, &status) != 0)
        errno = cause;
    else if (S_ISDIR(status.st_mode))
        return true;
    else
        errno = ENOTDIR;
    pg_error_set_errno(error, PG_FAILED, "cannot create the folder %s", path);
    return pg_fail(error, PG_FAILED, "%s; choose another home with --home", error->text);
}

static bool is_empty(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    int entries = 0;
    while (entries <= 2 && readdir(folder))
        entries++;
    closedir(folder);
    return entries <= 2; /* . and .. */
}

bool pg_home_create(const char *home, struct pg_error *error)
{
    char *path = pg_format("%s/", home);
    bool made = true;
    for (char *slash = path; made && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        made = make_folder(path, error);
        *slash = '/';
    }
    free(path);
    if (made && is_empty(home))
        chmod(home, 0700); /* somebody made it for the purpose; it may not be ours to change */
    return made;
}

char *pg_home_folder(const char *home, const char *relative, struct pg_error *error)
{
    char *path = pg_format("%s/%s", home, relative);
    if (pg_home_create(path, error))
        return path;
    free(path);
    return NULL;
}

static bool take_lock(int fd, const char *home, struct pg_error *error)
{
    char pid[24] = "";
    if (flock(fd, LOCK_EX | LOCK_NB) == 0) {
        /* Only for the message below, so a full disk does not matter. */
        const int length = snprintf(pid, sizeof pid, "%ld\n", (long)getpid());
        if (ftruncate(fd, 0) == 0)
            pg_file_write_at(fd, pid, (size_t)length, 0);
        return true;
    }
    if (errno != EWOULDBLOCK)
        return pg_fail_errno(error, PG_FAILED, "cannot lock %s/lock", home);
    const bool named = pread(fd, pid, sizeof pid - 1, 0) > 0;
    return pg_fail(error, PG_FAILED,
                   "a node is already running in %s (process %.*s): stop it with `peergrid leave`, "
                   "or give this one another --home",
                   home, named ? (int)strspn(pid, "0123456789") : 7, named ? pid : "unknown");
}

int pg_home_lock(const char *home, struct pg_error *error)
{
    if (!pg_home_create(home, error))
        return -1;
    char *path = pg_format("%s/lock", home);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        pg_error_set_errno(error, PG_FAILED, "cannot open %s", path);
    } else if (!take_lock(fd, home, error)) {
        close(fd);
        fd = -1;
    }
    free(path);
    return fd;
}

void pg_home_unlock(int lock)
{
    TEMP_FAILURE_RETRY(ftruncate(lock, 0));
    close(lock);
}

/* Reads back what it wrote, because another process may have got there first. */
static bool create_seed(const char *home, uint8_t seed[PG_SEED_SIZE], struct pg_error *error)
{
    if (sodium_init() < 0)
        return pg_fail(error, PG_FAILED, "cannot start libsodium");
    randombytes_buf(seed, PG_SEED_SIZE);
    bool found = false;
    if (!pg_home_create(home, error) ||
        !pg_home_file_write(home, &identity_file, seed, false, error) ||
        !pg_home_file_read(home, &identity_file, seed, &found, error))
        return false;
    return found || pg_fail(error, PG_FAILED, "%s/identity is a link to nothing: remove it", home);
}

bool pg_home_identity(const char *home, struct pg_identity *identity, struct pg_error *error)
{
    uint8_t seed[PG_SEED_SIZE];
    bool found = false;
    if (!pg_home_file_read(home, &identity_file, seed, &found, error) ||
        (!found && !create_seed(home, seed, error)))
        return false;
    *identity = pg_identity_from_seed(seed);
    sodium_memzero(seed, sizeof seed);
    return true;
}

_Static_assert(sizeof(struct pg_swarm) == PG_SECRET_SIZE + PG_PUBLIC_KEY_SIZE,
               "the swarm file holds the bytes of this structure");

bool pg_home_load_swarm(const char *home, struct pg_swarm *swarm, bool *found,
                        struct pg_error *error)
{
    return pg_home_file_read(home, &swarm_file, swarm, found, error);
}

bool pg_home_save_swarm(const char *home, const struct pg_swarm *swarm, struct pg_error *error)
{
    struct pg_swarm earlier;
    bool found = false;
    return pg_home_load_swarm(home, &earlier, &found, error) && pg_home_create(home, error) &&
           pg_home_file_write(home, &swarm_file, swarm, true, error);
}
