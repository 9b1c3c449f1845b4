/* The answer checker alone, and then the whole self-test on real devices. */
#include <math.h>
#include <unistd.h>

#include "exec/answers.h"
#include "exec/rig.h"
#include "exec/selftest.h"

enum { ADD = 0, MULTIPLY_ADD = 4, SQUARE_ROOT = 6 }; /* among the real answers */

static const struct pg_operands PLAIN = {.a = 100, .b = 7, .x = 2.25F, .y = 3, .u = 6.25, .v = 2};

static bool passes(const struct pg_answers *answers, bool has_double)
{
    struct pg_error error;
    return pg_answers_check(&PLAIN, answers, has_double, &error);
}

TEST(one_wrong_bit_in_any_integer_fails)
{
    for (size_t i = 0; i < PG_INTEGER_ANSWERS; i++) {
        for (unsigned bit = 0; bit < 64; bit++) {
            struct pg_answers answers = pg_answers_expected(&PLAIN);
            assert_true(passes(&answers, true));
            answers.integers[i] ^= UINT64_C(1) << bit;
            assert_false(passes(&answers, true));
        }
    }
}

TEST(every_real_is_checked_but_doubles_only_where_there_are_any)
{
    const double factors[] = {1.00001, 0.99999, -1, 0, INFINITY, NAN};
    for (size_t i = 0; i < PG_REAL_ANSWERS; i++) {
        for (size_t j = 0; j < PG_COUNT(factors); j++) {
            struct pg_answers answers = pg_answers_expected(&PLAIN);
            answers.doubles[i] *= factors[j];
            assert_false(passes(&answers, true));
            assert_true(passes(&answers, false));
            answers.floats[i] *= (float)factors[j];
            assert_false(passes(&answers, false));
        }
    }
}

TEST(a_function_may_be_out_by_its_limit_and_no_more)
{
    struct pg_answers floats = pg_answers_expected(&PLAIN), doubles = floats;
    for (int units = 0; units < 8; units++) {
        assert_int_equal(passes(&floats, true), units <= 4);
        assert_int_equal(passes(&doubles, true), units <= 4);
        floats.floats[SQUARE_ROOT] = nextafterf(floats.floats[SQUARE_ROOT], 0);
        doubles.doubles[SQUARE_ROOT] = nextafter(doubles.doubles[SQUARE_ROOT], INFINITY);
    }
}

TEST(contracting_or_flushing_denormals_does_no_harm)
{
    struct pg_rng rng = pg_rng_seeded(1);
    struct pg_error error;
    for (int i = 0; i < 20000; i++) {
        const struct pg_operands in = pg_answers_draw(&rng);
        struct pg_answers answers = pg_answers_expected(&in);
        for (size_t j = 0; j < PG_REAL_ANSWERS; j++)
            assert_true(answers.floats[j] == 0 || isnormal(answers.floats[j]));
        const volatile float square = in.x * in.x;
        answers.floats[MULTIPLY_ADD] = i % 2 ? square + in.y : fmaf(in.x, in.x, in.y);
        assert_ok(pg_answers_check(&in, &answers, true, &error), &error);
    }
}

TEST(the_error_gives_the_operation_and_both_answers)
{
    struct pg_error error;
    struct pg_answers answers = pg_answers_expected(&PLAIN);
    answers.doubles[ADD] = 8;
    assert_false(pg_answers_check(&PLAIN, &answers, true, &error));
    assert_string_equal(error.text,
                        "in double, x + y gave 8 instead of 8.25, for x = 6.25 and y = 2");
    answers.integers[2] = 15;
    assert_false(pg_answers_check(&PLAIN, &answers, true, &error));
    assert_string_equal(error.text,
                        "(uint)a / (uint)b gave 0xf instead of 0xe, for a = 0x64 and b = 0x7");
}

static void assert_device_passes(bool has_double, uint64_t seeds)
{
    const struct pg_worker_config config = rig_config();
    struct pg_error error;
    for (uint64_t seed = 0; seed < seeds; seed++)
        assert_ok(pg_selftest(&config, has_double, seed, &error) == PG_SELFTEST_PASSED, &error);
}

TEST(pocl_passes)
{
    setenv("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd", 1);
    assert_device_passes(true, 5);
}

TEST(oclgrind_passes_with_double_and_without)
{
    setenv("OCL_ICD_VENDORS", RIG_OCLGRIND, 1);
    assert_device_passes(true, 2);
    assert_device_passes(false, 1);
}

TEST(a_device_that_is_too_slow_has_not_finished)
{
    struct pg_worker_config config = rig_config();
    struct pg_error error;
    config.build_limit = 1;
    assert_int_equal(pg_selftest(&config, true, 0, &error), PG_SELFTEST_UNFINISHED);
    assert_contains(error.text, "more than the limit");
}

int main(int argc, char **argv)
{
    rig_become_worker_if_asked(argc, argv);
    if (access(RIG_OCLGRIND, R_OK) != 0)
        pg_test_skip_program("Oclgrind is not installed");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_wrong_bit_in_any_integer_fails),
        cmocka_unit_test(every_real_is_checked_but_doubles_only_where_there_are_any),
        cmocka_unit_test(a_function_may_be_out_by_its_limit_and_no_more),
        cmocka_unit_test(contracting_or_flushing_denormals_does_no_harm),
        cmocka_unit_test(the_error_gives_the_operation_and_both_answers),
        cmocka_unit_test(pocl_passes),
        cmocka_unit_test(oclgrind_passes_with_double_and_without),
        cmocka_unit_test(a_device_that_is_too_slow_has_not_finished),
    };
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
