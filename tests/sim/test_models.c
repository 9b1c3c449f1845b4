/* The models, against the real things that they stand for. */
#include <sodium.h>

#include "net/frame_writer.h"
#include "net/handshake.h"
#include "sim/crypto.h"
#include "sim/draw.h"
#include "sim/link.h"
#include "support/test.h"

TEST(a_record_fails_if_any_byte_is_changed_or_another_signs_it)
{
    struct pg_rng rng = pg_rng_seeded(1);
    const struct pg_identity author = pg_model_identity(&rng);
    const struct pg_record record = {
        .kind = PG_RECORD_HOLDER, .sequence = 3, .body = {(const uint8_t *)"body", 4}};
    struct pg_record opened;
    struct pg_buf bytes = {0};
    pg_record_sign(&record, &author, &pg_model_crypto, &bytes);
    assert_true(pg_record_open(pg_buf_bytes(&bytes), &pg_model_crypto, &opened));
    assert_true(pg_id_equal(&opened.author, &author.id));

    for (size_t i = 0; i < bytes.size; i++) {
        bytes.data[i] ^= 4;
        assert_false(pg_record_open(pg_buf_bytes(&bytes), &pg_model_crypto, &opened));
        bytes.data[i] ^= 4;
    }

    struct pg_identity forger = pg_model_identity(&rng);
    forger.id = author.id;
    forger.public_key = author.public_key;
    bytes.size = 0;
    pg_record_sign(&record, &forger, &pg_model_crypto, &bytes);
    assert_false(pg_record_open(pg_buf_bytes(&bytes), &pg_model_crypto, &opened));
    pg_buf_free(&bytes);
}

TEST(a_proof_is_worthless_for_another_purpose)
{
    struct pg_rng rng = pg_rng_seeded(1);
    const struct pg_identity signer = pg_model_identity(&rng);
    const struct pg_bytes message = {(const uint8_t *)"hello", 5};
    const struct pg_proof proof = pg_model_crypto.sign(&signer, "one", message);
    assert_true(pg_model_crypto.verify(&signer.public_key, "one", message, &proof));
    assert_false(pg_model_crypto.verify(&signer.public_key, "two", message, &proof));
}

TEST(the_handshake_has_the_real_sizes)
{
    const struct pg_swarm swarm = {0};
    struct pg_credentials credentials[2];
    struct pg_handshake ends[2];
    struct pg_buf sent[2] = {0};
    for (uint8_t i = 0; i < 2; i++) {
        const uint8_t seed[PG_SEED_SIZE] = {i};
        const struct pg_identity identity = pg_identity_from_seed(seed);
        credentials[i] = pg_credentials_make(&identity, &swarm);
        pg_handshake_start(&ends[i], &credentials[i], i == 0, seed, &sent[i]);
    }
    for (unsigned step = 1; step <= PG_SIM_HANDSHAKE_STEPS; step++) {
        const unsigned to = step % 2;
        struct pg_bytes input = pg_buf_bytes(&sent[!to]);
        struct pg_error error;
        assert_int_equal(input.size, pg_sim_handshake_size(step));
        assert_ok(pg_handshake_receive(&ends[to], &input, &sent[to], &error), &error);
        pg_buf_free(&sent[!to]);
    }
    for (int i = 0; i < 2; i++) {
        assert_true(ends[i].done);
        pg_handshake_end(&ends[i]);
    }
}

static uint64_t really_framed(struct pg_bytes message, const struct pg_outgoing *payload)
{
    struct pg_frame_writer writer = {0};
    struct pg_buf out = {0};
    struct pg_error error;
    uint64_t size = 0;
    assert_ok(pg_frame_writer_add(&writer, message, payload, &error), &error);
    do {
        out.size = 0;
        assert_ok(pg_frame_writer_fill(&writer, &out, &error), &error);
        size += out.size;
    } while (out.size);
    pg_frame_writer_free(&writer);
    pg_buf_free(&out);
    return size;
}

TEST(frames_have_the_real_sizes)
{
    static const size_t SIZES[] = {1, 100, 61440, 61441, 200000};
    uint8_t *zeros = pg_alloc(200000, 1);
    for (size_t i = 0; i < PG_COUNT(SIZES); i++) {
        const struct pg_bytes message = {zeros, SIZES[i]};
        assert_int_equal(pg_sim_framed_size(SIZES[i], 0), really_framed(message, NULL));
        for (size_t j = 0; j < PG_COUNT(SIZES); j++) {
            const struct pg_outgoing payload = {.size = SIZES[j], .bytes = zeros};
            assert_int_equal(pg_sim_framed_size(SIZES[i], SIZES[j]),
                             really_framed(message, &payload));
        }
    }
    free(zeros);
}

TEST(waits_have_the_rate_that_was_asked_for)
{
    struct pg_rng rng = pg_rng_seeded(1);
    pg_time total = 0;
    for (int i = 0; i < 10000; i++)
        total += pg_draw_wait(&rng, 3600);
    assert_in_range(total, 9700 * PG_SECOND, 10300 * PG_SECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_fails_if_any_byte_is_changed_or_another_signs_it),
        cmocka_unit_test(a_proof_is_worthless_for_another_purpose),
        cmocka_unit_test(the_handshake_has_the_real_sizes),
        cmocka_unit_test(frames_have_the_real_sizes),
        cmocka_unit_test(waits_have_the_rate_that_was_asked_for),
    };
    return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
