#include "support/test.h"

#include "net/address.h"

static struct pg_address parsed(const char *text)
{
    struct pg_address address;
    assert_true(pg_address_parse(text, &address));
    return address;
}

TEST(an_address_survives_text_and_packing)
{
    const char *texts[] = {"192.0.2.1:7468", "0.0.0.0:0", "[::]:1", "[2001:db8::1]:65535",
                           "[ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff]:65535"};
    for (size_t i = 0; i < PG_COUNT(texts); i++) {
        struct pg_address address = parsed(texts[i]), unpacked;
        uint8_t packed[PG_ADDRESS_PACKED];
        pg_address_pack(&address, packed);
        assert_false(pg_address_unpack((struct pg_bytes){packed, sizeof packed - 1}, &unpacked));
        assert_true(pg_address_unpack((struct pg_bytes){packed, sizeof packed}, &unpacked));
        assert_string_equal(pg_address_format(&unpacked).text, texts[i]);
    }
}

TEST(ipv4_is_packed_as_mapped_ipv6_in_network_order)
{
    const struct pg_address address = parsed("192.0.2.1:7468");
    const struct pg_address mapped = parsed("[::ffff:192.0.2.1]:7468");
    const struct pg_address other_port = parsed("192.0.2.1:7469");
    uint8_t packed[PG_ADDRESS_PACKED];
    pg_address_pack(&address, packed);
    assert_memory_equal(packed, "\0\0\0\0\0\0\0\0\0\0\xff\xff\xc0\0\2\1\x1d\x2c", sizeof packed);
    assert_true(pg_address_equal(&address, &mapped));
    assert_false(pg_address_equal(&address, &other_port));
}

TEST(anything_else_is_refused)
{
    const char *texts[] = {"",
                           ":",
                           "1.2.3.4",
                           "1.2.3.4:",
                           "1.2.3.4:65536",
                           "1.2.3.4:-1",
                           "1.2.3:1",
                           "localhost:1",
                           "::1:7468",
                           "[::1]",
                           "[::1:7468",
                           "[]:1",
                           "[1.2.3.4]:1",
                           " 1.2.3.4:1",
                           "1.2.3.4:1 ",
                           "[1111:1111:1111:1111:1111:1111:1111:1111:1111:1111:1111]:1"};
    struct pg_address address;
    for (size_t i = 0; i < PG_COUNT(texts); i++)
        assert_false(pg_address_parse(texts[i], &address));
}

TEST(addresses_are_classified)
{
    const struct {
        const char *text;
        bool loopback, any, dialable;
    } cases[] = {
        {"192.0.2.1:1", .dialable = true},
        {"[2001:db8::1]:1", .dialable = true},
        {"127.9.9.9:1", .loopback = true, .dialable = true},
        {"[::1]:1", .loopback = true, .dialable = true},
        {"0.0.0.0:1", .any = true},
        {"[::]:1", .any = true},
        {.text = "192.0.2.1:0"},
        {.text = "0.1.2.3:1"},
        {.text = "224.0.0.1:1"},
        {.text = "255.255.255.255:1"},
        {.text = "169.254.1.1:1"},
        {.text = "[fe80::1]:1"},
        {.text = "[ff02::1]:1"},
    };
    for (size_t i = 0; i < PG_COUNT(cases); i++) {
        const struct pg_address address = parsed(cases[i].text);
        assert_int_equal(pg_address_is_loopback(&address), cases[i].loopback);
        assert_int_equal(pg_address_is_any(&address), cases[i].any);
        assert_int_equal(pg_address_is_dialable(&address), cases[i].dialable);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_survives_text_and_packing),
        cmocka_unit_test(ipv4_is_packed_as_mapped_ipv6_in_network_order),
        cmocka_unit_test(anything_else_is_refused),
        cmocka_unit_test(addresses_are_classified),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
