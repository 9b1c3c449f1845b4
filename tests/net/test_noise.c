#include "support/test.h"

#include <jansson.h>
#include <sodium.h>

#include "net/noise.h"

struct value {
    uint8_t data[256];
    size_t size;
};

struct side {
    struct pg_noise noise;
    struct pg_cipher sending, receiving;
};

static struct value from_hex(const json_t *string)
{
    struct value value = {0};
    assert_true(json_is_string(string));
    assert_int_equal(sodium_hex2bin(value.data, sizeof value.data, json_string_value(string),
                                    json_string_length(string), NULL, &value.size, NULL),
                     0);
    return value;
}

static const json_t *field(const json_t *vector, bool initiator, const char *name)
{
    char *key = pg_format("%s_%s", initiator ? "init" : "resp", name);
    const json_t *found = json_object_get(vector, key);
    free(key);
    return found;
}

static void start(struct side *side, const json_t *vector, bool initiator)
{
    const json_t *first_psk = json_array_get(field(vector, initiator, "psks"), 0);
    const struct value prologue = from_hex(field(vector, initiator, "prologue")),
                       secret = from_hex(field(vector, initiator, "static")),
                       ephemeral = from_hex(field(vector, initiator, "ephemeral")),
                       psk = first_psk ? from_hex(first_psk) : (struct value){0};
    const struct pg_noise_keys keys = pg_noise_keys_from(secret.data);
    const struct pg_noise_setup setup = {initiator,
                                         {prologue.data, prologue.size},
                                         &keys,
                                         ephemeral.data,
                                         first_psk ? psk.data : NULL};
    pg_noise_start(&side->noise, &setup);
}

static void assert_holds(const struct pg_buf *buf, const struct value *expected)
{
    assert_int_equal(buf->size, expected->size);
    assert_memory_equal(buf->data, expected->data, expected->size);
}

/* No shortened or altered form of a message that carries a tag may be accepted. */
static void assert_tamper_proof(const struct pg_noise *reader, struct value message)
{
    struct pg_buf payload = {0};
    for (size_t i = 0; i < message.size; i++) {
        struct pg_noise cut = *reader, altered = *reader;
        assert_false(pg_noise_read(&cut, (struct pg_bytes){message.data, i}, &payload));
        message.data[i] ^= 1;
        assert_false(
            pg_noise_read(&altered, (struct pg_bytes){message.data, message.size}, &payload));
        message.data[i] ^= 1;
    }
    pg_buf_free(&payload);
}

static void exchange(struct side *from, struct side *to, const json_t *message, size_t index)
{
    const struct value payload = from_hex(json_object_get(message, "payload"));
    const struct value ciphertext = from_hex(json_object_get(message, "ciphertext"));
    const struct pg_bytes plain = {payload.data, payload.size};
    struct pg_buf sent = {0}, received = {0};
    if (index < 3) {
        if (index > 0 || to->noise.has_psk)
            assert_tamper_proof(&to->noise, ciphertext);
        assert_true(pg_noise_write(&from->noise, plain, &sent));
        assert_true(pg_noise_read(&to->noise, pg_buf_bytes(&sent), &received));
    } else {
        pg_cipher_seal(&from->sending, plain, &sent);
        uint8_t *room = pg_buf_reserve(&received, sent.size);
        assert_true(pg_cipher_open(&to->receiving, pg_buf_bytes(&sent), room));
        received.size = sent.size - PG_NOISE_TAG_SIZE;
    }
    assert_holds(&sent, &ciphertext);
    assert_holds(&received, &payload);
    pg_buf_free(&sent);
    pg_buf_free(&received);
}

static void check_vector(const json_t *vector)
{
    struct side sides[2];
    start(&sides[0], vector, true);
    start(&sides[1], vector, false);
    const json_t *messages = json_object_get(vector, "messages");
    assert_true(json_array_size(messages) >= 5);
    for (size_t i = 0; i < json_array_size(messages); i++) {
        for (size_t side = 0; i == 3 && side < 2; side++)
            pg_noise_split(&sides[side].noise, &sides[side].sending, &sides[side].receiving);
        exchange(&sides[i % 2], &sides[1 - i % 2], json_array_get(messages, i), i);
    }
    const json_t *hash = json_object_get(vector, "handshake_hash");
    for (size_t side = 0; hash && side < 2; side++)
        assert_memory_equal(sides[side].noise.hash, from_hex(hash).data, PG_NOISE_HASH_SIZE);
}

TEST(the_published_vectors_hold)
{
    char *path = pg_test_shared("data/noise/vectors.json");
    json_t *file = json_load_file(path, 0, NULL);
    const json_t *vectors = json_object_get(file, "vectors");
    assert_int_equal(json_array_size(vectors), 3);
    for (size_t i = 0; i < json_array_size(vectors); i++)
        check_vector(json_array_get(vectors, i));
    json_decref(file);
    free(path);
}

TEST(a_key_of_low_order_is_refused)
{
    const uint8_t secret[PG_NOISE_KEY_SIZE] = {1}, zero[PG_NOISE_KEY_SIZE] = {0};
    const struct pg_noise_keys keys = pg_noise_keys_from(secret);
    struct pg_noise noise;
    struct pg_buf buf = {0};
    pg_noise_start(&noise, &(struct pg_noise_setup){.static_keys = &keys, .ephemeral = secret});
    assert_true(pg_noise_read(&noise, (struct pg_bytes){zero, sizeof zero}, &buf));
    assert_false(pg_noise_write(&noise, (struct pg_bytes){zero, 0}, &buf));
    pg_buf_free(&buf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_published_vectors_hold),
        cmocka_unit_test(a_key_of_low_order_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
