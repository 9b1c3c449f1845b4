#include "support/test.h"

#include <math.h>

#include "base/rng.h"
#include "sched/heuristic.h"
#include "sched/literal.h"

enum { MOST_TASKS = 90, MOST_PEERS = 70, SEEDS = 400 };

static const double TIMES[] = {4, 9, 7, 2, 5, 8, 6, 13, 10, 3, 4, 11, 9, 20, 12, 1, 6, 2};

static double run(const char *name, const struct pg_etc *etc, uint32_t *assignment)
{
    const struct pg_heuristic *heuristic = pg_heuristic_named(name);
    assert_non_null(heuristic);
    return pg_heuristic_run(heuristic, etc, assignment);
}

TEST(idle_peers_give_the_known_makespans)
{
    static const struct {
        const char *name;
        double makespan;
    } EXPECTED[PG_HEURISTIC_COUNT] = {
        {"met", 25},      {"mct", 12},     {"min-min", 16},  {"max-min", 14}, {"sufferage", 15},
        {"min-mean", 14}, {"min-var", 13}, {"min-load", 19}, {"hybrid", 12},
    };
    const struct pg_etc etc = {6, 3, TIMES, NULL};
    uint32_t assignment[6];
    for (size_t i = 0; i < PG_COUNT(EXPECTED); i++)
        assert_float_equal(run(EXPECTED[i].name, &etc, assignment), EXPECTED[i].makespan, 0);
    assert_float_equal(pg_hybrid_target(&etc), 10.7756, 0.00005);
}

static void assert_hybrid(double queued, double makespan, const uint32_t *peers, double target)
{
    const struct pg_etc etc = {6, 3, TIMES, (double[]){queued, 0, 0}};
    uint32_t assignment[6];
    assert_float_equal(run("hybrid", &etc, assignment), makespan, 0);
    assert_memory_equal(assignment, peers, sizeof assignment);
    assert_float_equal(pg_hybrid_target(&etc), target, 0.00005);
}

TEST(hybrid_counts_queued_work)
{
    assert_hybrid(10, 17, (uint32_t[]){0, 0, 1, 1, 2, 2}, 15.5694);
}

TEST(hybrid_leaves_out_a_peer_that_is_busy_past_the_end)
{
    assert_hybrid(100, 22, (uint32_t[]){2, 1, 1, 1, 2, 2}, 21.3910);
}

TEST(no_tasks_take_no_time)
{
    const struct pg_etc etc = {0, 2, NULL, (double[]){5, 7}};
    for (size_t i = 0; i < PG_HEURISTIC_COUNT; i++)
        assert_true(pg_heuristic_run(pg_heuristic_at(i), &etc, NULL) == 0);
}

TEST(an_unknown_name_finds_nothing)
{
    assert_null(pg_heuristic_named("min"));
}

enum shape { FEW_VALUES, UNRELATED, BY_SPEED, IDENTICAL_TASKS, EXTREME, SHAPES };

struct problem {
    struct pg_etc etc;
    enum shape shape;
    double times[MOST_TASKS * MOST_PEERS], ready[MOST_PEERS];
};

static double draw(struct pg_rng *rng, uint64_t most)
{
    return (double)(1 + pg_rng_below(rng, most));
}

static double draw_time(struct pg_rng *rng, enum shape shape, double size, double slowness)
{
    switch (shape) {
    case FEW_VALUES:
        return draw(rng, 3);
    case UNRELATED:
        return size * draw(rng, 1000000) / 7;
    case BY_SPEED:
        return size * slowness + 1;
    case IDENTICAL_TASKS:
        return slowness;
    default:
        return (double[]){PG_ETC_LEAST, 1, PG_ETC_MOST}[pg_rng_below(rng, 3)];
    }
}

