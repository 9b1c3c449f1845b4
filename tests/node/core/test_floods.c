/* A member that sends well-formed messages, but too many or not its own. */
#include "mock_swarm.h"

#include "dht/distance.h"
#include "dht/shelf.h"

enum { VICTIM, FLOODER, BYSTANDER };

static void forge(struct mock_swarm *swarm, const PgMsg *message)
{
    mock_forge(&swarm->hosts[FLOODER], &swarm->hosts[VICTIM], message, 0);
    mock_run_for(swarm, swarm->latency);
}

static void store(struct mock_swarm *swarm, size_t author, enum pg_record_kind kind, unsigned key)
{
    const struct pg_node_config *config = &swarm->hosts[author].config;
    const struct pg_record record = {.kind = (uint8_t)kind, .key = pg_id_of(&key, sizeof key)};
    struct pg_buf encoded = {0};
    pg_record_sign(&record, &config->identity, &config->crypto, &encoded);
    PgMsgRecord body = PG_MSG_RECORD__INIT;
    body.record = pg_field_of(encoded.data, encoded.size);
    forge(swarm, PG_MESSAGE(STORE, store, &body));
    pg_buf_free(&encoded);
}

static size_t records_held(const struct mock_swarm *swarm)
{
    return pg_node_member_status(swarm->hosts[VICTIM].core).records;
}

TEST(a_member_stores_only_its_own_records_and_only_its_share)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    assert_int_equal(records_held(swarm), 2); /* each peer's own */
    store(swarm, BYSTANDER, PG_RECORD_HOLDER, 0);
    assert_int_equal(records_held(swarm), 2);

    for (unsigned key = 0; key < 1000; key++)
        store(swarm, FLOODER, PG_RECORD_HOLDER, key);
    assert_int_equal(records_held(swarm), 1 + PG_SHELF_PER_AUTHOR);
    assert_true(mock_sees(&swarm->hosts[VICTIM], &swarm->hosts[BYSTANDER]));

    /* Those that it does not store again expire. */
    mock_run_for(swarm, PG_RECORD_LIFE + 10 * PG_SECOND);
    assert_int_equal(records_held(swarm), 2);
    mock_swarm_free(swarm);
}

static void count_records_found(void *count, struct pg_buf *sent)
{
    PgMsg *message = pg_message_decode(pg_buf_bytes(sent));
    if (message->body_case == PG_MSG__BODY_FOUND)
        *(size_t *)count += message->found->n_records;
    pg_message_free(message);
}

TEST(a_deputys_record_is_served_to_those_who_ask_for_its_kind)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    const unsigned job = 7;
    const struct pg_id key = pg_id_of(&job, sizeof job);
    size_t found = 0;
    store(swarm, FLOODER, PG_RECORD_DEPUTY, job);
    swarm->tamper = count_records_found;
    swarm->tamper_context = &found;

    PgMsgFind find = PG_MSG_FIND__INIT;
    find.target = pg_field_of_id(&key);
    for (find.kind = 0; find.kind <= PG_RECORD_DEPUTY; find.kind++) {
        forge(swarm, PG_MESSAGE(FIND, find, &find));
        assert_int_equal(found, find.kind == PG_RECORD_DEPUTY);
    }
    mock_swarm_free(swarm);
}

static void count_finds(void *count, struct pg_buf *sent)
{
    PgMsg *message = pg_message_decode(pg_buf_bytes(sent));
    *(size_t *)count += message->body_case == PG_MSG__BODY_FIND;
    pg_message_free(message);
}

TEST(offers_that_are_withdrawn_leave_no_lookups_behind)
{
    struct mock_swarm *swarm = mock_swarm_of(3);
    swarm->hosts[BYSTANDER].silent = true; /* so that each lookup takes seconds */
    for (uint64_t seat = 0; seat < 300; seat++) {
        const struct pg_id program = pg_id_of(&seat, sizeof seat);
        PgMsgOffer offer = PG_MSG_OFFER__INIT;
        offer.job = offer.program = pg_field_of_id(&program);
        offer.program_size = 1 << 20;
        PgMsgClose close = PG_MSG_CLOSE__INIT;
        offer.seat = close.seat = seat;
        forge(swarm, PG_MESSAGE(OFFER, offer, &offer));
        forge(swarm, PG_MESSAGE(CLOSE, close, &close));
    }
    size_t finds = 0;
    swarm->tamper = count_finds;
    swarm->tamper_context = &finds;
    mock_run_for(swarm, 20 * PG_SECOND);
    assert_in_range(finds, 0, 10);
    mock_swarm_free(swarm);
}

TEST(a_member_cannot_have_a_node_dial_without_end)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    const struct pg_address closed = mock_address(7);
    struct pg_address_fields room;
    PgMsgAddresses addresses = PG_MSG_ADDRESSES__INIT;
    addresses.addresses = pg_fields_of_addresses(&closed, 1, &room);
    addresses.n_addresses = 1;
    const unsigned before = swarm->hosts[VICTIM].dials;
    for (int i = 0; i < 5000; i++)
        forge(swarm, PG_MESSAGE(DIAL_BACK, dial_back, &addresses));
    assert_in_range(swarm->hosts[VICTIM].dials - before, 1, 8);
    mock_swarm_free(swarm);
}

TEST(those_who_claim_to_depend_on_a_node_do_not_displace_its_neighbours)
{
    struct mock_swarm *swarm = mock_swarm_new();
    struct mock_host *victim = &swarm->hosts[VICTIM];
    victim->config.max_connections = 4;
    mock_start(victim);
    PgMsgHeartbeat heartbeat = PG_MSG_HEARTBEAT__INIT;
    heartbeat.keep = heartbeat.watch = true;
    heartbeat.next_ms = 60000;

    for (size_t i = 1; i < MOCK_HOSTS_MAX; i++) {
        for (size_t j = 1; j < i; j++)
            mock_forge(&swarm->hosts[j], victim, PG_MESSAGE(HEARTBEAT, heartbeat, &heartbeat), 0);
        mock_join(&swarm->hosts[i], VICTIM);
        mock_run_for(swarm, 100 * PG_MS);

        size_t closest = 1;
        for (size_t j = 2; j <= i; j++)
            if (pg_is_closer(&victim->config.identity.id, &swarm->hosts[j].config.identity.id,
                             &swarm->hosts[closest].config.identity.id))
                closest = j;
        assert_true(mock_sees(victim, &swarm->hosts[closest]));
        assert_true(swarm->hosts[i].joined);
    }
    mock_swarm_free(swarm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_member_stores_only_its_own_records_and_only_its_share),
        cmocka_unit_test(a_deputys_record_is_served_to_those_who_ask_for_its_kind),
        cmocka_unit_test(offers_that_are_withdrawn_leave_no_lookups_behind),
        cmocka_unit_test(a_member_cannot_have_a_node_dial_without_end),
        cmocka_unit_test(those_who_claim_to_depend_on_a_node_do_not_displace_its_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
