/* The host model and the metrics, against their reference values. */
#include <math.h>

#include "sim/value.h"
#include "sim/work.h"
#include "support/test.h"

static const struct pg_sim_conduct ESTRADA = {.error = 0.02,
                                              .wrong = 0.01,
                                              .run_mean = 1.2,
                                              .run_sigma = 0.2,
                                              .contact = 600,
                                              .contact_shape = 0.5};

TEST(the_host_model)
{
    assert_near(pg_sim_run_time(&ESTRADA, 100, 1), 140, 1e-9);
    assert_near(pg_sim_run_time(&ESTRADA, 100, -2), 100, 0);
    assert_near(pg_sim_contact_gap(&ESTRADA, 0.5), 288.27, 0.005);
    assert_near(pg_sim_contact_gap(&ESTRADA, 0.9), 3181.14, 0.005);
    assert_int_equal(pg_sim_verdict(&ESTRADA, 0.01), PG_SIM_ERROR);
    assert_int_equal(pg_sim_verdict(&ESTRADA, 0.025), PG_SIM_WRONG);
    assert_int_equal(pg_sim_verdict(&ESTRADA, 0.5), PG_SIM_CORRECT);
}

static const struct pg_observation EXAMPLE = {.sent_at = 2 * PG_SECOND,
                                              .on_device = 7 * PG_SECOND,
                                              .received_at = 12 * PG_SECOND,
                                              .accepted_at = 15 * PG_SECOND};

TEST(throughput_latencies_and_starvation)
{
    struct pg_metrics metrics = {0};
    pg_metrics_observe(&metrics, &EXAMPLE);
    pg_metrics_add_requests(&metrics, &(struct pg_report){.requests = 12, .starved = {2, 0, 1}});
    const struct pg_figures figures = pg_metrics_figures(&metrics);
    const double latencies[PG_LATENCIES] = {2, 10, 7, 3};
    assert_near(figures.throughput, 1.0 / 15, 1e-12);
    for (size_t i = 0; i < PG_LATENCIES; i++)
        assert_near(figures.latencies[i].median, latencies[i], 0);
    assert_near(figures.starvation, 0.25, 1e-12);
    assert_near(figures.starved[PG_STARVED_POLICY], 1.0 / 12, 1e-12);
    assert_true(isnan(figures.auc_bayes));
    pg_metrics_free(&metrics);
}

TEST(a_copy_counts_only_for_the_events_that_it_reached)
{
    struct pg_metrics metrics = {0};
    pg_metrics_observe(&metrics, &EXAMPLE);
    for (pg_time sent = 3; sent <= 22; sent++)
        pg_metrics_observe(&metrics, &(struct pg_observation){.fate = PG_FATE_CANCELLED,
                                                              .sent_at = sent * PG_SECOND,
                                                              .on_device = PG_NEVER,
                                                              .received_at = PG_NEVER,
                                                              .accepted_at = PG_NEVER});
    const struct pg_figures figures = pg_metrics_figures(&metrics);
    assert_int_equal(figures.accepted, 1);
    assert_near(figures.latencies[PG_LATENCY_IN_PROGRESS].p95, 10, 0);
    assert_near(figures.latencies[PG_LATENCY_DISTRIBUTION].mean, 12, 1e-12);
    assert_near(figures.latencies[PG_LATENCY_DISTRIBUTION].p95, 21, 1e-12);
    pg_metrics_free(&metrics);
}

TEST(auc_is_the_share_of_pairs_in_order_and_a_tie_is_half)
{
    const struct pg_prediction made[] = {
        {5, 0.9, true}, {5, 0.4, true}, {5, 0.4, false}, {5, 0.1, false}};
    struct pg_metrics metrics = {0};
    for (size_t i = 0; i < PG_COUNT(made); i++)
        PG_PUSH(metrics.predictions, made[i]);
    const struct pg_figures figures = pg_metrics_figures(&metrics);
    assert_near(figures.auc_bayes, 3.5 / 4, 0);
    assert_near(figures.auc_rating, 0.5, 0);
    pg_metrics_free(&metrics);
}

TEST(each_distribution_has_its_mean)
{
    static const struct {
        const char *text;
        double mean;
    } CASES[] = {{"2m", 120},
                 {"uniform(1m, 3m)", 120},
                 {"loguniform(1,100)", 21.498},
                 {"normal(100,10)", 100},
                 {"lognormal(100,0.5)", 113.31},
                 {"exponential(1m)", 60},
                 {"weibull(10m,2)", 531.74}};
    const struct pg_domain domain = {PG_A_TIME};
    struct pg_rng rng = pg_rng_seeded(1);
    for (size_t i = 0; i < PG_COUNT(CASES); i++) {
        struct pg_spread spread;
        double sum = 0;
        assert_true(pg_spread_parse(&domain, CASES[i].text, &spread));
        for (int draw = 0; draw < 40000; draw++)
            sum += pg_spread_draw(&domain, &spread, &rng);
        assert_near(sum / 40000, CASES[i].mean, CASES[i].mean / 50);
    }
}

TEST(a_malformed_distribution_is_refused)
{
    static const char *const CASES[] = {"(",
                                        "()",
                                        "uniform(",
                                        "uniform()",
                                        "uniform(1)",
                                        "uniform(2,1)",
                                        "gamma(1,2)",
                                        "normal(1,-1)",
                                        "exponential(1,2)",
                                        "weibull(1,0)",
                                        "loguniform(0,1)",
                                        "uniform(1,2)s"};
    for (size_t i = 0; i < PG_COUNT(CASES); i++)
        assert_false(
            pg_spread_parse(&(struct pg_domain){PG_A_TIME}, CASES[i], &(struct pg_spread){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_host_model),
        cmocka_unit_test(throughput_latencies_and_starvation),
        cmocka_unit_test(a_copy_counts_only_for_the_events_that_it_reached),
        cmocka_unit_test(auc_is_the_share_of_pairs_in_order_and_a_tie_is_half),
        cmocka_unit_test(each_distribution_has_its_mean),
        cmocka_unit_test(a_malformed_distribution_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
