#include "support/test.h"

#include <sodium.h>

#include "net/beacon.h"

static const struct pg_swarm swarm = {.secret = {7}};
static const struct pg_beacon_news sent = {.id = {{1, 2, [31] = 3}}, .port = 7468, .lonely = true};

static bool unseal(const struct pg_swarm *by, const uint8_t *packet, size_t size,
                   struct pg_beacon_news *news)
{
    const struct pg_beacon_key key = pg_beacon_key_of(by);
    return pg_beacon_unseal(&key, (struct pg_bytes){packet, size}, news);
}

static void seal(uint8_t nonce, uint8_t packet[PG_BEACON_SIZE])
{
    const struct pg_beacon_key key = pg_beacon_key_of(&swarm);
    pg_beacon_seal(&key, &sent, (uint8_t[PG_BEACON_NONCE_SIZE]){nonce}, packet);
}

/* As docs/protocol.md lays it out, with none of beacon.c. */
static void seal_by_the_book(const uint8_t plain[56], uint8_t packet[PG_BEACON_SIZE])
{
    uint8_t key[32];
    crypto_generichash(key, 32, (const uint8_t *)"peergrid beacon", 15, swarm.secret, 32);
    memset(packet, 0, 24);
    crypto_aead_xchacha20poly1305_ietf_encrypt(packet + 24, NULL, plain, 56, NULL, 0, NULL, packet,
                                               key);
}

TEST(a_packet_is_as_documented)
{
    uint8_t plain[56] = {1, 1, 0x1d, 0x2c, 1, 2, [35] = 3};
    uint8_t packet[PG_BEACON_SIZE], expected[PG_BEACON_SIZE];
    seal(0, packet);
    seal_by_the_book(plain, expected);
    assert_memory_equal(packet, expected, PG_BEACON_SIZE);

    struct pg_beacon_news news;
    plain[1] = plain[55] = 0xfe; /* spare bits and bytes are ignored */
    seal_by_the_book(plain, packet);
    assert_true(unseal(&swarm, packet, sizeof packet, &news));
    assert_true(pg_id_equal(&news.id, &sent.id) && news.port == 7468 && !news.lonely);

    plain[0] = 2;
    seal_by_the_book(plain, packet);
    assert_false(unseal(&swarm, packet, sizeof packet, &news));
}

TEST(only_a_whole_packet_of_this_swarm_is_read)
{
    uint8_t packet[PG_BEACON_SIZE + 1] = {0};
    struct pg_beacon_news news;
    seal(1, packet);
    assert_true(unseal(&swarm, packet, PG_BEACON_SIZE, &news) && news.lonely);
    assert_false(unseal(&(struct pg_swarm){.secret = {8}}, packet, PG_BEACON_SIZE, &news));
    assert_false(unseal(&swarm, packet, PG_BEACON_SIZE + 1, &news));
    for (size_t i = 0; i < PG_BEACON_SIZE; i++) {
        assert_false(unseal(&swarm, packet, i, &news));
        packet[i] ^= 1;
        assert_false(unseal(&swarm, packet, PG_BEACON_SIZE, &news));
        packet[i] ^= 1;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_packet_is_as_documented),
        cmocka_unit_test(only_a_whole_packet_of_this_swarm_is_read),
    };
    return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
