#include "support/test.h"

#include "dht/distance.h"
#include "dht/shelf.h"

static const struct pg_crypto CRYPTO = {pg_identity_sign, pg_identity_verify};

static struct pg_identity identity(uint8_t n)
{
    return pg_identity_from_seed((const uint8_t[PG_SEED_SIZE]){n});
}

TEST(a_record_opens_only_as_it_was_signed)
{
    const struct pg_identity ada = identity(1);
    struct pg_record record = {
        .kind = PG_RECORD_DEPUTY, .key = {{7}}, .sequence = 258, .body = {(uint8_t[]){9}, 1}};
    struct pg_buf encoded = {0};
    pg_record_sign(&record, &ada, &CRYPTO, &encoded);

    struct pg_record opened;
    assert_true(pg_record_open(pg_buf_bytes(&encoded), &CRYPTO, &opened));
    assert_true(pg_id_equal(&opened.author, &ada.id) && pg_id_equal(&opened.key, &record.key));
    assert_int_equal(opened.sequence, 258);
    assert_int_equal(opened.body.size, 1);
    assert_int_equal(opened.body.data[0], 9);

    for (size_t i = 0; i < encoded.size; i++) {
        encoded.data[i] ^= 1;
        assert_false(pg_record_open(pg_buf_bytes(&encoded), &CRYPTO, &opened));
        encoded.data[i] ^= 1;
        assert_false(pg_record_open((struct pg_bytes){encoded.data, i}, &CRYPTO, &opened));
    }
    pg_buf_free(&encoded);
}

TEST(nobody_can_sign_another_peers_record)
{
    const struct pg_identity ada = identity(1), eve = identity(2);
    struct pg_record record = {.kind = PG_RECORD_PEER, .key = ada.id};
    struct pg_buf encoded = {0};
    pg_record_sign(&record, &eve, &CRYPTO, &encoded);
    assert_false(pg_record_open(pg_buf_bytes(&encoded), &CRYPTO, &record));
    pg_buf_free(&encoded);
}

/* A lower key is closer to the shelf's own id, which is all zeros. */
static bool put(struct pg_shelf *shelf, unsigned key, unsigned author, uint64_t sequence,
                pg_time now)
{
    const struct pg_record record = {.kind = PG_RECORD_HOLDER,
                                     .key = {{(uint8_t)(key >> 8), (uint8_t)key}},
                                     .author = {{(uint8_t)(author >> 8), (uint8_t)author}},
                                     .sequence = sequence};
    return pg_shelf_put(shelf, &record, (struct pg_bytes){(const uint8_t *)"x", 1}, now);
}

TEST(the_highest_sequence_number_stands)
{
    struct pg_shelf shelf = {0};
    assert_true(put(&shelf, 1, 1, 5, 0));
    assert_false(put(&shelf, 1, 1, 4, 0));
    assert_true(put(&shelf, 1, 1, 6, 0));
    assert_int_equal(shelf.records.count, 1);
    assert_int_equal(shelf.records.items[0].sequence, 6);
    pg_shelf_free(&shelf);
}

TEST(a_record_expires_unless_it_is_stored_again)
{
    struct pg_shelf shelf = {0};
    put(&shelf, 1, 1, 1, 0);
    put(&shelf, 2, 1, 1, 0);
    put(&shelf, 1, 1, 1, PG_SECOND);
    pg_shelf_expire(&shelf, PG_RECORD_LIFE - 1);
    assert_int_equal(shelf.records.count, 2);
    pg_shelf_expire(&shelf, PG_RECORD_LIFE);
    assert_int_equal(shelf.records.count, 1);
    assert_int_equal(shelf.records.items[0].key.bytes[1], 1);
    pg_shelf_free(&shelf);
}

TEST(one_author_and_one_key_each_get_their_share_and_no_more)
{
    struct pg_shelf shelf = {0};
    for (unsigned n = 0; n < 1000; n++) {
        assert_int_equal(put(&shelf, 1 + n, 0, 1, 0), n < PG_SHELF_PER_AUTHOR);
        assert_int_equal(put(&shelf, 0, 1 + n, 1, 0), n < PG_SHELF_PER_KEY);
    }
    assert_true(put(&shelf, 1, 0, 2, 0));
    pg_shelf_free(&shelf);
}

TEST(a_full_shelf_keeps_the_keys_that_are_closest)
{
    struct pg_shelf shelf = {0};
    for (unsigned n = 0; n < 3000; n++)
        assert_int_equal(put(&shelf, 100 + n, n, 1, 0), n < PG_SHELF_MAX);
    assert_true(put(&shelf, 1, 1, 1, 0));
    assert_int_equal(shelf.records.count, PG_SHELF_MAX);
    pg_shelf_free(&shelf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_opens_only_as_it_was_signed),
        cmocka_unit_test(nobody_can_sign_another_peers_record),
        cmocka_unit_test(the_highest_sequence_number_stands),
        cmocka_unit_test(a_record_expires_unless_it_is_stored_again),
        cmocka_unit_test(one_author_and_one_key_each_get_their_share_and_no_more),
        cmocka_unit_test(a_full_shelf_keeps_the_keys_that_are_closest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
