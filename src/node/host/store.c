#include "node/host/store.h"

#include <assert.h>
#include <pthread.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/text.h"
#include "node/host/store_figures.h"
#include "node/host/store_schema.h"

/* A statement and the values that it may use: ?1 the id, ?2 the key, ?3 the text, ?4 the bytes,
 * ?5 the number and ?6 the figures. */
struct statement {
    const char *sql;
    struct pg_id id;
    char *key, *text;
    uint8_t bytes[PG_ADDRESSES_MAX * PG_ADDRESS_PACKED];
    size_t size;
    int number;
    struct pg_buf figures;
};

typedef PG_VEC(struct statement) statements;

/* The writer has the database while `busy`; the caller may have it when there is nothing to write.
 * It is a thread and not the loop's pool, so that closing can wait for it without the loop. */
struct pg_store {
    char *path;
    sqlite3 *db;
    pthread_t writer;
    pthread_mutex_t lock; /* of the fields below */
    pthread_cond_t changed;
    statements queue;
    bool busy, closing;
};

/* The statement borrows from `values`. NULL on failure. */
static sqlite3_stmt *prepare(sqlite3 *db, const struct statement *values)
{
    sqlite3_stmt *prepared = NULL;
    if (sqlite3_prepare_v2(db, values->sql, -1, &prepared, NULL) != SQLITE_OK)
        return NULL;
    /* Binding past a statement's last parameter does nothing. Any other failure leaves a NULL,
     * which the tables refuse. */
    sqlite3_bind_blob(prepared, 1, values->id.bytes, PG_ID_SIZE, SQLITE_STATIC);
    sqlite3_bind_text(prepared, 2, values->key, -1, SQLITE_STATIC);
    sqlite3_bind_text(prepared, 3, values->text, -1, SQLITE_STATIC);
    sqlite3_bind_blob(prepared, 4, values->bytes, (int)values->size, SQLITE_STATIC);
    sqlite3_bind_int(prepared, 5, values->number);
    sqlite3_bind_blob(prepared, 6, values->figures.data, (int)values->figures.size, SQLITE_STATIC);
    return prepared;
}

/* Logs only a group's first failure: a full disk would fail every statement in it. */
static void execute(struct pg_store *store, const struct statement *statement, bool *failed)
{
    sqlite3_stmt *prepared = prepare(store->db, statement);
    if ((!prepared || sqlite3_step(prepared) != SQLITE_DONE) && !*failed) {
        pg_log("cannot write to %s: %s; the node carries on, but may forget this when it restarts",
               store->path, sqlite3_errmsg(store->db));
        *failed = true;
    }
    sqlite3_finalize(prepared);
}

static void commit(struct pg_store *store, statements group)
{
    bool failed = false;
    execute(store, &(struct statement){.sql = "BEGIN IMMEDIATE"}, &failed);
    const bool begun = !failed;
    PG_EACH (statement, group) {
        if (begun)
            execute(store, statement, &failed);
        free(statement->key);
        free(statement->text);
        pg_buf_free(&statement->figures);
    }
    free(group.items);
    execute(store, &(struct statement){.sql = "COMMIT"}, &failed);
    if (!sqlite3_get_autocommit(store->db))
        execute(store, &(struct statement){.sql = "ROLLBACK"}, &failed);
}

