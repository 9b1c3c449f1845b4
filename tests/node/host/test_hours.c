#include "node/host/owner/hours.h"
#include "support/test.h"

enum { HOUR = 3600 };

/* 28 March 2026 at midnight in central Europe. The next night is an hour short. */
static const time_t SATURDAY = 1774652400;

static struct pg_hours parse(const char *text)
{
    struct pg_hours hours;
    struct pg_error error;
    assert_ok(pg_hours_parse(text, &hours, &error), &error);
    return hours;
}

static void assert_holds(const char *text, time_t after, bool holds, time_t for_seconds)
{
    time_t lasts;
    assert_int_equal(pg_hours_hold(parse(text), SATURDAY + after, &lasts), holds);
    assert_int_equal(lasts, for_seconds);
}

TEST(hours_may_cross_midnight_and_a_change_of_the_clocks)
{
    assert_holds("18:00-08:00", 0, true, 8 * HOUR);
    assert_holds("18:00-08:00", 8 * HOUR - 1, true, 1);
    assert_holds("18:00-08:00", 8 * HOUR, false, 10 * HOUR);
    assert_holds("18:00-08:00", 18 * HOUR, true, 13 * HOUR);
    assert_holds("9:30-24:00", 10 * HOUR, true, 14 * HOUR);
    assert_int_equal(pg_hours_in_utc(parse("00:30-08:00"), SATURDAY).from, 23 * 60 + 30);
    assert_int_equal(parse("00:00-24:00").until, 0);
}

TEST(anything_else_is_refused)
{
    static const char *const CASES[] = {"",           "18-08",      "18:00",
                                        "18:00-",     "18:60-1:00", "24:01-08:00",
                                        "8:00-08:00", "1:00-2:000", "24:00-00:00"};
    for (size_t i = 0; i < PG_COUNT(CASES); i++) {
        struct pg_error error;
        assert_false(pg_hours_parse(CASES[i], &(struct pg_hours){0}, &error));
        assert_contains(error.text, "--hours");
    }
}

int main(void)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hours_may_cross_midnight_and_a_change_of_the_clocks),
        cmocka_unit_test(anything_else_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
