/* The heuristics on the twelve matrices of Braun and others. */
#include "support/test.h"

#include <math.h>
#include <stdio.h>

#include "sched/heuristic.h"

enum { TASKS = 512, PEERS = 16 };

static const char *const BASELINES[] = {"met",       "mct",      "min-min", "max-min",
                                        "sufferage", "min-mean", "min-var", "min-load"};

static const struct instance {
    const char *name;
    double lp_bound, makespans[PG_COUNT(BASELINES)];
} INSTANCES[] = {
    {"u_c_hihi.0",
     7346524.2,
     {47472299.4, 11422624.5, 8460675.0, 12385671.8, 10249172.9, 8419180.9, 8297608.3, 8575553.7}},
    {"u_c_hilo.0",
     152700.4,
     {1185093.0, 185887.4, 161805.4, 204054.6, 168982.6, 161242.6, 157284.5, 162311.6}},
    {"u_c_lohi.0",
     238138.1,
     {1453098.0, 378303.6, 275837.4, 392566.7, 337121.5, 272102.7, 265184.2, 298962.6}},
    {"u_c_lolo.0", 5132.8, {39582.3, 6360.1, 5441.4, 6945.4, 5658.5, 5404.1, 5294.3, 5600.2}},
    {"u_i_hihi.0",
     2909326.6,
     {4508506.8, 4413583.0, 3513919.3, 8018378.1, 3306818.9, 3466728.9, 3276420.3, 3539582.6}},
    {"u_i_hilo.0",
     73057.9,
     {96610.5, 94855.9, 80755.7, 151923.8, 77589.1, 78943.3, 77445.1, 80753.9}},
    {"u_i_lohi.0",
     101063.4,
     {185694.6, 143816.1, 120517.7, 251528.8, 114578.9, 118980.1, 111934.1, 133851.0}},
    {"u_i_lolo.0", 2529.0, {3399.3, 3137.3, 2785.6, 5177.7, 2639.3, 2710.9, 2654.5, 2724.5}},
    {"u_s_hihi.0",
     4063563.7,
     {25162058.1, 6693923.9, 5160342.8, 9208811.5, 5121953.6, 5103511.0, 4790659.8, 5174371.4}},
    {"u_s_hilo.0",
     95419.0,
     {605363.8, 126587.6, 104375.2, 172822.7, 102499.9, 103674.9, 100722.4, 108527.6}},
    {"u_s_lohi.0",
     120452.3,
     {674689.5, 186151.3, 140284.5, 282085.7, 150297.1, 139363.3, 135859.2, 146296.0}},
    {"u_s_lolo.0", 3414.8, {21042.4, 4436.1, 3806.8, 6232.2, 3846.5, 3774.3, 3602.0, 3892.0}},
};

static void load(const struct instance *instance, double *times)
{
    char *relative = pg_format("data/braun/%s", instance->name), *path = pg_test_shared(relative);
    FILE *file = fopen(path, "re");
    assert_non_null(file);
    char line[64];
    assert_non_null(fgets(line, sizeof line, file));
    assert_contains(line, "512 16");
    for (int i = 0; i < TASKS * PEERS; i++) {
        assert_non_null(fgets(line, sizeof line, file));
        times[i] = strtod(line, NULL);
    }
    fclose(file);
    free(path);
    free(relative);
}

static double makespan(const char *name, const struct pg_etc *etc)
{
    uint32_t assignment[TASKS];
    return pg_heuristic_run(pg_heuristic_named(name), etc, assignment);
}

TEST(baselines_match_the_reference_to_its_last_digit)
{
    double times[TASKS * PEERS];
    const struct pg_etc etc = {TASKS, PEERS, times, NULL};
    for (const struct instance *each = INSTANCES; each < INSTANCES + PG_COUNT(INSTANCES); each++) {
        load(each, times);
        for (size_t i = 0; i < PG_COUNT(BASELINES); i++) {
            const double found = makespan(BASELINES[i], &etc);
            if (!(fabs(found - each->makespans[i]) <= 0.051)) /* the reference was rounded twice */
                fail_msg("%s on %s: %.2f, not %.1f", BASELINES[i], each->name, found,
                         each->makespans[i]);
        }
    }
}

/* Rounding can change the hybrid's path, so only its averages are fixed. */
TEST(hybrid_beats_min_min_and_nears_the_lp_bound)
{
    double times[TASKS * PEERS], gain = 0, excess = 0, count = 0;
    const struct pg_etc etc = {TASKS, PEERS, times, NULL};
    for (const struct instance *each = INSTANCES; each < INSTANCES + PG_COUNT(INSTANCES); each++) {
        load(each, times);
        const double hybrid = makespan("hybrid", &etc), target = pg_hybrid_target(&etc);
        assert_true(hybrid >= each->lp_bound);
        assert_true(target <= each->lp_bound + 0.05 && target >= each->lp_bound * 0.9998 - 0.05);
        gain += 1 - hybrid / makespan("min-min", &etc);
        excess += hybrid / each->lp_bound - 1;
        count++;
    }
    print_message("%.2f%% under Min-min, %.2f%% above the LP bound\n", 100 * gain / count,
                  100 * excess / count);
    assert_true(gain / count >= 0.11);
    assert_true(excess / count <= 0.012);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(baselines_match_the_reference_to_its_last_digit),
        cmocka_unit_test(hybrid_beats_min_min_and_nears_the_lp_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
