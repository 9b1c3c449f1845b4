#include "support/test.h"

#include "net/packing.h"

enum { PIECE = 60 << 10, PIECES = 2000 };

static const double PACK_RATE = 400e6;

/* The share of pieces that are compressed, on a link that sends while the next piece is made. */
static double share_packed(struct pg_packing *packing, double link_rate, double kept)
{
    int packed = 0;
    for (int i = 0; i < PIECES; i++) {
        const bool packs = pg_packing_pays(packing);
        const size_t sent = packs ? (size_t)(kept * PIECE) : PIECE;
        const double busy = packs ? PIECE / PACK_RATE : 0;
        if (packs)
            pg_packing_tried(packing, PIECE, sent, busy);
        pg_packing_sent(packing, sent, PG_MAX((double)sent / link_rate - busy, 0));
        packed += packs;
    }
    return (double)packed / PIECES;
}

TEST(a_link_faster_than_compressing_gets_none)
{
    assert_near(share_packed(&(struct pg_packing){0}, 1e9, 0.1), 0, 1e-9);
}

TEST(a_slow_link_gets_it_only_for_data_that_shrinks_enough)
{
    assert_true(share_packed(&(struct pg_packing){0}, 10e6, 0.8) > 0.99);
    assert_true(share_packed(&(struct pg_packing){0}, 100e6, 0.4) > 0.8);
    assert_true(share_packed(&(struct pg_packing){0}, 100e6, 0.9) < 0.04);
    assert_true(share_packed(&(struct pg_packing){0}, 10e6, 1) < 0.04);
}

TEST(the_choice_follows_the_data_and_the_link)
{
    struct pg_packing packing = {0};
    assert_true(share_packed(&packing, 10e6, 1) < 0.04);
    assert_true(share_packed(&packing, 10e6, 0.5) > 0.95);
    for (int i = 0; i < 3; i++)
        share_packed(&packing, 2e9, 0.5);
    assert_near(share_packed(&packing, 2e9, 0.5), 0, 1e-9);
}

TEST(a_cap_counts_from_the_first_piece)
{
    assert_true(pg_packing_pays(&(struct pg_packing){.least_link_cost = 1e-6}));
    assert_false(pg_packing_pays(&(struct pg_packing){.least_link_cost = 1e-9}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_faster_than_compressing_gets_none),
        cmocka_unit_test(a_slow_link_gets_it_only_for_data_that_shrinks_enough),
        cmocka_unit_test(the_choice_follows_the_data_and_the_link),
        cmocka_unit_test(a_cap_counts_from_the_first_piece),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
