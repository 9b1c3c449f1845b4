#include "support/test.h"

#include "sched/mct.h"
#include "sched/speed.h"

static struct pg_mct_lane measured(double speed, uint64_t queued_rows, bool has_room)
{
    return (struct pg_mct_lane){
        .speed = speed, .proven = 1000, .queued_rows = queued_rows, .has_room = has_room};
}

static struct pg_backlog backlog_of(uint64_t chunks)
{
    return (struct pg_backlog){.chunks = chunks, .chunk_rows = 10, .task_chunks = 4096};
}

static void assert_placed(const struct pg_mct_lane *lanes, size_t count, struct pg_backlog backlog,
                          size_t lane, uint64_t chunks)
{
    struct pg_placement placement;
    assert_true(pg_mct_place(lanes, count, &backlog, &placement));
    assert_int_equal(placement.lane, lane);
    assert_int_equal(placement.chunks, chunks);
}

static void assert_kept(const struct pg_mct_lane *lanes, size_t count, struct pg_backlog backlog)
{
    struct pg_placement placement;
    assert_false(pg_mct_place(lanes, count, &backlog, &placement));
}

TEST(speed_is_the_first_measurement_and_then_a_moving_average)
{
    double speed = pg_speed_update(0, 500, PG_SECOND / 2);
    assert_float_equal(speed, 1000, 1e-3);
    speed = pg_speed_update(speed, 2000, PG_SECOND);
    assert_float_equal(speed, 1300, 1e-3);
    assert_float_equal(pg_speed_update(speed, 1000, PG_SECOND), 1210, 1e-3);
}

TEST(each_newcomer_gets_one_chunk_and_the_best_rated_goes_first)
{
    struct pg_mct_lane lanes[] = {
        measured(1e6, 0, true), {.rating = 1, .has_room = true}, {.rating = 9, .has_room = true}};
    assert_placed(lanes, 3, backlog_of(100), 2, 1);
    lanes[2].queued_rows = 10;
    assert_placed(lanes, 3, backlog_of(100), 1, 1);
    assert_kept(lanes + 2, 1, backlog_of(100));
}

TEST(a_task_goes_where_it_ends_soonest)
{
    const struct pg_mct_lane lanes[] = {measured(1000, 300, true), measured(500, 50, true)};
    assert_placed(lanes, 2, backlog_of(10000), 1, 10);
}

TEST(a_task_is_a_fifth_of_a_second_within_its_limits)
{
    struct pg_mct_lane lane = measured(10000, 0, true);
    struct pg_backlog backlog = backlog_of(10000);
    assert_placed(&lane, 1, backlog, 0, 200);
    lane.proven = 2;
    assert_placed(&lane, 1, backlog, 0, 32);
    backlog.task_chunks = 5;
    assert_placed(&lane, 1, backlog, 0, 5);
    assert_placed(&lane, 1, backlog_of(3), 0, 3);
}

TEST(tasks_shrink_toward_the_end_of_a_shared_job)
{
    const struct pg_mct_lane lanes[] = {measured(10000, 0, true), measured(10000, 0, true)};
    assert_placed(lanes, 2, backlog_of(250), 0, 62);
}

TEST(a_slow_lane_is_fed_only_while_that_shortens_the_job)
{
    /* One chunk takes the slow lane 10 s, in which the fast one does 1,000. */
    const struct pg_mct_lane lanes[] = {measured(1000, 100, false), measured(1, 0, true)};
    assert_placed(lanes, 2, backlog_of(1100), 1, 1);
    assert_kept(lanes, 2, backlog_of(900));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(speed_is_the_first_measurement_and_then_a_moving_average),
        cmocka_unit_test(each_newcomer_gets_one_chunk_and_the_best_rated_goes_first),
        cmocka_unit_test(a_task_goes_where_it_ends_soonest),
        cmocka_unit_test(a_task_is_a_fifth_of_a_second_within_its_limits),
        cmocka_unit_test(tasks_shrink_toward_the_end_of_a_shared_job),
        cmocka_unit_test(a_slow_lane_is_fed_only_while_that_shortens_the_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
