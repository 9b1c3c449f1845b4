#include "support/test.h"

#include "net/channel.h"

struct end {
    struct pg_identity identity;
    struct pg_credentials own;
    struct pg_channel channel;
    struct pg_buf sent, heard; /* every byte on the wire; the messages */
    bool failed;
    struct pg_error error;
};

static void make_end(struct end *end, uint8_t seed, uint8_t secret)
{
    *end = (struct end){.identity = pg_identity_from_seed((uint8_t[PG_SEED_SIZE]){seed})};
    end->own = pg_credentials_make(&end->identity, &(struct pg_swarm){.secret = {secret}});
}

static void free_end(struct end *end)
{
    pg_channel_free(&end->channel);
    pg_buf_free(&end->sent);
    pg_buf_free(&end->heard);
}

/* Ada dials Bob. They are in one swarm unless a test changes that. */
struct pair {
    struct end ada, bob;
    size_t carried, flip; /* the byte of the conversation to damage, from 1 */
};

static int make_pair(void **state)
{
    struct pair *pair = *state = pg_alloc(1, sizeof *pair);
    make_end(&pair->ada, 1, 7);
    make_end(&pair->bob, 2, 7);
    return 0;
}

static int free_pair(void **state)
{
    struct pair *pair = *state;
    free_end(&pair->ada);
    free_end(&pair->bob);
    free(pair);
    return 0;
}

static void hear(struct end *end, uint8_t byte)
{
    struct pg_bytes input = {&byte, 1};
    struct pg_arrival arrival;
    do {
        end->failed = !pg_channel_feed(&end->channel, &input, &arrival, &end->error);
        if (!end->failed && arrival.kind == PG_ARRIVED_MESSAGE)
            pg_buf_add(&end->heard, arrival.message.data, arrival.message.size);
    } while (!end->failed && arrival.kind != PG_ARRIVED_NOTHING);
}

/* A byte at a time. */
static bool carry(struct pair *pair, struct end *from, struct end *to)
{
    const size_t start = from->sent.size;
    if (!from->failed)
        assert_ok(pg_channel_output(&from->channel, &from->sent, &from->error), &from->error);
    for (size_t i = start; i < from->sent.size && !to->failed; i++)
        hear(to, from->sent.data[i] ^ (++pair->carried == pair->flip));
    return from->sent.size > start;
}

static void converse(struct pair *pair)
{
    struct end *ada = &pair->ada, *bob = &pair->bob;
    pg_channel_start(&ada->channel, &ada->own, true, (uint8_t[PG_NOISE_KEY_SIZE]){[1] = 3});
    pg_channel_start(&bob->channel, &bob->own, false, (uint8_t[PG_NOISE_KEY_SIZE]){[1] = 4});
    const struct pg_bytes ping = {(const uint8_t *)"ping", 4}, pong = {(const uint8_t *)"pong", 4};
    assert_true(pg_frame_writer_add(&ada->channel.writer, ping, NULL, &ada->error));
    assert_true(pg_frame_writer_add(&bob->channel.writer, pong, NULL, &bob->error));
    while (carry(pair, ada, bob) && carry(pair, bob, ada))
        continue;
}

static void assert_failed(const struct end *end, const char *why)
{
    assert_true(end->failed);
    assert_false(end->channel.up);
    assert_contains(end->error.text, why);
}

TEST(members_learn_who_the_other_is_and_talk_in_private)
{
    struct pair *pair = *state;
    converse(pair);
    assert_true(pg_id_equal(&pair->ada.channel.peer, &pair->bob.identity.id));
    assert_true(pg_id_equal(&pair->bob.channel.peer, &pair->ada.identity.id));
    assert_string_equal(pg_buf_text(&pair->ada.heard), "pong");
    assert_string_equal(pg_buf_text(&pair->bob.heard), "ping");

    const struct pg_buf *wire = &pair->bob.sent;
    assert_null(memmem(wire->data, wire->size, "pong", 4));
    assert_null(memmem(wire->data, wire->size, &pair->bob.own.identity, PG_PUBLIC_KEY_SIZE));
}

/* If this changes, released nodes can no longer talk to this one. */
TEST(version_1_is_frozen)
{
    struct pair *pair = *state;
    converse(pair);
    const struct pg_id from_ada = pg_id_of(pair->ada.sent.data, pair->ada.sent.size);
    const struct pg_id from_bob = pg_id_of(pair->bob.sent.data, pair->bob.sent.size);
    assert_string_equal(pg_id_short(&from_ada).text, "caa760cc09f7");
    assert_string_equal(pg_id_short(&from_bob).text, "358abb0e848d");
}

