#include "base/rng.h"
#include "ft/charter.h"
#include "ft/ledger.h"
#include "ft/warrant.h"
#include "support/test.h"

static const struct pg_crypto CRYPTO = {pg_identity_sign, pg_identity_verify};
static const struct pg_id CHARTER = {{7}};

static struct pg_identity member(uint8_t number)
{
    return pg_identity_from_seed((uint8_t[PG_SEED_SIZE]){number});
}

static bool appoint(struct pg_buf *chain, uint8_t signer, uint8_t deputy, bool may_appoint)
{
    const struct pg_identity by = member(signer);
    return pg_warrant_add(chain, &(struct pg_warrant){CHARTER, member(deputy).id, may_appoint}, &by,
                          &CRYPTO);
}

static bool is_valid(const struct pg_buf *chain, const struct pg_id *charter, uint8_t owner)
{
    const struct pg_identity identity = member(owner);
    struct pg_warrant last;
    struct pg_id signer;
    return pg_warrants_open(pg_buf_bytes(chain), charter, &identity.id, &CRYPTO, &last, &signer);
}

TEST(a_chain_of_warrants_must_lead_back_to_the_owner_unchanged)
{
    struct pg_buf chain = {0};
    assert_false(is_valid(&chain, &CHARTER, 1));
    appoint(&chain, 1, 2, true);
    appoint(&chain, 2, 3, false);
    assert_true(is_valid(&chain, &CHARTER, 1));
    assert_false(is_valid(&chain, &CHARTER, 2));
    assert_false(is_valid(&chain, &(struct pg_id){{8}}, 1));
    for (size_t i = 0; i < chain.size; i++) {
        chain.data[i] ^= 1;
        assert_false(is_valid(&chain, &CHARTER, 1));
        chain.data[i] ^= 1;
    }

    /* Neither one that may not appoint, nor a bystander, can add to it. */
    appoint(&chain, 3, 4, true);
    assert_false(is_valid(&chain, &CHARTER, 1));
    chain.size /= 3;
    appoint(&chain, 9, 4, true);
    assert_false(is_valid(&chain, &CHARTER, 1));

    chain.size = 0;
    for (int i = 1; i <= PG_WARRANTS_MAX; i++)
        assert_true(appoint(&chain, (uint8_t)i, (uint8_t)(i + 1), true));
    assert_false(appoint(&chain, PG_WARRANTS_MAX + 1, 99, true));
    assert_true(is_valid(&chain, &CHARTER, 1));
    pg_buf_free(&chain);
}

TEST(the_owner_outranks_any_epoch_and_a_lower_id_breaks_a_tie)
{
    const struct pg_lead order[] = {
        {{{9}}, 0, true}, {{{8}}, 5, false}, {{{1}}, 4, false}, {{{2}}, 4, false}};
    for (size_t i = 0; i < PG_COUNT(order); i++)
        for (size_t j = 0; j < PG_COUNT(order); j++)
            assert_int_equal(pg_lead_outranks(&order[i], &order[j]), i < j);
}

static void assert_same(const struct pg_ranges *a, const struct pg_ranges *b)
{
    assert_int_equal(a->count, b->count);
    assert_memory_equal(a->items, b->items, a->count * sizeof *a->items);
}

TEST(a_log_amounts_to_the_same_in_any_order)
{
    enum { LINES = 40 };
    struct pg_rng rng = pg_rng_seeded(1);
    struct pg_line lines[LINES];
    struct pg_ledger forward = {0}, scattered = {0};
    for (size_t i = 0; i < LINES; i++) {
        const uint64_t first = pg_rng_below(&rng, 1000);
        lines[i] = (struct pg_line){.rows = {first, first + 1 + pg_rng_below(&rng, 40)},
                                    .kind = i % 2 ? PG_ENTRY_RESULT : PG_ENTRY_INPUT};
        pg_ledger_add(&forward, lines[i]);
    }
    for (size_t i = 0; i < 2 * LINES; i++)
        pg_ledger_add(&scattered, lines[i * 7 % LINES]);
    assert_true(forward.results.count > 5);
    assert_same(&forward.results, &scattered.results);
    assert_same(&forward.covered, &scattered.covered);
    pg_ledger_free(&forward);
    pg_ledger_free(&scattered);
}

