#include "mock_swarm.h"

#include "base/rng.h"

static void assert_everyone_sees_everyone(const struct mock_swarm *swarm, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            assert_true(i == j || mock_sees(&swarm->hosts[i], &swarm->hosts[j]));
    assert_int_equal(mock_open_links(swarm), count * (count - 1) / 2);
}

static void recall(struct mock_host *host, size_t other)
{
    struct pg_contact contact = {.id = host->swarm->hosts[other].config.identity.id, .name = "old"};
    contact.addresses[contact.address_count++] = mock_address(other);
    mock_step(host, (struct pg_event){.kind = PG_EVENT_PEER_RECALLED, .contact = &contact});
}

TEST(a_chain_of_joins_ends_with_one_link_between_each_pair)
{
    struct mock_swarm *swarm = mock_swarm_new();
    mock_start(&swarm->hosts[0]);
    for (size_t i = 1; i < 6; i++) {
        mock_join(&swarm->hosts[i], i - 1);
        mock_run_for(swarm, 50 * PG_MS);
        assert_true(swarm->hosts[i].joined);
    }
    assert_everyone_sees_everyone(swarm, 6);

    /* Heartbeats keep it so, with no further dials. */
    const unsigned dials = swarm->hosts[5].dials;
    mock_run_for(swarm, 600 * PG_SECOND);
    assert_everyone_sees_everyone(swarm, 6);
    assert_int_equal(swarm->hosts[5].dials, dials);
    mock_swarm_free(swarm);
}

TEST(two_nodes_that_dial_each_other_keep_one_link_however_their_dials_overlap)
{
    for (pg_time lead = -5 * PG_MS; lead <= 5 * PG_MS; lead += PG_MS / 2) {
        struct mock_swarm *swarm = mock_swarm_new();
        const size_t first = lead < 0;
        mock_start(&swarm->hosts[0]);
        mock_start(&swarm->hosts[1]);
        recall(&swarm->hosts[first], !first);
        mock_run_for(swarm, lead < 0 ? -lead : lead);
        recall(&swarm->hosts[!first], first);
        mock_run_for(swarm, 20 * PG_MS);
        assert_everyone_sees_everyone(swarm, 2);
        mock_swarm_free(swarm);
    }
}

TEST(a_dead_address_does_not_delay_a_join)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    struct mock_host *newcomer = &swarm->hosts[1];
    const struct pg_address addresses[] = {mock_address(7), mock_address(0), mock_address(0)};
    swarm->hosts[7].silent = true;
    mock_start(newcomer);
    mock_step(newcomer,
              (struct pg_event){.kind = PG_EVENT_JOIN, .addresses = addresses, .count = 3});
    mock_run_for(swarm, 10 * PG_MS);
    assert_true(newcomer->joined);
    assert_everyone_sees_everyone(swarm, 2);
    mock_swarm_free(swarm);
}

TEST(a_failed_join_gives_each_address_its_reason)
{
    struct mock_swarm *swarm = mock_swarm_new();
    struct mock_host *host = &swarm->hosts[0];
    const struct pg_address addresses[] = {mock_address(6), mock_address(7)};
    swarm->hosts[7].silent = true;
    mock_start(host);
    mock_step(host, (struct pg_event){.kind = PG_EVENT_JOIN, .addresses = addresses, .count = 2});

    /* 9 s: one address may still answer. */
    mock_run_for(swarm, 9 * PG_SECOND);
    assert_null(host->join_failure);

    mock_run_for(swarm, PG_SECOND);
    assert_string_equal(host->join_failure,
                        "\n  10.0.0.6:7468: connection refused\n  10.0.0.7:7468: no answer");
    mock_swarm_free(swarm);
}

TEST(an_invitation_with_no_address_fails_at_once)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    mock_step(&swarm->hosts[0], (struct pg_event){.kind = PG_EVENT_JOIN});
    assert_non_null(swarm->hosts[0].join_failure);
    mock_swarm_free(swarm);
}

TEST(a_silent_peer_goes_offline_and_is_found_again)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    struct mock_host *ada = &swarm->hosts[0], *bob = &swarm->hosts[1];
    bob->silent = true;

    /* It was last heard up to one heartbeat before it fell silent. */
    mock_run_for(swarm, 8 * PG_SECOND);
    assert_true(mock_sees(ada, bob));
    mock_run_for(swarm, 2 * PG_SECOND);
    assert_false(mock_sees(ada, bob));
    assert_false(mock_peer(ada, bob).contact->left);

    /* An hour away costs about two dials a minute. */
    mock_run_for(swarm, 3600 * PG_SECOND);
    assert_in_range(ada->dials, 100, 160);

    bob->silent = false;
    mock_run_for(swarm, 70 * PG_SECOND);
    assert_everyone_sees_everyone(swarm, 2);
    mock_swarm_free(swarm);
}

