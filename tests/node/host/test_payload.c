#include "support/test.h"

#include <fcntl.h>
#include <unistd.h>

#include "node/host/pages.h"
#include "node/host/payload.h"

TEST(memory_is_shared_with_its_descriptor_and_cannot_be_resized)
{
    struct pg_error error;
    struct pg_payload *payload = pg_payload_shared(5000, &error);
    assert_non_null(payload);
    assert_int_equal(pwrite(payload->fd, "x", 1, 4999), 1);
    assert_int_equal(payload->bytes[4999], 'x');
    assert_int_equal(ftruncate(payload->fd, 1), -1);
    assert_int_equal(ftruncate(payload->fd, 9000), -1);
    assert_int_equal(fcntl(payload->fd, F_ADD_SEALS, F_SEAL_FUTURE_WRITE), -1);
    pg_payload_drop(payload);
}

TEST(the_last_reference_closes_the_descriptor)
{
    struct pg_error error;
    struct pg_payload *payload = pg_payload_shared(1, &error);
    const int fd = payload->fd;
    pg_payload_drop(pg_payload_hold(payload));
    assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
    pg_payload_drop(payload);
    assert_int_equal(fcntl(fd, F_GETFD), -1);
    pg_payload_drop(NULL);
}

/* Whether a later payload's bytes show through a descriptor that was kept from an earlier one. */
static bool is_used_again(bool is_exposed)
{
    enum { SIZE = 1 << 20 };
    struct pg_error error;
    struct pg_payload *first = pg_payload_in_memory(SIZE, &error);
    const int kept = dup(first->fd);
    first->is_exposed = is_exposed;
    memset(first->bytes, 'a', SIZE);
    pg_payload_drop(first);

    struct pg_payload *second = pg_payload_in_memory(SIZE - 100, &error);
    char seen = 0;
    assert_null(memchr(second->bytes, 'a', second->room));
    second->bytes[0] = 'b';
    assert_int_equal(pread(kept, &seen, 1, 0), 1);
    pg_payload_drop(second);
    close(kept);
    return seen == 'b';
}

TEST(memory_is_cleared_and_used_again_unless_another_process_may_have_it)
{
    pg_pages_keep_spares(true);
    assert_true(is_used_again(false));
    assert_false(is_used_again(true));
    pg_pages_keep_spares(false);
    assert_false(is_used_again(false));
}

TEST(an_impossible_size_is_an_error)
{
    struct pg_error error;
    assert_null(pg_payload_in_memory(UINT64_C(1) << 62, &error));
    assert_contains(error.text, "4611686018427387904 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_shared_with_its_descriptor_and_cannot_be_resized),
        cmocka_unit_test(the_last_reference_closes_the_descriptor),
        cmocka_unit_test(memory_is_cleared_and_used_again_unless_another_process_may_have_it),
        cmocka_unit_test(an_impossible_size_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
