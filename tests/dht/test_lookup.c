#include "contacts.h"

#include "dht/lookup.h"

static void add(struct pg_lookup *lookup, unsigned n, unsigned round)
{
    const struct pg_dht_contact contact = peer(n);
    pg_lookup_add(lookup, &contact, round);
}

static unsigned answer(struct pg_lookup *lookup, unsigned n)
{
    const struct pg_dht_contact contact = peer(n);
    return pg_lookup_answered(lookup, &contact.id);
}

/* The number of the peer to ask, or 0. */
static unsigned next(struct pg_lookup *lookup, pg_time now)
{
    struct pg_dht_contact ask;
    return pg_lookup_next(lookup, now, &ask) ? ask.id.bytes[1] * 256U + ask.id.bytes[2] : 0;
}

TEST(three_are_asked_at_a_time_and_the_closest_first)
{
    struct pg_lookup lookup = {.width = 4};
    for (unsigned n = 19; n >= 10; n--)
        add(&lookup, n, 1);
    for (unsigned n = 10; n <= 12; n++)
        assert_int_equal(next(&lookup, 0), n);
    assert_int_equal(next(&lookup, 0), 0);

    /* 11 names a closer one, which pushes 13 out of the four that must answer. */
    add(&lookup, 5, answer(&lookup, 11));
    assert_int_equal(next(&lookup, 1), 5);
    assert_int_equal(answer(&lookup, 13), 0);
    assert_int_equal(answer(&lookup, 5), 3);
    answer(&lookup, 10);
    assert_int_equal(next(&lookup, 2), 0);
    assert_false(pg_lookup_is_done(&lookup));

    answer(&lookup, 12);
    assert_true(pg_lookup_is_done(&lookup));
    assert_int_equal(lookup.rounds, 2);
    struct pg_dht_contact closest[PG_DHT_K];
    assert_int_equal(pg_lookup_result(&lookup, closest), 4);
    assert_is_peer(closest[0], 5);
}

TEST(a_silent_contact_is_passed_over_after_one_second_and_given_up_after_five)
{
    struct pg_lookup lookup = {.width = 1};
    add(&lookup, 1, 1);
    add(&lookup, 2, 1);
    assert_int_equal(next(&lookup, 0), 1);
    assert_int_equal(pg_lookup_deadline(&lookup, 0), PG_SECOND);
    assert_int_equal(next(&lookup, PG_SECOND - 1), 0);
    assert_int_equal(next(&lookup, PG_SECOND), 2);

    answer(&lookup, 2);
    assert_false(pg_lookup_is_done(&lookup));
    assert_int_equal(pg_lookup_deadline(&lookup, PG_SECOND), 5 * PG_SECOND);
    assert_int_equal(next(&lookup, 5 * PG_SECOND), 0);
    assert_true(pg_lookup_is_done(&lookup));
}

TEST(a_question_that_is_lost_with_a_link_is_asked_again_but_not_for_ever)
{
    const struct pg_dht_contact busy = peer(1);
    struct pg_lookup lookup = {.width = 1};
    add(&lookup, 1, 1);
    add(&lookup, 2, 1);
    for (int asks = 0; asks < PG_QUERY_ASKS_MAX; asks++) {
        assert_int_equal(next(&lookup, 0), 1);
        pg_lookup_interrupted(&lookup, &busy.id);
    }
    assert_int_equal(next(&lookup, 0), 2);

    const struct pg_dht_contact other = peer(2);
    answer(&lookup, 2);
    pg_lookup_interrupted(&lookup, &other.id);
    assert_true(pg_lookup_is_done(&lookup));
}

TEST(liars_who_name_ever_closer_ids_cannot_lead_it_on)
{
    struct pg_lookup lookup = {.width = PG_DHT_K};
    add(&lookup, 60000, 1);
    unsigned asked = 0;
    for (unsigned n; (n = next(&lookup, 0)); asked++)
        add(&lookup, n - 1, answer(&lookup, n));
    assert_int_equal(asked, PG_LOOKUP_QUERIES_MAX);
    assert_true(pg_lookup_is_done(&lookup));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_are_asked_at_a_time_and_the_closest_first),
        cmocka_unit_test(a_silent_contact_is_passed_over_after_one_second_and_given_up_after_five),
        cmocka_unit_test(a_question_that_is_lost_with_a_link_is_asked_again_but_not_for_ever),
        cmocka_unit_test(liars_who_name_ever_closer_ids_cannot_lead_it_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