TEST(a_peer_that_left_is_found_again_even_if_it_cannot_dial_back)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    struct mock_host *ada = &swarm->hosts[0], *bob = &swarm->hosts[1];
    mock_step(bob, (struct pg_event){.kind = PG_EVENT_LEAVE});
    mock_kill(bob);
    mock_run_for(swarm, 600 * PG_SECOND);
    assert_true(mock_peer(ada, bob).contact->left);

    mock_start(bob);
    mock_run_for(swarm, 31 * PG_SECOND);
    assert_everyone_sees_everyone(swarm, 2);
    assert_false(mock_peer(ada, bob).contact->left);
    mock_swarm_free(swarm);
}

TEST(a_restarted_peer_replaces_a_link_that_was_never_closed)
{
    struct mock_swarm *swarm = mock_swarm_new();
    struct mock_host *ada = &swarm->hosts[0], *bob = &swarm->hosts[1];
    mock_start(bob);
    mock_join(ada, 1); /* the lower id dials, so its link would win a tie */
    mock_run_for(swarm, PG_SECOND);

    bob->silent = true;
    mock_kill(bob);
    bob->silent = false;
    mock_start(bob);
    recall(bob, 0);
    mock_run_for(swarm, 10 * PG_MS);
    assert_everyone_sees_everyone(swarm, 2);
    mock_swarm_free(swarm);
}

TEST(an_address_is_advertised_only_once_a_peer_has_dialled_it)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    struct mock_host *ada = &swarm->hosts[0], *bob = &swarm->hosts[1];
    assert_int_equal(pg_node_member_status(ada->core).self->address_count, 0);

    /* Bob claims ada's address and one that nobody has, beside his own. */
    const struct pg_address claimed[] = {mock_address(0), mock_address(7), mock_address(1)};
    mock_join(bob, 0);
    mock_step(bob, (struct pg_event){.kind = PG_EVENT_LISTENING, .addresses = claimed, .count = 3});
    mock_run_for(swarm, PG_SECOND);
    assert_int_equal(pg_node_member_status(ada->core).self->address_count, 1);
    assert_int_equal(mock_peer(ada, bob).contact->address_count, 1);
    assert_true(pg_address_equal(mock_peer(ada, bob).contact->addresses, &claimed[2]));
    assert_true(pg_node_has_contact(ada->core, &bob->config.identity.id));
    mock_swarm_free(swarm);
}

TEST(a_node_that_nobody_can_dial_takes_a_relay_and_is_in_no_routing_table)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    struct mock_host *ada = &swarm->hosts[0], *bob = &swarm->hosts[1];
    const struct pg_address nowhere = mock_address(7);
    mock_join(bob, 0);
    mock_step(bob,
              (struct pg_event){
                  .kind = PG_EVENT_LISTENING, .addresses = &nowhere, .count = 1, .flag = true});
    mock_run_for(swarm, 100 * PG_SECOND);
    assert_true(mock_sees(ada, bob));
    assert_false(pg_node_has_contact(ada->core, &bob->config.identity.id));
    assert_int_equal(pg_node_member_status(bob->core).relays, 1);
    mock_swarm_free(swarm);
}

TEST(a_node_that_is_open_only_over_ipv6_keeps_a_relay)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    struct mock_host *bob = &swarm->hosts[1];
    const struct pg_address both[] = {mock_address(7), {{0xfd, [15] = 1}, PG_DEFAULT_PORT}};
    mock_join(bob, 0);
    mock_step(bob, (struct pg_event){
                       .kind = PG_EVENT_LISTENING, .addresses = both, .count = 2, .flag = true});
    mock_run_for(swarm, 10 * PG_SECOND);
    const struct pg_member_status status = pg_node_member_status(bob->core);
    assert_int_equal(status.self->address_count, 1);
    assert_true(pg_address_equal(status.self->addresses, &both[1]));
    assert_int_equal(status.relays, 1);
    mock_swarm_free(swarm);
}

static const struct pg_action *ping(struct mock_host *from, const struct mock_host *to)
{
    from->pinged.number = 0;
    mock_step(from, (struct pg_event){.kind = PG_EVENT_PING,
                                      .number = 1,
                                      .peer = to->config.identity.id,
                                      .size = 1000});
    mock_run_for(from->swarm, 20 * PG_SECOND);
    assert_int_equal(from->pinged.number, 1);
    return &from->pinged;
}

