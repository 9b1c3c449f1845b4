#include <math.h>

#include "job/exhibits.h"
#include "support/test.h"

enum { ROWS = 8 };

static const struct pg_range ALL = {0, ROWS};

/* One output, in chunks of two rows. */
static const struct pg_plan *plan_of(enum pg_role role, struct pg_element element, uint64_t count)
{
    static struct pg_plan plan;
    plan = (struct pg_plan){
        .launch = {.rows = ROWS, .args = {{role, element, .count = count}}, .count = 1},
        .grid = {ROWS, ROWS / 2, 2, NULL, false},
        .tolerances = {{1e-4, -1}}};
    return &plan;
}

static struct pg_difference compare(const struct pg_plan *plan, const void *a, const void *b)
{
    return pg_compare(plan, &(struct pg_gauge){0}, ALL, a, b);
}

static bool agree(double a, double b)
{
    const double left[ROWS] = {a}, right[ROWS] = {b};
    return compare(plan_of(PG_ROLE_OUT, (struct pg_element){PG_DOUBLE, 1}, 1), left, right)
               .excess == 0;
}

TEST(floats_agree_within_a_part_of_the_larger_and_the_special_ones_only_with_themselves)
{
    assert_true(agree(1, 1.00009) && agree(-1e300, -1.00009e300) && agree(0, -0.0));
    assert_false(agree(1, 1.00012) || agree(1.7e308, -1.7e308) || agree(0, 1e-300));
    assert_true(agree(NAN, -NAN) && agree(INFINITY, INFINITY));
    assert_false(agree(NAN, 0) || agree(NAN, INFINITY) || agree(INFINITY, -INFINITY) ||
                 agree(INFINITY, 1.7e308));
}

TEST(integers_must_be_equal_but_the_fourth_lane_of_three_is_nothing)
{
    const struct pg_plan *plan = plan_of(PG_ROLE_OUT, (struct pg_element){PG_LONG, 3}, 1);
    int64_t a[ROWS][4] = {[5] = {INT64_MAX}}, b[ROWS][4] = {[2] = {[3] = 7}, [5] = {INT64_MAX}};
    assert_near(compare(plan, a, b).excess, 0, 0);
    b[5][0]--;
    assert_int_equal(compare(plan, a, b).row, 5);
}

TEST(the_row_that_differs_most_is_named_and_for_a_reduction_its_chunk)
{
    const struct pg_element element = {PG_FLOAT, 1};
    const float a[ROWS] = {1, 1, 1, 1000, 1, 1, 1, 1}, b[ROWS] = {1, 1.5F, 1, 1001, 1, 3, 1, 1};
    assert_int_equal(compare(plan_of(PG_ROLE_OUT, element, 1), a, b).row, 5);
    assert_int_equal(compare(plan_of(PG_ROLE_REDUCE, element, 2), a, b).row, 4);
}

/* a*a+c for a = 1.000244140625 and c = -1.00048828125, with and without contraction. */
TEST(a_cancellation_is_judged_by_its_own_column_in_the_referees_sample)
{
    const struct pg_plan *plan = plan_of(PG_ROLE_OUT, (struct pg_element){PG_FLOAT, 1}, 2);
    const float zeros[2] = {0}, first[2] = {5.96e-8F, 0}, second[2] = {0, 5.96e-8F};
    const float sample[ROWS][2] = {{2, 1e-6F}, {NAN, 1e-6F}, {INFINITY, 0}};
    const struct pg_range row = {3, 4};
    struct pg_gauge gauge = {0};
    assert_true(pg_compare(plan, &gauge, row, zeros, first).excess > 1);
    pg_gauge_add(&gauge, plan, ALL, sample);
    assert_near(pg_compare(plan, &gauge, row, zeros, first).excess, 0, 0);
    assert_true(pg_compare(plan, &gauge, row, zeros, second).excess > 1);
    pg_gauge_free(&gauge);
}

TEST(a_liar_cannot_widen_its_own_tolerance)
{
    const struct pg_plan *plan = plan_of(PG_ROLE_OUT, (struct pg_element){PG_FLOAT, 1}, 1);
    const float honest[ROWS] = {1, 1, 1, 1, 1, 1, 1, 1}, liar[ROWS] = {1e30F, 1, 1, 1, 1, 1, 1, 1};
    assert_true(compare(plan, honest, liar).excess > 9999);
}

TEST(an_exhibit_is_written_in_parts_and_compared_on_any_of_its_rows)
{
    const struct pg_plan *plan = plan_of(PG_ROLE_OUT, (struct pg_element){PG_INT, 1}, 1);
    const int32_t right[ROWS] = {0, 1, 2, 3, 4, 5, 6, 7}, wrong[] = {2, 3, 4, -5};
    const struct pg_exhibit both[] = {{0, ALL}, {1000, {2, 6}}};
    char *dir = pg_test_make_dir();
    struct pg_exhibits *exhibits = pg_exhibits_new(plan, dir);
    struct pg_difference difference;
    struct pg_error error;
    assert_ok(pg_exhibits_write(exhibits, both[0], (struct pg_range){3, 8}, right + 3, &error) &&
                  pg_exhibits_write(exhibits, both[1], both[1].rows, wrong, &error) &&
                  pg_exhibits_write(exhibits, both[0], (struct pg_range){0, 3}, right, &error),
              &error);
    assert_ok(pg_exhibits_compare(exhibits, both, (struct pg_range){2, 5}, &difference, &error),
              &error);
    assert_near(difference.excess, 0, 0);
    assert_ok(pg_exhibits_compare(exhibits, both, (struct pg_range){3, 6}, &difference, &error),
              &error);
    assert_int_equal(difference.row, 5);
    pg_exhibits_free(exhibits);
    pg_test_remove_dir(dir);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            floats_agree_within_a_part_of_the_larger_and_the_special_ones_only_with_themselves),
        cmocka_unit_test(integers_must_be_equal_but_the_fourth_lane_of_three_is_nothing),
        cmocka_unit_test(the_row_that_differs_most_is_named_and_for_a_reduction_its_chunk),
        cmocka_unit_test(a_cancellation_is_judged_by_its_own_column_in_the_referees_sample),
        cmocka_unit_test(a_liar_cannot_widen_its_own_tolerance),
        cmocka_unit_test(an_exhibit_is_written_in_parts_and_compared_on_any_of_its_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
