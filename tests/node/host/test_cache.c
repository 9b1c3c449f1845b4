#include "folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "node/host/cache.h"

enum { MIB = 1 << 20 };

static struct pg_id submitter(uint8_t number)
{
    return (struct pg_id){{number}};
}

static struct pg_id_text name_of(uint8_t number)
{
    const struct pg_id id = submitter(number);
    return pg_id_hex(&id);
}

static bool is_cached(uint8_t number)
{
    return faccessat(AT_FDCWD, name_of(number).text, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static void date(uint8_t number, time_t when)
{
    const struct timespec times[2] = {{.tv_sec = when}, {.tv_sec = when}};
    assert_int_equal(utimensat(AT_FDCWD, name_of(number).text, times, AT_SYMLINK_NOFOLLOW), 0);
}

/* Make a folder and return its descriptor. */
static int dig(int parent, const char *name)
{
    assert_int_equal(mkdirat(parent, name, 0700), 0);
    return openat(parent, name, O_RDONLY | O_CLOEXEC);
}

/* The higher the number, the more recently used. */
static void add(uint8_t number, off_t size)
{
    const int top = dig(AT_FDCWD, name_of(number).text), inner = dig(top, "pocl");
    const int file = openat(inner, "kernel.so", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    assert_int_equal(posix_fallocate(file, 0, size), 0);
    close(file);
    close(inner);
    close(top);
    date(number, 1000 + number);
}

static int enter_cache(void **state)
{
    enter_folder(state);
    return mkdir("cache", 0700) || chdir("cache");
}

TEST(the_oldest_folders_go_unless_they_are_kept)
{
    for (uint8_t i = 0; i < 40; i++)
        add(i, 1);
    assert_int_equal(mkdir("devices", 0700), 0);
    const struct pg_id keep = submitter(0);
    pg_cache_prune("..", &keep, 1, UINT64_MAX);
    for (uint8_t i = 0; i < 40; i++)
        assert_int_equal(is_cached(i), i == 0 || i > 40 - PG_CACHE_FOLDERS_MAX);
    assert_int_equal(access("devices", F_OK), 0);

    /* Having been kept counts as use. */
    add(40, 1);
    pg_cache_prune("..", NULL, 0, UINT64_MAX);
    assert_true(is_cached(0) && !is_cached(9) && is_cached(10));
}

TEST(the_oldest_folders_go_until_the_rest_fit)
{
    add(1, 1);
    add(2, MIB);
    add(3, MIB);
    add(4, MIB);
    add(5, 4 * MIB); /* too large by itself, which is no reason for others to go */
    pg_cache_prune("..", NULL, 0, 3 * MIB);
    assert_true(is_cached(3) && is_cached(4));
    assert_int_equal(count_files("."), 2);

    const struct pg_id keep = submitter(3);
    pg_cache_prune("..", &keep, 1, 0);
    assert_true(is_cached(3) && !is_cached(4));
}

TEST(a_date_in_the_future_saves_no_folder)
{
    add(1, MIB);
    add(2, MIB);
    date(2, time(NULL) + 86400);
    pg_cache_prune("..", NULL, 0, 3 * MIB / 2);
    assert_true(is_cached(1) && !is_cached(2));
}

TEST(links_are_removed_and_not_followed)
{
    assert_int_equal(mkdir("../own", 0700), 0);
    write_text("../own/thesis", "years of work");
    const int top = dig(AT_FDCWD, name_of(1).text);
    assert_int_equal(symlinkat("../../own", top, "folder"), 0);
    assert_int_equal(symlinkat("../../own/thesis", top, "file"), 0);
    assert_int_equal(mkfifoat(top, "pipe", 0600), 0);
    close(top);
    assert_int_equal(symlink("../own", name_of(2).text), 0);

    pg_cache_prune("..", NULL, 0, 0);
    assert_int_equal(count_files("."), 0);
    assert_text("../own/thesis", "years of work");
}

TEST(a_bottomless_or_locked_folder_is_removed)
{
    int fd = dig(AT_FDCWD, name_of(1).text);
    for (int depth = 0; depth < 3000; depth++) {
        const int parent = fd;
        fd = dig(parent, "d");
        assert_int_equal(fchmod(parent, 0), 0);
        close(parent);
    }
    close(fd);
    pg_cache_prune("..", NULL, 0, UINT64_MAX);
    assert_int_equal(count_files("."), 0);
}

TEST(a_home_with_no_cache_is_left_alone)
{
    pg_cache_prune(".", NULL, 0, 0);
    assert_int_equal(count_files("."), 0);
}

#define IN_CACHE(test) cmocka_unit_test_setup_teardown(test, enter_cache, leave_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_CACHE(the_oldest_folders_go_unless_they_are_kept),
        IN_CACHE(the_oldest_folders_go_until_the_rest_fit),
        IN_CACHE(a_date_in_the_future_saves_no_folder),
        IN_CACHE(links_are_removed_and_not_followed),
        IN_CACHE(a_bottomless_or_locked_folder_is_removed),
        IN_CACHE(a_home_with_no_cache_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