TEST(a_damaged_line_counts_for_nothing)
{
    struct pg_ledger ledger = {0};
    size_t line = 0;
    pg_ledger_add(&ledger, (struct pg_line){.rows = {0, 10}, .kind = PG_ENTRY_INPUT});
    pg_ledger_add(&ledger, (struct pg_line){.rows = {5, 20}, .kind = PG_ENTRY_INPUT});
    pg_ledger_add(&ledger, (struct pg_line){.rows = {0, 8}, .kind = PG_ENTRY_RESULT});
    assert_true(pg_ledger_find_input(&ledger, 6, &line) && line == 1);
    assert_false(pg_ledger_lacks(&ledger, PG_ENTRY_RESULT, (struct pg_range){2, 8}));

    pg_ledger_strike(&ledger, 1, 3);
    assert_true(pg_ledger_find_input(&ledger, 6, &line) && line == 0);
    assert_false(pg_ledger_find_input(&ledger, 10, &line));
    assert_true(pg_ledger_lacks(&ledger, PG_ENTRY_RESULT, (struct pg_range){2, 8}));
    assert_int_equal(ledger.covered.size, 10);
    pg_ledger_free(&ledger);
}

/* 100 rows of a float, with a halo of 1, tied into chunks that start at these rows. */
static struct pg_charter *send_charter(uint64_t *starts, size_t chunks)
{
    const struct pg_element element = {PG_FLOAT, 1};
    struct pg_charter *charter = pg_alloc(1, sizeof *charter);
    struct pg_launch *launch = &charter->plan.launch;
    charter->program_size = 1;
    strcpy(charter->signature.entry, "k");
    charter->plan.grid = (struct pg_grid){100, chunks, 30, starts, false};
    launch->rows = 100;
    launch->ties_rows = true;
    launch->args[launch->count++] =
        (struct pg_arg){.role = PG_ROLE_IN, .element = element, .count = 1, .halo = 1};
    launch->args[launch->count++] =
        (struct pg_arg){.role = PG_ROLE_OUT, .element = element, .count = 1};

    struct pg_buf bytes = {0};
    struct pg_error error;
    pg_charter_encode(charter, &bytes);
    free(charter);
    charter = pg_charter_decode(pg_buf_bytes(&bytes), &error);
    pg_buf_free(&bytes);
    return charter;
}

static bool admits(const struct pg_charter *charter, enum pg_entry_kind kind, uint64_t first,
                   uint64_t end, uint64_t size)
{
    return pg_charter_admits(charter, &(struct pg_entry){.kind = kind, .rows = {first, end}}, size);
}

TEST(a_charter_admits_only_entries_that_the_job_could_have)
{
    assert_null(send_charter((uint64_t[]){0, 31, 31}, 3));
    assert_null(send_charter((uint64_t[]){0, 31, 170}, 3));
    struct pg_charter *charter = send_charter((uint64_t[]){0, 31, 70}, 3);
    assert_non_null(charter);
    assert_true(admits(charter, PG_ENTRY_RESULT, 31, 70, 39 * 4));
    assert_true(admits(charter, PG_ENTRY_INPUT, 31, 100, 70 * 4));
    assert_false(admits(charter, PG_ENTRY_RESULT, 31, 70, 39 * 4 - 1));
    assert_false(admits(charter, PG_ENTRY_RESULT, 30, 70, 40 * 4));
    assert_false(admits(charter, PG_ENTRY_RESULT, 70, 31, 0));
    assert_false(admits(charter, PG_ENTRY_RESULT, 70, 101, 31 * 4));
    assert_int_equal(pg_charter_parcel(charter, (struct pg_range){31, 100}, 1).end, 70);
    pg_charter_free(charter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_of_warrants_must_lead_back_to_the_owner_unchanged),
        cmocka_unit_test(the_owner_outranks_any_epoch_and_a_lower_id_breaks_a_tie),
        cmocka_unit_test(a_log_amounts_to_the_same_in_any_order),
        cmocka_unit_test(a_damaged_line_counts_for_nothing),
        cmocka_unit_test(a_charter_admits_only_entries_that_the_job_could_have),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
