#include "base/index.h"
#include "base/rng.h"
#include "support/test.h"

enum { ITEMS = 500 };

static bool is_under(const struct pg_index *index, uint64_t key, const void *item)
{
    void *found = NULL;
    while ((found = pg_index_find(index, key, found)) && found != item)
        continue;
    return found != NULL;
}

/* Few keys, so that many items share one and the runs of slots are long. */
TEST(it_holds_what_was_added_and_not_removed_as_it_grows_and_shrinks)
{
    struct pg_rng rng = pg_rng_seeded(1);
    struct pg_index index = {0};
    bool held[ITEMS] = {0};
    for (int step = 0; step < 20000; step++) {
        const size_t i = pg_rng_below(&rng, ITEMS);
        const bool filling = step / 4000 % 2 == 0;
        assert_int_equal(is_under(&index, i / 3, &held[i]), held[i]);
        if (!held[i] && filling)
            pg_index_add(&index, i / 3, &held[i]);
        else if (held[i] && !filling)
            pg_index_remove(&index, i / 3, &held[i]);
        held[i] = filling;
    }
    size_t count = 0;
    for (size_t i = 0; i < ITEMS; i++)
        count += held[i];
    assert_int_equal(index.count, count);
    assert_null(pg_index_find(&index, ITEMS, NULL));
    pg_index_free(&index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_holds_what_was_added_and_not_removed_as_it_grows_and_shrinks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
