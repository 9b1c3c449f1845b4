#include "support/test.h"

#include "net/invitation.h"

/* Version 1, made from docs/protocol.md by another program. It must always open. */
static const char frozen[] = "pg1_AGAAAQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0eHyAhIiMkJSYnKCkqKy"
                             "wtLi8wMTIzNDU2Nzg5Ojs8PT4_BsAAAgEdLBIgAQ24AAAAAAAAAAAAAAABAFDDbJSa";

static void assert_refused(const char *text, const char *why)
{
    struct pg_invitation invitation;
    struct pg_error error;
    assert_false(pg_invitation_parse(text, &invitation, &error));
    assert_int_equal(error.status, PG_BAD_INPUT);
    assert_contains(error.text, why);
}

static void assert_reads_as(const char *text, const char *expected)
{
    struct pg_invitation invitation;
    struct pg_error error;
    assert_ok(pg_invitation_parse(text, &invitation, &error), &error);
    char *again = pg_invitation_format(&invitation);
    assert_string_equal(again, expected);
    free(again);
}

TEST(a_version_1_invitation_opens)
{
    struct pg_invitation invitation;
    struct pg_error error;
    assert_ok(pg_invitation_parse(frozen, &invitation, &error), &error);
    for (int i = 0; i < 32; i++) {
        assert_int_equal(invitation.swarm.secret[i], i);
        assert_int_equal(invitation.swarm.founder.bytes[i], 32 + i);
    }
    assert_int_equal(invitation.address_count, 2);
    assert_string_equal(pg_address_format(&invitation.addresses[0]).text, "192.0.2.1:7468");
    assert_string_equal(pg_address_format(&invitation.addresses[1]).text, "[2001:db8::1]:80");
    assert_reads_as(frozen, frozen);
}

TEST(it_holds_from_no_addresses_to_sixteen)
{
    struct pg_invitation invitation = {0}, read;
    struct pg_error error;
    for (size_t i = 0; i < PG_INVITATION_ADDRESSES_MAX; i++)
        invitation.addresses[i] = (struct pg_address){{0x20, 1, [15] = (uint8_t)i}, 9};
    for (size_t count = 0; count <= PG_INVITATION_ADDRESSES_MAX; count++) {
        invitation.address_count = count;
        char *text = pg_invitation_format(&invitation);
        assert_ok(pg_invitation_parse(text, &read, &error), &error);
        assert_int_equal(read.address_count, count);
        for (size_t i = 0; i < count; i++)
            assert_true(pg_address_equal(&read.addresses[i], &invitation.addresses[i]));
        free(text);
    }
}

TEST(white_space_and_wrapping_are_ignored)
{
    char *text = pg_format(" \t%.70s\r\n  %s\n", frozen, frozen + 70);
    assert_reads_as(text, frozen);
    free(text);
}

TEST(a_paste_cut_anywhere_is_called_cut_off)
{
    for (size_t length = strlen("pg1_"); length < strlen(frozen); length++) {
        char *text = pg_memdup(frozen, length);
        assert_refused(text, "cut off");
        free(text);
    }
}

TEST(any_wrong_or_extra_character_is_noticed)
{
    for (size_t i = strlen("pg1_"); i <= strlen(frozen); i++) {
        char text[sizeof frozen + 1] = "";
        memcpy(text, frozen, sizeof frozen);
        text[i] = text[i] == 'A' ? 'B' : 'A';
        /* The first three characters hold the length, so a fault there may look like a cut. */
        assert_refused(text, i < strlen("pg1_") + 3 ? "copy" : "damaged");
    }
}

TEST(a_newer_version_is_told_from_other_text)
{
    assert_refused("pg2_AAAA", "newer peergrid");
    assert_refused("pg10_", "newer peergrid");
    assert_refused("", "not an invitation");
    assert_refused("pg0_AAAA", "not an invitation");
    assert_refused("192.0.2.1:7468", "not an invitation");
    assert_refused(frozen + 1, "not an invitation");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_version_1_invitation_opens),
        cmocka_unit_test(it_holds_from_no_addresses_to_sixteen),
        cmocka_unit_test(white_space_and_wrapping_are_ignored),
        cmocka_unit_test(a_paste_cut_anywhere_is_called_cut_off),
        cmocka_unit_test(any_wrong_or_extra_character_is_noticed),
        cmocka_unit_test(a_newer_version_is_told_from_other_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
