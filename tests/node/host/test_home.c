#include "folder.h"

#include <pthread.h>
#include <unistd.h>

#include "node/host/home.h"

/* Version 1 files, whose keys are the bytes 0, 1, 2 and so on. They must always open. */
#define FIRST_32 "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
#define NEXT_32 "202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f"
static const char frozen_identity[] = "peergrid identity 1\n" FIRST_32 " cb2f5160\n";
static const char frozen_swarm[] = "peergrid swarm 1\n" FIRST_32 NEXT_32 " 10d8e6d5\n";

static void assert_resolves(const char *flag, const char *expected)
{
    struct pg_error error;
    char *home = pg_home_resolve(flag, &error);
    assert_ok(home != NULL, &error);
    assert_string_equal(home, expected);
    free(home);
}

TEST(the_flag_wins_and_then_each_variable)
{
    setenv("PEERGRID_HOME", "/grid", 1);
    setenv("XDG_STATE_HOME", "/state", 1);
    setenv("HOME", "/user", 1);
    assert_resolves("/flag//", "/flag");
    assert_resolves(NULL, "/grid");
    setenv("PEERGRID_HOME", "", 1);
    assert_resolves(NULL, "/state/peergrid");
    setenv("XDG_STATE_HOME", "relative", 1);
    assert_resolves(NULL, "/user/.local/state/peergrid");

    char *absolute = pg_format("%s/here", (char *)*state);
    assert_resolves("here", absolute);
    assert_int_equal(count_files("."), 0);
    free(absolute);

    struct pg_error error;
    assert_null(pg_home_resolve("", &error));
    assert_int_equal(error.status, PG_BAD_INPUT);
}

TEST(folders_are_made_private_and_on_demand)
{
    struct pg_error error;
    for (int again = 0; again < 2; again++) {
        char *path = pg_home_folder("a/home", "cache/ada", &error);
        assert_ok(path != NULL, &error);
        assert_string_equal(path, "a/home/cache/ada");
        free(path);
    }
    assert_mode("a/home", 0700);
    assert_mode("a/home/cache/ada", 0700);

    write_text("file", "");
    assert_false(pg_home_create("file/home", &error));
    assert_contains(error.text, "file: Not a directory");
}

TEST(a_home_has_one_node_at_a_time)
{
    struct pg_error error;
    int lock = pg_home_lock(*state, &error);
    assert_ok(lock >= 0, &error);
    assert_int_equal(pg_home_lock(*state, &error), -1);
    char *holder = pg_format("already running in %s (process %d)", (char *)*state, getpid());
    assert_contains(error.text, holder);
    free(holder);

    close(lock);
    lock = pg_home_lock(*state, &error);
    assert_ok(lock >= 0, &error);
    close(lock);
}

static void *load_identity(void *identity)
{
    struct pg_error error;
    return pg_home_identity("home", identity, &error) ? identity : NULL;
}

TEST(racers_agree_on_one_new_identity)
{
    struct pg_identity identities[8], other;
    pthread_t threads[PG_COUNT(identities)];
    for (size_t i = 0; i < PG_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, load_identity, &identities[i]), 0);
    for (size_t i = 0; i < PG_COUNT(threads); i++) {
        void *loaded = NULL;
        pthread_join(threads[i], &loaded);
        assert_non_null(loaded);
        assert_true(pg_id_equal(&identities[i].id, &identities[0].id));
    }
    assert_mode("home/identity", 0600);
    assert_int_equal(count_files("home"), 1);

    struct pg_error error;
    assert_ok(pg_home_identity("other", &other, &error), &error);
    assert_false(pg_id_equal(&other.id, &identities[0].id));
}

TEST(version_1_files_open)
{
    uint8_t counting[64];
    for (size_t i = 0; i < sizeof counting; i++)
        counting[i] = (uint8_t)i;
    write_text("identity", frozen_identity);
    write_text("swarm", frozen_swarm);

    const struct pg_identity expected = pg_identity_from_seed(counting);
    struct pg_identity identity;
    struct pg_swarm swarm;
    struct pg_error error;
    bool found = false;
    assert_ok(pg_home_identity(*state, &identity, &error), &error);
    assert_true(pg_id_equal(&identity.id, &expected.id));
    assert_ok(pg_home_load_swarm(*state, &swarm, &found, &error) && found, &error);
    assert_memory_equal(swarm.secret, counting, 32);
    assert_memory_equal(swarm.founder.bytes, counting + 32, 32);
}

TEST(a_swarm_is_saved_and_can_be_replaced)
{
    struct pg_swarm loaded;
    struct pg_error error;
    bool found = true;
    assert_ok(pg_home_load_swarm(*state, &loaded, &found, &error), &error);
    assert_false(found);
    for (uint8_t secret = 1; secret <= 2; secret++) {
        const struct pg_swarm swarm = {{secret}, {{9}}};
        assert_ok(pg_home_save_swarm(*state, &swarm, &error), &error);
        assert_ok(pg_home_load_swarm(*state, &loaded, &found, &error), &error);
        assert_true(found && pg_swarm_equal(&loaded, &swarm));
    }
    assert_mode("swarm", 0600);
    assert_int_equal(count_files("."), 1);
}

TEST(a_damaged_or_newer_file_is_named_and_left_alone)
{
    const char *cases[][2] = {
        {"", "identity is damaged"},
        {"peergrid identity 1\n0001", "identity is damaged"},
        {"peergrid identity 1\n" NEXT_32 " 00000000\n", "identity is damaged"},
        {frozen_swarm, "identity is damaged"},
        {"peergrid identity 2\nanything", "newer peergrid"},
    };
    struct pg_identity identity;
    struct pg_error error;
    for (size_t i = 0; i < PG_COUNT(cases); i++) {
        write_text("identity", cases[i][0]);
        assert_false(pg_home_identity(*state, &identity, &error));
        assert_contains(error.text, cases[i][1]);
        assert_text("identity", cases[i][0]);
    }
    write_text("swarm", "rubbish");
    assert_false(pg_home_save_swarm(*state, &(struct pg_swarm){0}, &error));
    assert_contains(error.text, "swarm is damaged");
    assert_text("swarm", "rubbish");
}

int main(void)
{
#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(the_flag_wins_and_then_each_variable),
        WITH_FIXTURE(folders_are_made_private_and_on_demand),
        WITH_FIXTURE(a_home_has_one_node_at_a_time),
        WITH_FIXTURE(racers_agree_on_one_new_identity),
        WITH_FIXTURE(version_1_files_open),
        WITH_FIXTURE(a_swarm_is_saved_and_can_be_replaced),
        WITH_FIXTURE(a_damaged_or_newer_file_is_named_and_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