/* What is queued during one commit becomes the next group. */
static void *write_groups(void *argument)
{
    struct pg_store *store = argument;
    pthread_mutex_lock(&store->lock);
    while (store->queue.count > 0 || !store->closing) {
        if (store->queue.count == 0) {
            pthread_cond_wait(&store->changed, &store->lock);
            continue;
        }
        const statements group = store->queue;
        store->queue = (statements){0};
        store->busy = true;
        pthread_mutex_unlock(&store->lock);
        commit(store, group);
        pthread_mutex_lock(&store->lock);
        store->busy = false;
        pthread_cond_broadcast(&store->changed);
    }
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

static void enqueue(struct pg_store *store, struct statement statement)
{
    pthread_mutex_lock(&store->lock);
    PG_PUSH(store->queue, statement);
    pthread_cond_broadcast(&store->changed);
    pthread_mutex_unlock(&store->lock);
}

static void free_store(struct pg_store *store)
{
    sqlite3_close(store->db);
    pthread_cond_destroy(&store->changed);
    pthread_mutex_destroy(&store->lock);
    free(store->path);
    free(store);
}

struct pg_store *pg_store_open(const char *home, struct pg_error *error)
{
    struct pg_store *store = pg_alloc(1, sizeof *store);
    pthread_mutex_init(&store->lock, NULL);
    pthread_cond_init(&store->changed, NULL);
    store->path = pg_format("%s/state.db", home);
    store->db = pg_store_connect(store->path, error);
    if (store->db) {
        const int status = pthread_create(&store->writer, NULL, write_groups, store);
        if (status == 0)
            return store;
        pg_error_set(error, PG_FAILED, "cannot start a thread: %s", strerror(status));
    }
    free_store(store);
    return NULL;
}

void pg_store_close(struct pg_store *store)
{
    if (!store)
        return;
    pthread_mutex_lock(&store->lock);
    store->closing = true;
    pthread_cond_broadcast(&store->changed);
    pthread_mutex_unlock(&store->lock);
    pthread_join(store->writer, NULL);
    free_store(store);
}

/* A row, copied so that the query has ended before a visitor can write. */
struct row {
    struct pg_id id;
    char *text;
    struct pg_buf figures;
    int number;
    struct pg_stored_peer peer;
};

typedef PG_VEC(struct row) rows;

static void read_addresses(sqlite3_stmt *query, int column, struct pg_stored_peer *peer)
{
    const uint8_t *packed = sqlite3_column_blob(query, column);
    const size_t count = (size_t)sqlite3_column_bytes(query, column) / PG_ADDRESS_PACKED;
    peer->address_count = PG_MIN(count, (size_t)PG_ADDRESSES_MAX);
    for (size_t i = 0; i < peer->address_count; i++) {
        const struct pg_bytes one = {packed + i * PG_ADDRESS_PACKED, PG_ADDRESS_PACKED};
        pg_address_unpack(one, &peer->addresses[i]);
    }
}

/* The columns are a text, and then perhaps: figures; an id; a peer's addresses and a number. */
static void copy_row(sqlite3_stmt *query, rows *found)
{
    struct row row = {0};
    const int columns = sqlite3_column_count(query);
    if (columns > 2) {
        const void *id = sqlite3_column_blob(query, 2);
        if (!pg_id_load(id, (size_t)sqlite3_column_bytes(query, 2), &row.id))
            return;
    }
    if (columns > 3) {
        read_addresses(query, 3, &row.peer);
        row.number = sqlite3_column_int(query, 4);
    }
    const void *figures = columns > 1 ? sqlite3_column_blob(query, 1) : NULL;
    if (figures)
        pg_buf_add(&row.figures, figures, (size_t)sqlite3_column_bytes(query, 1));
    const char *text = (const char *)sqlite3_column_text(query, 0);
    row.text = pg_strdup(text ? text : "");
    PG_PUSH(*found, row);
}

static void free_rows(rows found)
{
    PG_EACH (row, found) {
        free(row->text);
        pg_buf_free(&row->figures);
    }
    free(found.items);
}

void pg_store_flush(struct pg_store *store)
{
    pthread_mutex_lock(&store->lock);
    while (store->queue.count > 0 || store->busy)
        pthread_cond_wait(&store->changed, &store->lock);
    pthread_mutex_unlock(&store->lock);
}

static bool select_rows(struct pg_store *store, const struct statement *statement, rows *found,
                        struct pg_error *error)
{
    pg_store_flush(store);
    sqlite3_stmt *query = prepare(store->db, statement);
    int status = SQLITE_ERROR;
    while (query && (status = sqlite3_step(query)) == SQLITE_ROW)
        copy_row(query, found);
    if (status != SQLITE_DONE) {
        pg_error_set(error, PG_FAILED, "cannot read %s: %s", store->path,
                     sqlite3_errmsg(store->db));
        free_rows(*found);
        *found = (rows){0};
    }
    sqlite3_finalize(query);
    return status == SQLITE_DONE;
}

bool pg_store_get_setting(struct pg_store *store, const char *key, char **value,
                          struct pg_error *error)
{
    const struct statement query = {"SELECT value FROM settings WHERE key = ?2",
                                    .key = pg_strdup(key)};
    rows found = {0};
    const bool read = select_rows(store, &query, &found, error);
    *value = found.count > 0 ? pg_strdup(found.items[0].text) : NULL;
    free_rows(found);
    free(query.key);
    return read;
}

void pg_store_put_setting(struct pg_store *store, const char *key, const char *value)
{
    enqueue(store, (struct statement){"REPLACE INTO settings (key, value) VALUES (?2, ?3)",
                                      .key = pg_strdup(key), .text = pg_strdup(value)});
}

void pg_store_put_peer(struct pg_store *store, const struct pg_stored_peer *peer)
{
    assert(peer->address_count <= PG_ADDRESSES_MAX);
    struct statement put = {
        .sql = "REPLACE INTO peers (id, name, addresses, has_left, standing) "
               "VALUES (?1, ?3, ?4, ?5, ?6)",
        .id = peer->id,
        .text = pg_strdup(peer->name ? peer->name : ""),
        .size = peer->address_count * PG_ADDRESS_PACKED,
        .number = peer->left,
    };
    for (size_t i = 0; i < peer->address_count; i++)
        pg_address_pack(&peer->addresses[i], put.bytes + i * PG_ADDRESS_PACKED);
    pg_standing_pack(&peer->standing, &put.figures);
    enqueue(store, put);
}

void pg_store_forget_peer(struct pg_store *store, const struct pg_id *id)
{
    enqueue(store, (struct statement){"DELETE FROM peers WHERE id = ?1", .id = *id});
}

bool pg_store_list_peers(struct pg_store *store,
                         void (*visit)(void *context, const struct pg_stored_peer *peer),
                         void *context, struct pg_error *error)
{
    const struct statement query = {
        .sql = "SELECT name, standing, id, addresses, has_left FROM peers"};
    rows found = {0};
    const bool read = select_rows(store, &query, &found, error);
    PG_EACH (row, found) {
        row->peer.id = row->id;
        row->peer.name = row->text;
        row->peer.left = row->number != 0;
        row->peer.standing = pg_standing_unpack(pg_buf_bytes(&row->figures));
        visit(context, &row->peer);
    }
    free_rows(found);
    return read;
}

void pg_store_put_repute(struct pg_store *store, const struct pg_repute *repute)
{
    struct statement put = {
        .sql = "REPLACE INTO reputes (id, name, regard, figures) VALUES (?1, ?3, ?5, ?6)",
        .id = repute->id,
        .text = pg_strdup(repute->name),
        .number = (int)repute->regard};
    pg_repute_pack(repute, &put.figures);
    enqueue(store, put);
}

bool pg_store_list_reputes(struct pg_store *store,
                           void (*visit)(void *context, const struct pg_repute *repute),
                           void *context, struct pg_error *error)
{
    const struct statement query = {.sql = "SELECT name, figures, id, NULL, regard FROM reputes"};
    rows found = {0};
    const bool read = select_rows(store, &query, &found, error);
    PG_EACH (row, found) {
        struct pg_repute repute = pg_repute_unpack(pg_buf_bytes(&row->figures));
        repute.id = row->id;
        if (row->number > PG_REGARD_NONE && row->number <= PG_REGARD_BANNED)
            repute.regard = (enum pg_regard)row->number;
        pg_text_copy_line(repute.name, sizeof repute.name, row->text);
        visit(context, &repute);
    }
    free_rows(found);
    return read;
}

bool pg_store_get_model(struct pg_store *store, struct pg_bayes *model, struct pg_error *error)
{
    const struct statement query = {
        .sql = "SELECT name, figures FROM models WHERE name = 'reliability'"};
    rows found = {0};
    const bool read = select_rows(store, &query, &found, error);
    *model = (struct pg_bayes){0};
    if (found.count)
        *model = pg_model_unpack(pg_buf_bytes(&found.items[0].figures));
    free_rows(found);
    return read;
}

void pg_store_put_model(struct pg_store *store, const struct pg_bayes *model)
{
    struct statement put = {.sql =
                                "REPLACE INTO models (name, figures) VALUES ('reliability', ?6)"};
    pg_model_pack(model, &put.figures);
    enqueue(store, put);
}

void pg_store_put_job(struct pg_store *store, const struct pg_id *id, const char *report)
{
    enqueue(store, (struct statement){"INSERT INTO jobs (id, report) VALUES (?1, ?3) "
                                      "ON CONFLICT (id) DO UPDATE SET report = excluded.report",
                                      .id = *id, .text = pg_strdup(report)});
    enqueue(store, (struct statement){"DELETE FROM jobs "
                                      "WHERE position <= (SELECT max(position) FROM jobs) - ?5",
                                      .number = PG_STORE_JOBS_MAX});
}

bool pg_store_list_jobs(struct pg_store *store,
                        void (*visit)(void *context, const struct pg_id *id, const char *report),
                        void *context, struct pg_error *error)
{
    const struct statement query = {.sql = "SELECT report, NULL, id FROM jobs ORDER BY position"};
    rows found = {0};
    const bool read = select_rows(store, &query, &found, error);
    PG_EACH (row, found)
        visit(context, &row->id, row->text);
    free_rows(found);
    return read;
}