/* Half are tiny, and half have work queued, some of it far more than the batch. */
static void draw_problem(struct problem *problem, uint64_t seed)
{
    struct pg_rng rng = pg_rng_seeded(seed);
    const bool tiny = pg_rng_below(&rng, 2), idle = pg_rng_below(&rng, 2);
    const uint32_t tasks = (uint32_t)draw(&rng, tiny ? 6 : MOST_TASKS);
    const uint32_t peers = (uint32_t)draw(&rng, tiny ? 4 : MOST_PEERS);
    const enum shape shape = problem->shape = (enum shape)(seed % SHAPES);
    problem->etc = (struct pg_etc){tasks, peers, problem->times, idle ? NULL : problem->ready};

    double slowness[MOST_PEERS];
    for (uint32_t peer = 0; peer < peers; peer++) {
        slowness[peer] = draw(&rng, 20);
        const double batches = (double[]){0, 1, 2, 1000}[pg_rng_below(&rng, 4)];
        problem->ready[peer] = batches * draw_time(&rng, shape, 10, slowness[peer]);
    }
    for (uint32_t task = 0; task < tasks; task++) {
        const double size = draw(&rng, 50);
        for (uint32_t peer = 0; peer < peers; peer++)
            problem->times[task * peers + peer] = draw_time(&rng, shape, size, slowness[peer]);
    }
}

static double makespan_of(const struct pg_etc *etc, const uint32_t *assignment)
{
    double added[MOST_PEERS] = {0}, makespan = 0;
    for (uint32_t task = 0; task < etc->tasks; task++) {
        const uint32_t peer = assignment[task];
        assert_in_range(peer, 0, etc->peers - 1);
        added[peer] += pg_etc_row(etc, task)[peer];
        makespan = fmax(makespan, pg_etc_ready(etc, peer) + added[peer]);
    }
    return makespan;
}

static void check(bool holds, uint64_t seed, const char *name, const char *fault)
{
    if (!holds)
        fail_msg("seed %llu: %s %s", (unsigned long long)seed, name, fault);
}

TEST(schedules_are_valid_and_within_their_bounds)
{
    struct problem problem;
    const struct pg_etc *etc = &problem.etc;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        draw_problem(&problem, seed);
        const double bound = etc->ready ? 0 : pg_hybrid_target(etc);
        uint32_t assignment[MOST_TASKS];
        for (size_t i = 0; i < PG_HEURISTIC_COUNT; i++) {
            const char *name = pg_heuristic_at(i)->name;
            memset(assignment, 0xff, sizeof assignment);
            const double makespan = run(name, etc, assignment);
            check(fabs(makespan / makespan_of(etc, assignment) - 1) < 1e-12, seed, name,
                  "reports another makespan than its schedule's");
            check(makespan >= bound * (1 - 1e-12), seed, name, "beats the lower bound");
        }
        check(run("hybrid", etc, assignment) <= run("mct", etc, assignment), seed, "hybrid",
              "loses to mct");
    }
}

TEST(shortcuts_change_no_placement)
{
    static const char *const NAMES[] = {"min-min", "min-load", "max-min", "sufferage"};
    struct problem problem;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        draw_problem(&problem, seed);
        if (problem.shape == EXTREME)
            continue; /* rounding makes ties there of times that differ */
        for (size_t i = 0; i < PG_COUNT(NAMES); i++) {
            uint32_t quick[MOST_TASKS] = {0}, literal[MOST_TASKS] = {0};
            run(NAMES[i], &problem.etc, quick);
            literal_schedule(NAMES[i], &problem.etc, literal);
            check(memcmp(quick, literal, sizeof quick) == 0, seed, NAMES[i],
                  "departs from its rule");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idle_peers_give_the_known_makespans),
        cmocka_unit_test(hybrid_counts_queued_work),
        cmocka_unit_test(hybrid_leaves_out_a_peer_that_is_busy_past_the_end),
        cmocka_unit_test(no_tasks_take_no_time),
        cmocka_unit_test(an_unknown_name_finds_nothing),
        cmocka_unit_test(schedules_are_valid_and_within_their_bounds),
        cmocka_unit_test(shortcuts_change_no_placement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
