#include "node/host/store_schema.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"

enum { BUSY_MS = 5000 }; /* somebody may be looking at it with the sqlite3 command */

/* Entry N takes a database from user_version N to N + 1. Add entries; never change one. */
static const char *const migrations[] = {
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE peers (id BLOB PRIMARY KEY, name TEXT NOT NULL, addresses BLOB NOT NULL,"
    "                    has_left INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE jobs (position INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE,"
    "                   report TEXT NOT NULL);",

    "ALTER TABLE peers ADD COLUMN standing BLOB NOT NULL DEFAULT x'';"
    "CREATE TABLE models (name TEXT PRIMARY KEY, figures BLOB NOT NULL) WITHOUT ROWID;",

    "CREATE TABLE reputes (id BLOB PRIMARY KEY, name TEXT NOT NULL, regard INTEGER NOT NULL,"
    "                      figures BLOB NOT NULL) WITHOUT ROWID;",
};

static bool failed(sqlite3 *db, const char *path, struct pg_error *error)
{
    const int code = sqlite3_errcode(db);
    if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT)
        return pg_fail(error, PG_FAILED,
                       "%s is damaged (%s): restore it from a backup, or remove it and join again "
                       "with an invitation",
                       path, sqlite3_errmsg(db));
    return pg_fail(error, PG_FAILED, "cannot open %s: %s", path, sqlite3_errmsg(db));
}

static bool read_version(sqlite3 *db, const char *path, size_t *version, struct pg_error *error)
{
    sqlite3_stmt *query = NULL;
    const bool found =
        sqlite3_prepare_v2(db, "PRAGMA user_version", -1, &query, NULL) == SQLITE_OK &&
        sqlite3_step(query) == SQLITE_ROW;
    if (found)
        *version = (unsigned)sqlite3_column_int(query, 0);
    else
        failed(db, path, error);
    sqlite3_finalize(query);
    return found;
}

/* After a failure, closing the database rolls the step back. */
static bool migrate(sqlite3 *db, size_t from)
{
    char *sql = pg_format("BEGIN IMMEDIATE; %s PRAGMA user_version = %zu; COMMIT;",
                          migrations[from], from + 1);
    const int status = sqlite3_exec(db, sql, NULL, NULL, NULL);
    free(sql);
    return status == SQLITE_OK;
}

static bool prepare(sqlite3 *db, const char *path, struct pg_error *error)
{
    size_t version = 0;
    sqlite3_busy_timeout(db, BUSY_MS);
    if (!read_version(db, path, &version, error))
        return false;
    if (version > PG_COUNT(migrations))
        return pg_fail(error, PG_FAILED,
                       "%s was written by a newer peergrid (its version is %zu, and this one reads "
                       "up to %zu): upgrade this one, or use another --home",
                       path, version, PG_COUNT(migrations));

    const char *settings = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;";
    bool ready = sqlite3_exec(db, settings, NULL, NULL, NULL) == SQLITE_OK;
    while (ready && version < PG_COUNT(migrations))
        ready = migrate(db, version++);
    return ready || failed(db, path, error);
}

sqlite3 *pg_store_connect(const char *path, struct pg_error *error)
{
    /* SQLite would let everyone read it. Its side files take this one's mode. */
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);

    sqlite3 *db = NULL;
    if (sqlite3_open(path, &db) == SQLITE_OK ? prepare(db, path, error) : failed(db, path, error))
        return db;
    sqlite3_close(db);
    return NULL;
}
