#include "support/test.h"

#include <math.h>
#include <stdio.h>

#include "base/rng.h"
#include "table/charconv.h"
#include "table/decimal.h"
#include "table/number_batch.h"

enum { TRIALS = 200000 };

static void assert_becomes(const char *text, enum pg_type type, const char *expected)
{
    uint64_t value;
    char shown[PG_NUMBER_TEXT_MAX + 1];
    assert_int_equal(pg_number_parse(text, strlen(text), type, &value), PG_NUMBER_OK);
    shown[pg_number_format(type, &value, shown)] = '\0';
    assert_string_equal(shown, expected);
}

static enum pg_number_verdict verdict(const char *text, enum pg_type type)
{
    uint64_t value;
    return pg_number_parse(text, strlen(text), type, &value);
}

TEST(integers_are_exact_to_the_ends_of_their_range)
{
    assert_becomes("18014398509481985", PG_LONG, "18014398509481985");
    assert_becomes("1.8014398509481985e16", PG_LONG, "18014398509481985");
    assert_becomes("-9223372036854775808", PG_LONG, "-9223372036854775808");
    assert_becomes("18446744073709551615.000", PG_ULONG, "18446744073709551615");
    assert_becomes("-128", PG_CHAR, "-128");
    assert_becomes("+2550e-1", PG_UCHAR, "255");
    assert_becomes("-0e99999999999999999999", PG_UINT, "0");
    assert_int_equal(verdict("9223372036854775808", PG_LONG), PG_NUMBER_RANGE);
    assert_int_equal(verdict("18446744073709551616", PG_ULONG), PG_NUMBER_RANGE);
    assert_int_equal(verdict("-32769", PG_SHORT), PG_NUMBER_RANGE);
    assert_int_equal(verdict("-1", PG_UINT), PG_NUMBER_RANGE);
    assert_int_equal(verdict("3.0000000000000000000001", PG_INT), PG_NUMBER_FRACTION);
    assert_int_equal(verdict("NaN", PG_INT), PG_NUMBER_MALFORMED);
}

TEST(floats_are_short_and_plain)
{
    assert_becomes("1e5", PG_FLOAT, "100000");
    assert_becomes("0.1", PG_FLOAT, "0.1");
    assert_becomes("1e-4", PG_FLOAT, "0.0001");
    assert_becomes("1e-5", PG_DOUBLE, "1e-05");
    assert_becomes("1e30", PG_FLOAT, "1e+30");
    assert_becomes("1e-45", PG_FLOAT, "1e-45");
    assert_becomes("-1e-60", PG_FLOAT, "-0");
    assert_becomes("-Infinity", PG_DOUBLE, "-Inf");
    assert_becomes("nan", PG_FLOAT, "NaN");
    assert_int_equal(verdict("1e39", PG_FLOAT), PG_NUMBER_RANGE);
    static const char *const malformed[] = {"",     "-",   ".",   "1e",   "1 ",
                                            "0x10", "1,5", "--1", "1.2.3"};
    for (size_t i = 0; i < PG_COUNT(malformed); i++)
        assert_int_equal(verdict(malformed[i], PG_DOUBLE), PG_NUMBER_MALFORMED);
}

/* Many of the texts are as near as their digits allow to halfway between two floats. */
TEST(the_fast_path_agrees_with_from_chars)
{
    struct pg_rng rng = pg_rng_seeded(1);
    size_t accepted = 0;
    for (int i = 0; i < TRIALS; i++) {
        const double odd = (double)(pg_rng_below(&rng, 1 << 24) | 1 << 24 | 1);
        const double value = ldexp(i % 3 ? odd : -odd, (int)pg_rng_below(&rng, 60) - 45);
        char text[64] = {0};
        const int size = snprintf(text, sizeof text, i % 2 ? "%.*f" : "%.*e",
                                  (int)pg_rng_below(&rng, 19), value);
        struct pg_decimal decimal;
        if (!pg_decimal_scan((struct pg_span){text, text + size}, '.', &decimal))
            continue;
        float narrow[2];
        double wide[2];
        assert_true(pg_float_from_chars(text, text + size, &narrow[0]));
        assert_true(pg_double_from_chars(text, text + size, &wide[0]));
        if (pg_decimal_to_double(decimal, &wide[1]))
            assert_memory_equal(&wide[0], &wide[1], sizeof wide[0]);
        if (pg_decimal_to_float(decimal, &narrow[1])) {
            assert_memory_equal(&narrow[0], &narrow[1], sizeof narrow[0]);
            accepted++;
        }
    }
    assert_true(accepted > TRIALS / 4);
}

TEST(floats_are_written_as_to_chars_writes_them)
{
    struct pg_rng rng = pg_rng_seeded(2);
    for (int i = 0; i < TRIALS; i++) {
        const uint64_t mantissa = (pg_rng_below(&rng, 1 << 23) | 1 << 23) >> i % 24 << i % 24;
        const float value = ldexpf((float)mantissa, (int)pg_rng_below(&rng, 60) - 36);
        char ours[PG_NUMBER_TEXT_MAX + 1], theirs[64];
        ours[pg_number_format(PG_FLOAT, &value, ours)] = '\0';
        *pg_float_to_chars(theirs, theirs + sizeof theirs - 1, value, false) = '\0';
        assert_string_equal(ours, theirs);
    }
}

/* Any bits, with ever more of the last ones zero: that brings in whole numbers and powers of two.
 */
TEST(a_batch_of_floats_is_written_as_each_is_alone)
{
    enum { COUNT = 99 };
    struct pg_rng rng = pg_rng_seeded(3);
    for (size_t trial = 0; trial < TRIALS / COUNT * 4; trial++) {
        uint32_t bits[2 * COUNT];
        struct pg_number_text texts[COUNT], alone;
        for (size_t i = 0; i < PG_COUNT(bits); i++)
            bits[i] = (uint32_t)pg_rng_next(&rng) >> trial % 31 << trial % 31;
        const size_t step = 1 + trial % 2;
        pg_number_batch(PG_FLOAT, bits, step * sizeof *bits, COUNT, texts, 1);
        for (size_t i = 0; i < COUNT; i++) {
            assert_int_equal(texts[i].size,
                             pg_number_format(PG_FLOAT, &bits[i * step], alone.text));
            assert_memory_equal(texts[i].text, alone.text, texts[i].size);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_exact_to_the_ends_of_their_range),
        cmocka_unit_test(floats_are_short_and_plain),
        cmocka_unit_test(the_fast_path_agrees_with_from_chars),
        cmocka_unit_test(floats_are_written_as_to_chars_writes_them),
        cmocka_unit_test(a_batch_of_floats_is_written_as_each_is_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