TEST(a_stranger_gets_no_reply)
{
    struct pair *pair = *state;
    make_end(&pair->ada, 1, 8);
    converse(pair);
    assert_failed(&pair->bob, "not a peergrid node of this swarm");

    assert_true(pg_channel_output(&pair->bob.channel, &pair->bob.sent, &pair->bob.error));
    assert_int_equal(pair->bob.sent.size, 0);
}

TEST(the_prologue_alone_does_not_make_a_member)
{
    struct pair *pair = *state;
    pair->bob.own.psk[0] ^= 1;
    converse(pair);
    assert_failed(&pair->bob, "not a peergrid node of this swarm");
    assert_false(pair->ada.channel.up);
}

TEST(a_member_cannot_answer_as_another)
{
    struct pair *pair = *state;
    struct end eve;
    make_end(&eve, 3, 7);
    pair->bob.own.static_keys = eve.own.static_keys; /* all else of Bob's is known to members */
    converse(pair);
    assert_failed(&pair->ada, "could not prove the identity");
}

TEST(a_member_cannot_dial_as_another)
{
    struct pair *pair = *state;
    struct end eve;
    make_end(&eve, 3, 7);
    pair->ada.own.static_keys = eve.own.static_keys;
    converse(pair);
    assert_failed(&pair->bob, "could not prove the identity");
}

TEST(a_node_recognises_itself)
{
    struct pair *pair = *state;
    make_end(&pair->bob, 1, 7);
    converse(pair);
    assert_failed(&pair->ada, "this node itself");
}

TEST(the_newest_common_version_is_chosen)
{
    struct pair *pair = *state;
    pair->ada.own.versions = (struct pg_versions){1, 3};
    pair->bob.own.versions = (struct pg_versions){2, 5};
    converse(pair);
    assert_int_equal(pair->ada.channel.version, 3);
    assert_int_equal(pair->bob.channel.version, 3);
}

TEST(an_old_node_is_told_to_upgrade)
{
    struct pair *pair = *state;
    pair->ada.own.versions = (struct pg_versions){1, 1};
    pair->bob.own.versions = (struct pg_versions){2, 3};
    converse(pair);
    assert_failed(&pair->ada, "versions 2 to 3 and this one 1 to 1");
    assert_failed(&pair->ada, "upgrade peergrid on this machine");
    assert_false(pair->bob.channel.up);
}

TEST(a_new_node_is_told_that_the_other_is_old)
{
    struct pair *pair = *state;
    pair->ada.own.versions = (struct pg_versions){8, 9};
    converse(pair);
    assert_failed(&pair->ada, "upgrade peergrid on that machine");
}

TEST(no_byte_of_a_conversation_can_be_changed_unnoticed)
{
    struct pair *clean = *state;
    converse(clean);
    for (size_t flip = 1; flip <= clean->carried; flip++) {
        void *made = NULL;
        make_pair(&made);
        struct pair *pair = made;
        pair->flip = flip;
        converse(pair);
        assert_true(pair->ada.heard.size == 0 || pair->bob.heard.size == 0);
        /* A length made longer leaves the handshake waiting, until its time limit. */
        assert_true(pair->ada.failed || pair->bob.failed || !pair->ada.channel.up);
        free_pair(&made);
    }
}

int main(void)
{
#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, make_pair, free_pair)
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(members_learn_who_the_other_is_and_talk_in_private),
        WITH_FIXTURE(version_1_is_frozen),
        WITH_FIXTURE(a_stranger_gets_no_reply),
        WITH_FIXTURE(the_prologue_alone_does_not_make_a_member),
        WITH_FIXTURE(a_member_cannot_answer_as_another),
        WITH_FIXTURE(a_member_cannot_dial_as_another),
        WITH_FIXTURE(a_node_recognises_itself),
        WITH_FIXTURE(the_newest_common_version_is_chosen),
        WITH_FIXTURE(an_old_node_is_told_to_upgrade),
        WITH_FIXTURE(a_new_node_is_told_that_the_other_is_old),
        WITH_FIXTURE(no_byte_of_a_conversation_can_be_changed_unnoticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
