#include "support/test.h"

#include <netdb.h>

#include "node/host/interfaces.h"

static struct pg_address parsed(const char *text)
{
    struct pg_address address;
    assert_true(pg_address_parse(text, &address));
    return address;
}

/* A mock resolver in place of the C library's, so that no name leaves this process. It knows one
 * name, and gives its IPv6 address first. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai)
{
    (void)service, (void)req;
    if (strcmp(name, "ada.test") != 0)
        return EAI_NONAME;
    struct {
        struct addrinfo entries[2];
        struct sockaddr_storage addresses[2];
    } *answer = pg_alloc(1, sizeof *answer);
    for (size_t i = 0; i < 2; i++) {
        const struct pg_address address = parsed(i ? "192.0.2.7:0" : "[2001:db8::7]:0");
        answer->entries[i].ai_addrlen = pg_address_to_socket(&address, &answer->addresses[i]);
        answer->entries[i].ai_addr = (struct sockaddr *)&answer->addresses[i];
        answer->entries[i].ai_family = answer->addresses[i].ss_family;
    }
    answer->entries[0].ai_next = &answer->entries[1];
    *pai = answer->entries;
    return 0;
}

void freeaddrinfo(struct addrinfo *ai)
{
    free(ai);
}

TEST(an_address_survives_a_socket_address)
{
    const struct pg_address ipv4 = parsed("192.0.2.1:7468"), ipv6 = parsed("[2001:db8::1]:80");
    struct sockaddr_storage socket;
    struct pg_address back;
    assert_int_equal(pg_address_to_socket(&ipv4, &socket), sizeof(struct sockaddr_in));
    assert_int_equal(ntohs(((struct sockaddr_in *)&socket)->sin_port), 7468);
    assert_true(pg_address_from_socket((struct sockaddr *)&socket, &back));
    assert_true(pg_address_equal(&back, &ipv4));

    assert_int_equal(pg_address_to_socket(&ipv6, &socket), sizeof(struct sockaddr_in6));
    assert_true(pg_address_from_socket((struct sockaddr *)&socket, &back));
    assert_true(pg_address_equal(&back, &ipv6));

    socket.ss_family = AF_UNIX;
    assert_false(pg_address_from_socket((struct sockaddr *)&socket, &back));
}

TEST(every_form_of_the_flag_is_read)
{
    const char *cases[][2] = {
        {"127.0.0.1:0", "127.0.0.1:0"}, {"192.0.2.1", "192.0.2.1:7468"},
        {":9000", "0.0.0.0:9000"},      {"[::1]:9000", "[::1]:9000"},
        {"[::]", "[::]:7468"},          {"2001:db8::1", "[2001:db8::1]:7468"},
        {"ada.test", "192.0.2.7:7468"}, {"ada.test:65535", "192.0.2.7:65535"},
    };
    for (size_t i = 0; i < PG_COUNT(cases); i++) {
        struct pg_address address;
        struct pg_error error;
        assert_ok(pg_address_resolve(cases[i][0], &address, &error), &error);
        assert_string_equal(pg_address_format(&address).text, cases[i][1]);
    }
}

TEST(a_mistyped_flag_is_bad_input)
{
    const char *cases[][2] = {
        {"", "HOST:PORT"},
        {"7468", "HOST:PORT"},
        {"192.0.2:80", "HOST:PORT"},
        {"192.0.2.300", "HOST:PORT"},
        {"[::1", "HOST:PORT"},
        {"[::1]80", "HOST:PORT"},
        {"ada.test:", "0 to 65535"},
        {"ada.test:65536", "0 to 65535"},
        {"ada.test:x", "0 to 65535"},
        {"bob.test", "cannot look up \"bob.test\""},
    };
    for (size_t i = 0; i < PG_COUNT(cases); i++) {
        struct pg_address address;
        struct pg_error error;
        assert_false(pg_address_resolve(cases[i][0], &address, &error));
        assert_int_equal(error.status, PG_BAD_INPUT);
        assert_contains(error.text, cases[i][1]);
    }
}

TEST(the_best_addresses_come_first)
{
    const struct pg_interface interfaces[] = {
        {"lo", parsed("127.0.0.1:1"), 0},       {"lo", parsed("[::1]:1"), 0},
        {"docker0", parsed("172.17.0.1:1"), 0}, {"eth0", parsed("[fe80::1]:1"), 0},
        {"eth0", parsed("[2001:db8::1]:1"), 0}, {"eth0", parsed("192.0.2.1:1"), 0},
        {"eth0:1", parsed("192.0.2.1:1"), 0},
    };
    const char *expected[] = {"192.0.2.1:1", "[2001:db8::1]:1", "172.17.0.1:1", "127.0.0.1:1"};
    struct pg_address chosen[PG_ADDRESSES_MAX];
    assert_int_equal(pg_interfaces_choose(interfaces, PG_COUNT(interfaces), chosen), 4);
    for (size_t i = 0; i < PG_COUNT(expected); i++)
        assert_string_equal(pg_address_format(&chosen[i]).text, expected[i]);
}

TEST(loopback_keeps_its_place_among_many)
{
    struct pg_interface interfaces[20] = {{"lo", parsed("127.0.0.1:1"), 0}};
    struct pg_address chosen[PG_ADDRESSES_MAX];
    for (size_t i = 1; i < PG_COUNT(interfaces); i++)
        interfaces[i] = (struct pg_interface){"eth0", {{0x20, 1, [15] = (uint8_t)i}, 1}, 0};
    assert_int_equal(pg_interfaces_choose(interfaces, PG_COUNT(interfaces), chosen),
                     PG_ADDRESSES_MAX);
    assert_true(pg_address_is_loopback(&chosen[PG_ADDRESSES_MAX - 1]));
}

TEST(only_the_unspecified_address_stands_for_the_interfaces)
{
    const struct pg_address specific = parsed("127.0.0.1:9"), any = parsed("0.0.0.0:9");
    struct pg_address addresses[PG_ADDRESSES_MAX];
    assert_int_equal(pg_interfaces_advertised(&specific, addresses), 1);
    assert_true(pg_address_equal(&addresses[0], &specific));

    const size_t count = pg_interfaces_advertised(&any, addresses);
    assert_in_range(count, 1, PG_ADDRESSES_MAX);
    assert_true(pg_address_is_loopback(&addresses[count - 1]));
    for (size_t i = 0; i < count; i++)
        assert_true(addresses[i].port == 9 && pg_address_is_dialable(&addresses[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_survives_a_socket_address),
        cmocka_unit_test(every_form_of_the_flag_is_read),
        cmocka_unit_test(a_mistyped_flag_is_bad_input),
        cmocka_unit_test(the_best_addresses_come_first),
        cmocka_unit_test(loopback_keeps_its_place_among_many),
        cmocka_unit_test(only_the_unspecified_address_stands_for_the_interfaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
