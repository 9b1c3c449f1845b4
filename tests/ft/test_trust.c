/* The formulas of docs/trust.md, seals, and convictions in a log. */
#include <math.h>

#include "ft/bounds.h"
#include "ft/credibility.h"
#include "ft/ledger.h"
#include "ft/verdict.h"
#include "support/test.h"

static double alone(size_t voters, uint64_t passes)
{
    const double odds = (double)voters * pg_log_odds(passes);
    return pg_group_credibility(&odds, 1, 0);
}

TEST(groups_of_voters_have_the_published_credibility)
{
    assert_near(pg_credibility(0), 0.65, 1e-12);
    assert_near(alone(1, 0), 0.65, 1e-12);
    assert_near(alone(1, 35), 0.99, 1e-12);
    assert_true(pg_is_credible(alone(1, 35), 0.01) && !pg_is_credible(alone(1, 34), 0.01));

    const double mixed = pg_log_odds(3) + pg_log_odds(4);
    assert_near(pg_group_credibility(&mixed, 1, 0), 0.987494, 1e-6);
    assert_near(alone(2, 4), 0.990889, 1e-6);
    assert_near(alone(7, 0), 0.987046, 1e-6);
    assert_near(alone(8, 0), 0.992983, 1e-6);
    assert_true(pg_is_credible(alone(8, 0), 0.01) && !pg_is_credible(alone(7, 0), 0.01));

    const double rivals[] = {pg_log_odds(10), 2 * pg_log_odds(0)};
    assert_near(pg_group_credibility(rivals, 2, 0), 0.861058, 1e-6);
    assert_near(pg_group_credibility(rivals, 2, 1), 0.107712, 1e-6);

    const double huge[] = {1000 * pg_log_odds(1000), 1000 * pg_log_odds(1000)};
    assert_near(pg_group_credibility(huge, 2, 0), 0.5, 1e-12);
}

TEST(samples_have_the_size_that_the_row_statement_needs)
{
    assert_int_equal(pg_sample_size(0.01, 1), 528);
    assert_int_equal(pg_sample_size(0.01, 2), 637);
    assert_int_equal(pg_sample_size(0.001, 1), 5296);
    assert_near(pg_sample_share(100, 1), 0.05160, 1e-5);
}

TEST(audit_rates_earn_the_task_statement)
{
    static const struct {
        uint64_t peers, tasks;
        double rate, bound, strict;
    } vectors[] = {{100, 10000, 0.19, 0.009643, 0.001202},
                   {20, 1000, 0.25, 0.013699, 0.002211},
                   {3, 200, 0.17, 0.009848, 0},
                   {3, 8, 0.25, 0.158203, 0}};
    for (size_t i = 0; i < PG_COUNT(vectors); i++) {
        const struct pg_audit_setting setting = {vectors[i].peers, vectors[i].tasks,
                                                 vectors[i].peers - 1};
        assert_near(pg_audit_rate(&setting, 0.01), vectors[i].rate, 1e-12);
        assert_near(pg_task_bound(&setting, vectors[i].rate), vectors[i].bound, 1e-6);
        assert_near(pg_task_bound(&setting, 1), vectors[i].strict, 1e-6);
    }
    assert_true(isnan(pg_task_bound(&(struct pg_audit_setting){100, 10000, 34}, 1)));
}

TEST(a_seal_holds_only_for_what_its_author_said)
{
    const struct pg_crypto crypto = {pg_identity_sign, pg_identity_verify};
    const struct pg_identity ada = pg_identity_from_seed((uint8_t[PG_SEED_SIZE]){1});
    const struct pg_identity bob = pg_identity_from_seed((uint8_t[PG_SEED_SIZE]){2});
    const struct pg_task task = {0, (uint64_t[]){5, 10}, 2, false};
    const struct pg_task recut = {0, (uint64_t[]){4, 10}, 2, false};
    const struct pg_statement said = {{{1}}, &task, {{0, 20}, {{2}}}, {{3}}};
    const struct pg_id id = pg_statement_id(&said);
    struct pg_seal seal;
    struct pg_seal_memo memo = {0};
    pg_seal_all(&id, 1, &ada, &crypto, &seal);
    assert_true(pg_seal_holds(&seal, &said, &ada.id, &crypto, &memo));
    assert_false(pg_seal_holds(&seal, &said, &bob.id, &crypto, &memo));

    struct pg_statement others[] = {said, said, said, said, said};
    others[0].work.bytes[9]++;
    others[1].task = &recut;
    others[2].given.rows.end++;
    others[3].given.digest.bytes[9]++;
    others[4].output.bytes[9]++;
    for (size_t i = 0; i < PG_COUNT(others); i++)
        assert_false(pg_seal_holds(&seal, &others[i], &ada.id, &crypto, &memo));
}

static unsigned verifications;

