#include <unistd.h>

#include "base/alloc.h"
#include "node/host/follower.h"
#include "support/test.h"
#include "table/file.h"

enum { SIZE = 9 * PG_FOLLOWER_STEP + 123, FRAME = 60 << 10 };

/* Writes the first `most` bytes, and says whether that gave the hash of them all. */
static bool gives_hash(size_t most)
{
    uint8_t *bytes = pg_alloc(SIZE, 1);
    for (size_t i = 0; i < SIZE; i++)
        bytes[i] = (uint8_t)(i % 251);
    const int fd = pg_file_temporary("/tmp");
    struct pg_follower *follower = pg_follower_start(fd, SIZE);
    assert_non_null(follower);
    for (size_t at = 0; at < most; at += FRAME) {
        const size_t size = PG_MIN(most - at, (size_t)FRAME);
        assert_true(pg_file_write_at(fd, bytes + at, size, at));
        pg_follower_advance(follower, at + size);
    }
    close(fd);

    struct pg_id hash = {{0}};
    const struct pg_id expected = pg_id_of(bytes, SIZE);
    const bool gave = pg_follower_hash(follower, &hash);
    assert_int_equal(pg_id_equal(&hash, &expected), gave);
    pg_follower_drop(follower);
    free(bytes);
    return gave;
}

TEST(only_a_file_that_is_written_to_its_end_has_a_hash)
{
    assert_false(gives_hash(0));
    assert_false(gives_hash(SIZE - 1));
    assert_true(gives_hash(SIZE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_file_that_is_written_to_its_end_has_a_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