TEST(with_few_connections_any_member_is_still_reached_by_its_id)
{
    struct mock_swarm *swarm = mock_swarm_new();
    for (size_t i = 0; i < MOCK_HOSTS_MAX; i++) {
        swarm->hosts[i].config.max_connections = 4;
        if (i == 0)
            mock_start(&swarm->hosts[0]);
        else
            mock_join(&swarm->hosts[i], i - 1);
        mock_run_for(swarm, PG_SECOND);
    }
    for (size_t i = 1; i < MOCK_HOSTS_MAX; i++) {
        const struct pg_action *pinged = ping(&swarm->hosts[0], &swarm->hosts[i]);
        assert_null(pinged->text);
        assert_int_equal(pinged->round_trip, 2 * swarm->latency);
        assert_in_range(pg_node_member_status(swarm->hosts[0].core).online, 1, 4);
    }
    mock_kill(&swarm->hosts[3]);
    assert_non_null(ping(&swarm->hosts[0], &swarm->hosts[3])->text);
    mock_swarm_free(swarm);
}

static void assert_pings_at_once(struct mock_host *from, const struct mock_host *to)
{
    from->pinged.number = 0;
    mock_step(from, (struct pg_event){
                        .kind = PG_EVENT_PING, .number = 1, .peer = to->config.identity.id});
    while (from->pinged.number == 0)
        mock_run_for(from->swarm, from->swarm->latency);
    assert_string_equal(from->pinged.text ? from->pinged.text : "", "");
}

TEST(a_newcomer_that_keeps_closing_links_for_want_of_room_is_still_reached)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct pg_rng rng = pg_rng_seeded(seed);
        struct mock_swarm *swarm = mock_swarm_of(MOCK_HOSTS_MAX - 1);
        struct mock_host *frugal = &swarm->hosts[MOCK_HOSTS_MAX - 1];
        frugal->config.max_connections = 4;
        frugal->config.identity =
            pg_identity_from_seed((const uint8_t[PG_SEED_SIZE]){9, (uint8_t)seed});
        swarm->dial_time = (pg_time)pg_rng_below(&rng, 30 * PG_MS);
        mock_join(frugal, 0);
        for (pg_time until = swarm->now + 2 * PG_SECOND;
             !pg_node_member_status(frugal->core).self->address_count; mock_run_for(swarm, PG_MS))
            assert_true(swarm->now < until);
        for (struct mock_host *other = swarm->hosts; other < frugal; other++) {
            mock_run_for(swarm, (pg_time)pg_rng_below(&rng, 200 * PG_MS));
            assert_pings_at_once(frugal, other);
            assert_pings_at_once(other, frugal);
        }
        mock_swarm_free(swarm);
    }
}

TEST(a_message_from_a_later_version_is_ignored_and_garbage_ends_the_link)
{
    struct mock_swarm *swarm = mock_swarm_of(2);
    struct mock_host *ada = &swarm->hosts[0], *bob = &swarm->hosts[1];
    const uint8_t field_1000[] = {0xc2, 0x3e, 0x00};
    mock_forge_bytes(bob, ada, (struct pg_bytes){field_1000, sizeof field_1000}, 0);
    mock_run_for(swarm, 2 * PG_MS);
    assert_true(mock_sees(ada, bob));

    mock_forge_bytes(bob, ada, (struct pg_bytes){field_1000, 1}, 0);
    mock_run_for(swarm, 2 * PG_MS);
    assert_false(mock_sees(ada, bob));
    mock_swarm_free(swarm);
}

TEST(a_peers_name_becomes_one_clean_line)
{
    struct mock_swarm *swarm = mock_swarm_of(1);
    struct mock_host *bob = &swarm->hosts[1];
    memcpy(bob->config.name, "a\033[2J\nb", 8);
    mock_join(bob, 0);
    mock_run_for(swarm, 10 * PG_MS);
    assert_string_equal(mock_peer(&swarm->hosts[0], bob).contact->name, "a?[2J b");
    mock_swarm_free(swarm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_of_joins_ends_with_one_link_between_each_pair),
        cmocka_unit_test(two_nodes_that_dial_each_other_keep_one_link_however_their_dials_overlap),
        cmocka_unit_test(a_dead_address_does_not_delay_a_join),
        cmocka_unit_test(a_failed_join_gives_each_address_its_reason),
        cmocka_unit_test(an_invitation_with_no_address_fails_at_once),
        cmocka_unit_test(a_silent_peer_goes_offline_and_is_found_again),
        cmocka_unit_test(a_peer_that_left_is_found_again_even_if_it_cannot_dial_back),
        cmocka_unit_test(a_restarted_peer_replaces_a_link_that_was_never_closed),
        cmocka_unit_test(an_address_is_advertised_only_once_a_peer_has_dialled_it),
        cmocka_unit_test(a_node_that_nobody_can_dial_takes_a_relay_and_is_in_no_routing_table),
        cmocka_unit_test(a_node_that_is_open_only_over_ipv6_keeps_a_relay),
        cmocka_unit_test(with_few_connections_any_member_is_still_reached_by_its_id),
        cmocka_unit_test(a_newcomer_that_keeps_closing_links_for_want_of_room_is_still_reached),
        cmocka_unit_test(a_message_from_a_later_version_is_ignored_and_garbage_ends_the_link),
        cmocka_unit_test(a_peers_name_becomes_one_clean_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
