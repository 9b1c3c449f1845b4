#include "node/host/throttle.h"
#include "support/test.h"

TEST(a_sender_that_waits_as_it_is_told_keeps_to_the_rate_and_saves_up_little)
{
    enum { RATE = 100000, FRAME = 60000, START = 5000000 };
    struct pg_throttle throttle = {.rate = RATE};
    uint64_t now = START, sent = 0;
    for (; now < START + 60000; now += pg_throttle_wait(&throttle, now)) {
        assert_int_equal(pg_throttle_wait(&throttle, now), 0);
        pg_throttle_spend(&throttle, FRAME);
        sent += FRAME;
    }
    assert_in_range(sent, 59 * RATE, 61 * RATE);
}

TEST(with_no_cap_nothing_waits)
{
    struct pg_throttle throttle = {0};
    pg_throttle_spend(&throttle, UINT32_MAX);
    assert_int_equal(pg_throttle_wait(&throttle, 1), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sender_that_waits_as_it_is_told_keeps_to_the_rate_and_saves_up_little),
        cmocka_unit_test(with_no_cap_nothing_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
