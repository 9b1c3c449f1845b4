/* The published formulas, each against its reference values. */
#include <math.h>

#include "exec/device.h"
#include "sched/bayes.h"
#include "sched/replication.h"
#include "sched/speed.h"
#include "support/test.h"

#define GIB (UINT64_C(1) << 30)

TEST(availability_follows_from_mean_times_with_a_prior)
{
    const struct pg_standing stranger = {0};
    assert_near(pg_mean_up_time(&stranger), 30, 1e-12);
    assert_near(pg_mean_down_time(&stranger), 5, 1e-12);
    assert_near(pg_availability(&stranger), 0.8571, 5e-5);

    const struct pg_standing seen = {
        .minutes_up = 170, .minutes_down = 35, .failures = 3, .returns = 3};
    assert_near(pg_mean_up_time(&seen), 50, 1e-12);
    assert_near(pg_mean_down_time(&seen), 10, 1e-12);
    assert_near(pg_availability(&seen), 0.8333, 5e-5);
}

TEST(service_time_and_record)
{
    assert_near(pg_service_time(0.95, 40), 38, 1e-12);
    assert_near(pg_service_time(0.74, 20), 14.8, 1e-12);
    assert_near(pg_record(&(struct pg_track){0}), 0.65, 0);
    assert_near(pg_record(&(struct pg_track){.correct = 49, .unfinished = 1}), 0.98, 1e-12);
    assert_near(pg_record(&(struct pg_track){.correct = 7, .wrong = 1, .unfinished = 2}), 0.7,
                1e-12);
}

TEST(copies_for_completion)
{
    assert_int_equal(pg_copies_for_completion(16, 200, 0.8), 1);
    assert_int_equal(pg_copies_for_completion(16, 50, 0.8), 2);
    assert_int_equal(pg_copies_for_completion(16, 10, 0.8), 8);
    assert_int_equal(pg_copies_for_completion(16, 50, 0.99), 4);
    assert_int_equal(pg_copies_for_completion(1e9, 1, 0.8), UINT16_MAX);
}

TEST(voters_for_a_majority)
{
    assert_int_equal(pg_voters_for_majority(0.98, 0.98), 1);
    assert_int_equal(pg_voters_for_majority(0.87, 0.98), 5);
    assert_near(pg_majority_error(5, 0.87), 0.017909, 5e-7);
    assert_int_equal(pg_voters_for_majority(0.8, 0.98), 9);
    assert_near(pg_majority_error(9, 0.8), 0.019581, 5e-7);
    assert_int_equal(pg_voters_for_majority(0.65, 0.98), 45);
    assert_int_equal(pg_voters_for_majority(0.5, 0.98), 0);
}

TEST(spot_checks)
{
    assert_near(pg_spot_check_error(&(struct pg_sabotage){0.02, 0.1, 10}, 0.1), 0.001812, 5e-7);
    assert_near(pg_spot_check_error(&(struct pg_sabotage){0.2, 0.1, 10}, 0.1), 0.018440, 5e-7);
    assert_near(pg_spot_check_rate(&(struct pg_sabotage){0.35, 0.1, 100}, 0.01), 0.15658, 5e-6);
    assert_near(pg_spot_check_rate(&(struct pg_sabotage){0.2, 0.1, 10}, 0.01), 0.77892, 5e-6);
    assert_near(pg_spot_check_rate(&(struct pg_sabotage){0.1, 0.1, 10}, 0.01), 0, 0);
}

TEST(youngs_rule)
{
    assert_near(pg_checkpoint_interval(1, 1800), 60, 1e-12);
    assert_near(pg_checkpoint_interval(0.5, 400), 20, 1e-12);
}

TEST(groups_follow_the_table_and_an_edge_goes_up)
{
    static const struct {
        double availability, service;
        enum pg_group plain, credible, doubted;
    } ROWS[] = {{0.8, 16, PG_GROUP_A, PG_GROUP_A, PG_GROUP_C},
                {0.8, 15, PG_GROUP_B, PG_GROUP_B, PG_GROUP_D},
                {0.79, 16, PG_GROUP_C, PG_GROUP_C, PG_GROUP_C},
                {0.79, 15, PG_GROUP_D, PG_GROUP_D, PG_GROUP_D}};
    for (size_t i = 0; i < PG_COUNT(ROWS); i++) {
        struct pg_prospect prospect = {ROWS[i].availability, ROWS[i].service, 0.98, 16};
        assert_int_equal(pg_group_of(&prospect), ROWS[i].plain);
        assert_int_equal(pg_credible_group_of(&prospect), ROWS[i].credible);
        prospect.record = 0.97;
        assert_int_equal(pg_credible_group_of(&prospect), ROWS[i].doubted);
    }
}

