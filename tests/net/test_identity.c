#include "support/test.h"

#include "net/identity.h"

static struct pg_bytes text(const char *string)
{
    return (struct pg_bytes){(const uint8_t *)string, strlen(string)};
}

TEST(the_id_is_the_hash_of_the_ed25519_public_key)
{
    /* The first key pair of RFC 8032, section 7.1. */
    struct pg_id seed, key;
    assert_true(
        pg_id_parse("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60", &seed));
    assert_true(
        pg_id_parse("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a", &key));

    const struct pg_identity identity = pg_identity_from_seed(seed.bytes);
    const struct pg_id id = pg_id_of(key.bytes, sizeof key.bytes);
    assert_memory_equal(identity.public_key.bytes, key.bytes, PG_PUBLIC_KEY_SIZE);
    assert_true(pg_id_equal(&identity.id, &id));
}

TEST(a_signature_holds_for_one_signer_purpose_and_message)
{
    const struct pg_identity ada = pg_identity_from_seed((uint8_t[PG_SEED_SIZE]){1});
    const struct pg_identity bob = pg_identity_from_seed((uint8_t[PG_SEED_SIZE]){2});
    const struct pg_proof signature = pg_identity_sign(&ada, "job", text("s done"));

    assert_true(pg_identity_verify(&ada.public_key, "job", text("s done"), &signature));
    assert_false(pg_identity_verify(&bob.public_key, "job", text("s done"), &signature));
    assert_false(pg_identity_verify(&ada.public_key, "result", text("s done"), &signature));
    assert_false(pg_identity_verify(&ada.public_key, "job", text("s gone"), &signature));
    assert_false(pg_identity_verify(&ada.public_key, "jobs", text(" done"), &signature));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_id_is_the_hash_of_the_ed25519_public_key),
        cmocka_unit_test(a_signature_holds_for_one_signer_purpose_and_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
