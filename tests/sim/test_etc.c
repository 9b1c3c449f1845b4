#include "support/test.h"

#include <math.h>

#include "sim/etc_play.h"
#include "sim/etc_random.h"

static void assert_played(const struct pg_etc *etc, struct pg_etc_arrivals arrivals,
                          double makespan, double latency)
{
    const struct pg_etc_outcome outcome =
        pg_etc_play(pg_heuristic_named("min-min"), etc, &arrivals);
    assert_float_equal(outcome.makespan, makespan, 1e-6);
    assert_float_equal(outcome.latency, latency, 1e-6);
}

TEST(a_task_waits_for_the_next_plan)
{
    /* They run from 10 to 13 and from 20 to 24. */
    const struct pg_etc etc = {2, 1, (double[]){3, 4}, NULL};
    assert_played(&etc, (struct pg_etc_arrivals){(double[]){1, 12}, 20, 2}, 24, 12);
}

TEST(a_waiting_task_is_planned_again_and_a_running_one_is_not)
{
    const struct pg_etc etc = {3, 2, (double[]){4, 50, 5, 10, 1, 50}, NULL};

    /* At 1, task 0 starts on peer 0 and task 1 queues behind it. At 2, task 2 takes its place, and
     * task 1 would end there at 11, still before 12 on peer 1. The ends are 5, 10 and 11. */
    assert_played(&etc, (struct pg_etc_arrivals){(double[]){0, 0, 2}, 2, 2}, 11, 24.0 / 3);

    /* With a longer task 2, task 1 moves to peer 1. The ends are 5, 12 and 8. */
    const struct pg_etc longer = {3, 2, (double[]){4, 50, 5, 10, 3, 50}, NULL};
    assert_played(&longer, (struct pg_etc_arrivals){(double[]){0, 0, 2}, 2, 2}, 12, 23.0 / 3);
}

enum { TASKS = 2000, PEERS = 7 };

static bool rises(const double *times, int step)
{
    for (int at = 0; at < TASKS * PEERS; at++)
        if (at % PEERS % step == 0 && at % PEERS >= step && times[at] < times[at - step])
            return false;
    return true;
}

TEST(each_class_has_the_order_and_spread_of_its_name)
{
    struct pg_rng rng = pg_rng_seeded(1);
    for (size_t i = 0; i < PG_ETC_CLASS_COUNT; i++) {
        const char *name = pg_etc_class_at(i)->name;
        double *times = pg_etc_draw(pg_etc_class_named(name), TASKS, PEERS, &rng);
        assert_int_equal(rises(times, 1), name[0] == 'c');
        assert_int_equal(rises(times, 2), name[0] != 'i');

        const double tasks = name[2] == 'h' ? 3000 : 100, peers = name[4] == 'h' ? 1000 : 10;
        double mean = 0;
        for (int at = 0; at < TASKS * PEERS; at++) {
            assert_true(times[at] >= 1 && times[at] < tasks * peers);
            mean += times[at] / (TASKS * PEERS);
        }
        assert_true(fabs(mean / ((1 + tasks) * (1 + peers) / 4) - 1) < 0.05);
        free(times);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_waits_for_the_next_plan),
        cmocka_unit_test(a_waiting_task_is_planned_again_and_a_running_one_is_not),
        cmocka_unit_test(each_class_has_the_order_and_spread_of_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
