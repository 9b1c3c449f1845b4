#include "folder.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include "node/host/store.h"

/* A database as version 1 wrote it. Never change this: every later version must open it. */
static const char frozen_version_1[] =
    "PRAGMA journal_mode = WAL; PRAGMA user_version = 1;"
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE peers (id BLOB PRIMARY KEY, name TEXT NOT NULL, addresses BLOB NOT NULL,"
    "  has_left INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE jobs (position INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE,"
    "  report TEXT NOT NULL);"
    "INSERT INTO settings VALUES ('name', 'ada');"
    "INSERT INTO peers VALUES (x'0100000000000000000000000000000000000000000000000000000000000000',"
    "  'bob', x'00000000000000000000ffffc00002011d2c20010db80000000000000000000000010050', 1);"
    "INSERT INTO jobs VALUES"
    "  (1, x'0900000000000000000000000000000000000000000000000000000000000000', '{\"rows\":1}'),"
    "  (2, x'0300000000000000000000000000000000000000000000000000000000000000', '{\"rows\":2}');";

static void run_sql(const char *sql)
{
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open("state.db", &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

/* `store` may be NULL. */
static struct pg_store *reopen(struct pg_store *store)
{
    struct pg_error error;
    pg_store_close(store);
    store = pg_store_open(".", &error);
    assert_ok(store != NULL, &error);
    return store;
}

static void assert_setting(struct pg_store *store, const char *key, const char *expected)
{
    struct pg_error error;
    char *value = NULL;
    assert_ok(pg_store_get_setting(store, key, &value, &error), &error);
    assert_string_equal(value ? value : "unset", expected);
    free(value);
}

static void print_peer(void *text, const struct pg_stored_peer *peer)
{
    pg_buf_printf(text, "%d %s%s", peer->id.bytes[0], peer->name, peer->left ? " left" : "");
    for (size_t i = 0; i < peer->address_count; i++)
        pg_buf_printf(text, " %s", pg_address_format(&peer->addresses[i]).text);
    pg_buf_add_text(text, ";");
}

static void print_job(void *text, const struct pg_id *id, const char *report)
{
    pg_buf_printf(text, "%d %s;", id->bytes[0] + 256 * id->bytes[1], report);
}

static void assert_peers_and_jobs(struct pg_store *store, const char *expected)
{
    struct pg_buf text = {0};
    struct pg_error error;
    assert_ok(pg_store_list_peers(store, print_peer, &text, &error), &error);
    assert_ok(pg_store_list_jobs(store, print_job, &text, &error), &error);
    assert_string_equal(pg_buf_text(&text), expected);
    pg_buf_free(&text);
}

static void put_job(struct pg_store *store, int number, const char *report)
{
    pg_store_put_job(store, &(struct pg_id){{(uint8_t)number, (uint8_t)(number / 256)}}, report);
}

TEST(a_version_1_database_opens)
{
    run_sql(frozen_version_1);
    struct pg_store *store = reopen(NULL);
    assert_setting(store, "name", "ada");
    put_job(store, 5, "{}");
    assert_peers_and_jobs(store, "1 bob left 192.0.2.1:7468 [2001:db8::1]:80;"
                                 "9 {\"rows\":1};3 {\"rows\":2};5 {};");
    pg_store_close(store);
}

TEST(settings_are_read_back_at_once_and_after_a_restart)
{
    struct pg_store *store = reopen(NULL);
    assert_setting(store, "name", "unset");
    pg_store_put_setting(store, "name", "first");
    assert_setting(store, "name", "first");
    assert_mode("state.db", 0600);
    assert_mode("state.db-wal", 0600);

    pg_store_put_setting(store, "name", "'); DROP TABLE settings; --");
    pg_store_put_setting(store, "empty", "");
    store = reopen(store);
    assert_setting(store, "name", "'); DROP TABLE settings; --");
    assert_setting(store, "empty", "");
    pg_store_close(store);
}

TEST(peers_are_replaced_and_forgotten)
{
    struct pg_store *store = reopen(NULL);
    struct pg_stored_peer ada = {.id = {{1}}, .name = "ada", .address_count = 1};
    const struct pg_stored_peer bob = {.id = {{2}}, .name = "bob", .left = true};
    const struct pg_stored_peer eve = {.id = {{3}}, .name = "eve"};
    pg_store_put_peer(store, &ada);
    pg_store_put_peer(store, &bob);
    pg_store_put_peer(store, &eve);
    assert_true(pg_address_parse("192.0.2.1:9", &ada.addresses[0]));
    pg_store_put_peer(store, &ada);
    pg_store_forget_peer(store, &eve.id);

    store = reopen(store);
    assert_peers_and_jobs(store, "1 ada 192.0.2.1:9;2 bob left;");
    pg_store_close(store);
}

static void copy_standing(void *standing, const struct pg_stored_peer *peer)
{
    *(struct pg_standing *)standing = peer->standing;
}

static void assert_figures(struct pg_store *store, const struct pg_standing *expected_standing,
                           const struct pg_bayes *expected_model)
{
    struct pg_error error;
    struct pg_standing standing = {.failures = 99};
    struct pg_bayes model;
    assert_ok(pg_store_list_peers(store, copy_standing, &standing, &error), &error);
    assert_ok(pg_store_get_model(store, &model, &error), &error);
    assert_memory_equal(&standing, expected_standing, sizeof standing);
    assert_memory_equal(&model, expected_model, sizeof model);
}

static void copy_repute(void *copy, const struct pg_repute *repute)
{
    *(struct pg_repute *)copy = *repute;
}

TEST(a_version_2_database_learns_reputes_which_outlive_their_peers)
{
    struct pg_store *store = reopen(NULL);
    pg_store_close(store);
    run_sql("DROP TABLE reputes; PRAGMA user_version = 2;");
    const struct pg_repute eve = {{{7}}, "eve", PG_REGARD_CAUGHT, 1, {2, 3, UINT64_C(1) << 50}};
    store = reopen(NULL);
    pg_store_put_repute(store, &eve);
    pg_store_forget_peer(store, &eve.id);
    store = reopen(store);

    struct pg_repute found = {0};
    struct pg_error error;
    assert_ok(pg_store_list_reputes(store, copy_repute, &found, &error), &error);
    assert_true(pg_id_equal(&found.id, &eve.id) && found.regard == eve.regard && found.passes == 1);
    assert_string_equal(found.name, "eve");
    assert_memory_equal(&found.track, &eve.track, sizeof eve.track);
    pg_store_close(store);
}

TEST(a_version_1_database_learns_standings_and_a_model)
{
    const struct pg_standing stranger = {0};
    const struct pg_bayes untrained = {0};
    run_sql(frozen_version_1);
    struct pg_store *store = reopen(NULL);
    assert_figures(store, &stranger, &untrained);

    const struct pg_stored_peer bob = {.id = {{1}},
                                       .standing = {0.1, 2.5, 3, 4, 8, 9, 10, UINT64_C(1) << 50}};
    struct pg_bayes model = {.samples = {1.5, 2}};
    model.counts[1][PG_FEATURES - 1][PG_FEATURE_BINS - 1] = 0.3;
    pg_store_put_peer(store, &bob);
    pg_store_put_model(store, &model);
    store = reopen(store);
    assert_figures(store, &bob.standing, &model);

    /* One is cut short, and the other starts with a NaN. */
    run_sql("UPDATE peers SET standing = substr(standing, 9);"
            "UPDATE models SET figures = CAST(x'ffffffffffffffff' || substr(figures, 9) AS BLOB)");
    assert_figures(store, &stranger, &untrained);
    pg_store_close(store);
}

TEST(jobs_keep_their_order_and_only_the_newest_stay)
{
    enum { TOTAL = PG_STORE_JOBS_MAX + 25 };
    struct pg_store *store = reopen(NULL);
    struct pg_buf expected = {0};
    for (int i = TOTAL; i > 0; i--) {
        put_job(store, i, "running");
        if (i < TOTAL)
            put_job(store, i + 1, "done");
        if (i <= PG_STORE_JOBS_MAX)
            pg_buf_printf(&expected, "%d %s;", i, i > 1 ? "done" : "running");
    }
    store = reopen(store);
    assert_peers_and_jobs(store, pg_buf_text(&expected));
    pg_buf_free(&expected);
    pg_store_close(store);
}

TEST(a_failed_write_is_logged_and_the_rest_go_on)
{
    run_sql(frozen_version_1);
    run_sql("CREATE TRIGGER mock_failure BEFORE INSERT ON settings WHEN new.key = 'bad' "
            "BEGIN SELECT raise(ABORT, 'mock failure'); END");
    struct pg_store *store = reopen(NULL);
    const int log = open("log", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(log, STDERR_FILENO);
    pg_store_put_setting(store, "bad", "1");
    pg_store_put_setting(store, "good", "2");
    pg_store_close(store);
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(log);

    assert_text("log", "peergrid: cannot write to ./state.db: mock failure; the node carries on, "
                       "but may forget this when it restarts\n");
    store = reopen(NULL);
    assert_setting(store, "bad", "unset");
    assert_setting(store, "good", "2");
    pg_store_close(store);
}

TEST(a_newer_or_damaged_database_is_refused_and_left_alone)
{
    struct pg_error error;
    run_sql("PRAGMA user_version = 1000");
    for (int again = 0; again < 2; again++) {
        assert_null(pg_store_open(".", &error));
        assert_contains(error.text,
                        "state.db was written by a newer peergrid (its version is 1000");
    }
    write_text("state.db", "this is not a database");
    assert_null(pg_store_open(".", &error));
    assert_contains(error.text, "state.db is damaged");
    assert_text("state.db", "this is not a database");

    assert_null(pg_store_open("missing", &error));
    assert_contains(error.text, "cannot open missing/state.db");
}

int main(void)
{
#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(a_version_1_database_opens),
        WITH_FIXTURE(settings_are_read_back_at_once_and_after_a_restart),
        WITH_FIXTURE(peers_are_replaced_and_forgotten),
        WITH_FIXTURE(a_version_2_database_learns_reputes_which_outlive_their_peers),
        WITH_FIXTURE(a_version_1_database_learns_standings_and_a_model),
        WITH_FIXTURE(jobs_keep_their_order_and_only_the_newest_stay),
        WITH_FIXTURE(a_failed_write_is_logged_and_the_rest_go_on),
        WITH_FIXTURE(a_newer_or_damaged_database_is_refused_and_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
