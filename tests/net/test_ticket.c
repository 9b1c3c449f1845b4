#include "support/test.h"

#include "net/handshake.h"
#include "net/ticket.h"

/* Which bits are ever set, and which ever clear. */
struct bits {
    uint8_t set[PG_TICKET_SIZE], clear[PG_TICKET_SIZE];
};

static void note(struct bits *bits, const uint8_t *bytes)
{
    for (size_t i = 0; i < PG_TICKET_SIZE; i++) {
        bits->set[i] |= bytes[i];
        bits->clear[i] |= (uint8_t)~bytes[i];
    }
}

TEST(tickets_have_the_size_and_fixed_bits_of_first_handshake_messages)
{
    const struct pg_identity identity = pg_identity_from_seed((uint8_t[PG_SEED_SIZE]){1});
    const struct pg_credentials own = pg_credentials_make(&identity, &(struct pg_swarm){0});
    struct bits tickets = {0}, messages = {0};
    for (int i = 0; i < 64; i++) {
        const struct pg_id random = pg_id_of(&i, sizeof i);
        const struct pg_ticket ticket = pg_ticket_of(&random);
        note(&tickets, ticket.bytes);

        struct pg_handshake handshake;
        struct pg_buf first = {0};
        pg_handshake_start(&handshake, &own, true, random.bytes, &first);
        assert_int_equal(first.size, PG_TICKET_SIZE);
        note(&messages, first.data);
        pg_handshake_end(&handshake);
        pg_buf_free(&first);
    }
    assert_memory_equal(&tickets, &messages, sizeof tickets);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tickets_have_the_size_and_fixed_bits_of_first_handshake_messages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