TEST(a_is_served_before_c_and_then_b_each_in_its_own_order)
{
    static const double IN_ORDER[][2] = {{0.95, 20}, {0.9, 50}, {0.9, 40},  {0.75, 17},
                                         {0.6, 90},  {0.8, 15}, {0.99, 10}, {0.7, 15}};
    for (size_t a = 0; a < PG_COUNT(IN_ORDER); a++) {
        for (size_t b = 0; b < PG_COUNT(IN_ORDER); b++) {
            const int order =
                pg_prospect_compare(&(struct pg_prospect){IN_ORDER[a][0], IN_ORDER[a][1], 1, 16},
                                    &(struct pg_prospect){IN_ORDER[b][0], IN_ORDER[b][1], 1, 16});
            assert_int_equal((order > 0) - (order < 0), (a > b) - (a < b));
        }
    }
}

TEST(rating_efficiency_and_the_time_that_they_give)
{
    assert_near(
        pg_device_rating(&(struct pg_device){.compute_units = 20, .mhz = 1500, .memory = 8 * GIB}),
        80000, 1e-6);
    assert_near(
        pg_device_rating(&(struct pg_device){.compute_units = 8, .mhz = 3000, .memory = 16 * GIB}),
        128000, 1e-6);
    assert_near(pg_efficiency(636.4, 323.4), 1.96784, 5e-6);
    assert_near(pg_efficiency(100, 25), 4, 0);
    assert_near(pg_efficiency(0, 0), 1, 0);
    assert_near(pg_rated_time(1, 1.96784, 2.4), 0.21174, 5e-6);
    assert_near(pg_rated_time(160000, 1, 80000), 2, 0);
}

TEST(measured_speed_and_the_estimate)
{
    assert_near(pg_speed_update(0, 1000), 1000, 0);
    assert_near(pg_speed_update(1000, 2000), 1300, 1e-9);
    assert_near(pg_speed_update(1300, 1000), 1210, 1e-9);
    const struct pg_timing far = {.speed = 1300, .round_trip = 0.02, .per_byte = 1 / 1e7};
    assert_near(pg_estimate(&far, 2600, 1e6), 2.12, 1e-12);
    assert_near(pg_estimate(&(struct pg_timing){.speed = 1000}, 500, 0), 0.5, 0);
}

static double reliability_of(double delivered, double failed, const double counts[2][PG_FEATURES])
{
    struct pg_bayes model = {.samples = {failed, delivered}};
    for (size_t i = 0; i < PG_FEATURES; i++) {
        model.counts[1][i][0] = counts[0][i];
        model.counts[0][i][0] = counts[1][i];
    }
    struct pg_features features =
        pg_features_of(&(struct pg_standing){.labelled = 4, .delivered = 3}, 0, 0);
    memset(features.bins, 0, sizeof features.bins);
    return pg_bayes_reliability(&model, &features);
}

TEST(naive_bayes)
{
    static const double GOOD[2][PG_FEATURES] = {{8, 6, 6, 7, 10, 14}, {2, 1, 1, 2, 1, 2}};
    static const double BAD[2][PG_FEATURES] = {{8, 2, 2, 3, 1, 1}, {2, 3, 3, 2, 4, 3}};
    assert_near(reliability_of(16, 6, GOOD), 0.990316, 5e-7);
    assert_near(reliability_of(16, 6, BAD), 0.016789, 5e-7);
    assert_near(reliability_of(30, 2, GOOD), 0.666667, 5e-7);
}

TEST(a_feature_on_an_edge_goes_up_and_a_full_model_is_halved)
{
    const struct pg_standing standing = {
        .bytes_sent = 32 << 20, .bytes_received = (1 << 20) - 1, .labelled = 2, .delivered = 2};
    const struct pg_features features = pg_features_of(&standing, 1e6, 5);
    assert_memory_equal(features.bins, ((const uint8_t[]){3, 2, 0, 1, 2, 1}), PG_FEATURES);

    struct pg_bayes model = {0};
    for (int i = 0; i < 1000; i++)
        pg_bayes_learn(&model, &features, i % 4 != 0);
    assert_near(model.samples[1], 375, 0);
    assert_near(model.counts[0][1][2], 125, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(availability_follows_from_mean_times_with_a_prior),
        cmocka_unit_test(service_time_and_record),
        cmocka_unit_test(copies_for_completion),
        cmocka_unit_test(voters_for_a_majority),
        cmocka_unit_test(spot_checks),
        cmocka_unit_test(youngs_rule),
        cmocka_unit_test(groups_follow_the_table_and_an_edge_goes_up),
        cmocka_unit_test(a_is_served_before_c_and_then_b_each_in_its_own_order),
        cmocka_unit_test(rating_efficiency_and_the_time_that_they_give),
        cmocka_unit_test(measured_speed_and_the_estimate),
        cmocka_unit_test(naive_bayes),
        cmocka_unit_test(a_feature_on_an_edge_goes_up_and_a_full_model_is_halved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