static bool verify_and_count(const struct pg_public_key *key, const char *purpose,
                             struct pg_bytes message, const struct pg_proof *proof)
{
    verifications++;
    return pg_identity_verify(key, purpose, message, proof);
}

TEST(a_batch_of_any_size_costs_one_signature_and_each_seal_stands_alone)
{
    const struct pg_crypto crypto = {pg_identity_sign, verify_and_count};
    const struct pg_identity ada = pg_identity_from_seed((uint8_t[PG_SEED_SIZE]){1});
    const struct pg_task task = {0, (uint64_t[]){10}, 1, false};
    struct pg_statement said[PG_SEAL_BATCH + 1];
    struct pg_id ids[PG_SEAL_BATCH + 1];
    for (size_t i = 0; i < PG_COUNT(said); i++) {
        said[i] = (struct pg_statement){.task = &task, .output = {{(uint8_t)i}}};
        ids[i] = pg_statement_id(&said[i]);
    }
    for (size_t count = 1; count <= PG_SEAL_BATCH; count++) {
        struct pg_seal seals[PG_SEAL_BATCH];
        struct pg_seal_memo memo = {0};
        pg_seal_all(ids, count, &ada, &crypto, seals);
        verifications = 0;
        for (size_t i = 0; i < count; i++) {
            const struct pg_seal sent = pg_seal_load(pg_seal_bytes(&seals[i]));
            assert_true(pg_seal_holds(&sent, &said[i], &ada.id, &crypto, &memo));
        }
        assert_int_equal(verifications, 1);
        for (size_t i = 0; i < count; i++)
            assert_false(pg_seal_holds(&seals[i], &said[i + 1], &ada.id, &crypto, &memo));
        seals[0].proof.bytes[0] ^= 1;
        assert_false(pg_seal_holds(&seals[0], &said[0], &ada.id, &crypto, &memo));
    }
}

TEST(a_conviction_voids_what_its_peer_wrote_and_tampering_what_it_passed_on)
{
    const struct pg_id liar = {{1}}, honest = {{2}};
    struct pg_ledger ledger = {.keeps_inputs = true};
    pg_ledger_add(&ledger, (struct pg_line){{0, 10}, PG_ENTRY_RESULT, .author = liar});
    pg_ledger_add(&ledger, (struct pg_line){{5, 20}, PG_ENTRY_RESULT, .author = honest});
    pg_ledger_add(&ledger,
                  (struct pg_line){{20, 30}, PG_ENTRY_RESULT, .author = honest, .relay = liar});
    assert_int_equal(ledger.covered.size, 0);

    struct pg_entry conviction = {.kind = PG_ENTRY_CONVICTION, .author.peer = liar};
    const struct pg_entry passed_on = {.author.peer = honest, .relay = liar};
    pg_ledger_convict(&ledger, &conviction);
    assert_int_equal(ledger.results.size, 25);
    assert_false(pg_ledger_lacks_conviction(&ledger, &conviction) ||
                 pg_ledger_refuses(&ledger, &passed_on));

    conviction.charge = PG_CHARGE_TAMPERING;
    assert_true(pg_ledger_lacks_conviction(&ledger, &conviction));
    pg_ledger_convict(&ledger, &conviction);
    assert_int_equal(ledger.results.size, 15);
    assert_true(pg_ledger_refuses(&ledger, &passed_on));
    pg_ledger_free(&ledger);
}

TEST(a_bound_is_never_rounded_down)
{
    const struct pg_verdict verdict = {.policy.kind = PG_POLICY_AUTO,
                                       .recomputed = 552,
                                       .repeated = 1,
                                       .is_final = true,
                                       .has_referee = true,
                                       .results = 12,
                                       .dishonest = 1,
                                       .has_row_bound = true,
                                       .has_task_bound = true,
                                       .row_bound = 0.01,
                                       .task_bound = 0.1102};
    struct pg_buf line = {0};
    pg_verdict_describe(&verdict, &line);
    assert_string_equal(
        pg_buf_text(&line),
        "checked by auto: 552 rows recomputed and 1 task repeated; at most 1% of rows "
        "are wrong, with 99% confidence, if the referee is right; on average at most "
        "12% of tasks are wrong, if at most 1 peer lies; nobody was caught");
    pg_buf_free(&line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_of_voters_have_the_published_credibility),
        cmocka_unit_test(samples_have_the_size_that_the_row_statement_needs),
        cmocka_unit_test(audit_rates_earn_the_task_statement),
        cmocka_unit_test(a_seal_holds_only_for_what_its_author_said),
        cmocka_unit_test(a_batch_of_any_size_costs_one_signature_and_each_seal_stands_alone),
        cmocka_unit_test(a_conviction_voids_what_its_peer_wrote_and_tampering_what_it_passed_on),
        cmocka_unit_test(a_bound_is_never_rounded_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
