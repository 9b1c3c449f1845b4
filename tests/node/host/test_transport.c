/* Links between members that behave. */
#include "members.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <sys/resource.h>

#include "table/file.h"

#define GIB (UINT64_C(1) << 30)

static struct pg_payload *device_payload(const char *path, uint64_t size)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    assert_true(fd >= 0);
    return pg_payload_in_file(fd, size);
}

static long peak_kib(void)
{
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss;
}

/* Freed memory that ASan holds back, at the size that .ci/run gives it. */
#ifdef __SANITIZE_ADDRESS__
enum { QUARANTINE_MIB = 16 };
#else
enum { QUARANTINE_MIB = 0 };
#endif

/* First, while the peak is still low. */
TEST(a_gigabyte_file_passes_in_flat_memory)
{
    struct members *m = *state;
    link_up(m);
    const long before = peak_kib();
    struct pg_payload *file = sparse_payload(GIB);
    m->bob.inbox = device_payload("/dev/null", GIB);
    say(&m->ada, "big", file);
    pg_payload_drop(file);

    RUN_UNTIL(m, m->bob.messages == 1);
    assert_string_equal(pg_buf_text(&m->bob.heard), "big+ ");
    assert_in_range(peak_kib() - before, 0, (16 + QUARANTINE_MIB) * 1024);
}

TEST(members_meet_and_talk_both_ways)
{
    struct members *m = *state;
    link_up(m);
    assert_true(pg_id_equal(&m->ada.peer, &m->bob.identity.id));
    assert_true(pg_id_equal(&m->bob.peer, &m->ada.identity.id));
    assert_int_equal(m->ada.link, 1);
    assert_true(m->bob.link & PG_LINK_ACCEPTED);
    assert_true(pg_address_equal(&m->ada.remote, &m->bob.address));
    assert_true(pg_address_is_loopback(&m->bob.remote));

    say(&m->ada, "one", NULL);
    say(&m->ada, "", NULL);
    say(&m->ada, "two", NULL);
    say(&m->bob, "back", NULL);
    RUN_UNTIL(m, m->bob.messages == 3 && m->ada.messages == 1);
    assert_string_equal(pg_buf_text(&m->bob.heard), "one  two ");
    assert_string_equal(pg_buf_text(&m->ada.heard), "back ");
}

static struct pg_payload *new_payload(bool in_memory, uint64_t size)
{
    struct pg_error error;
    return in_memory ? pg_payload_in_memory(size, &error) : sparse_payload(size);
}

TEST(payloads_pass_between_memory_and_files_unchanged)
{
    enum { SIZE = 3000001 };
    struct members *m = *state;
    uint8_t *sent = pg_alloc(SIZE, 1), *received = pg_alloc(SIZE, 1);
    link_up(m);
    for (int kinds = 0; kinds < 4; kinds++) {
        struct pg_payload *from = new_payload(kinds & 1, SIZE);
        pg_payload_drop(m->bob.inbox);
        m->bob.inbox = new_payload(kinds & 2, SIZE);
        randombytes_buf_deterministic(sent, SIZE, (uint8_t[randombytes_SEEDBYTES]){(uint8_t)kinds});
        assert_true(pg_file_write_at(from->fd, sent, SIZE, 0));

        say(&m->ada, "data", from);
        RUN_UNTIL(m, m->bob.messages > kinds);
        assert_true(pg_file_read_at(m->bob.inbox->fd, received, SIZE, 0));
        assert_int_equal(memcmp(sent, received, SIZE), 0);
        assert_int_equal(from->references, 1);
        pg_payload_drop(from);
    }
    free(sent);
    free(received);
}

TEST(a_heartbeat_overtakes_a_payload_that_is_under_way)
{
    struct members *m = *state;
    struct pg_payload *file = sparse_payload(GIB / 16), *empty = sparse_payload(0);
    m->bob.inbox = device_payload("/dev/null", file->size);
    link_up(m);
    say(&m->ada, "first", file);
    say(&m->ada, "empty", empty);
    say(&m->ada, "second", file);
    pg_payload_drop(file);
    pg_payload_drop(empty);

    RUN_UNTIL(m, m->bob.admits == 1);
    say(&m->ada, "beat", NULL);
    RUN_UNTIL(m, m->bob.messages == 4);
    assert_string_equal(pg_buf_text(&m->bob.heard), "beat first+ empty second+ ");
}

/* At that cap the payload would take days. */
TEST(an_upload_cap_holds_back_payloads_and_nothing_else)
{
    struct members *m = *state;
    struct pg_payload *file = sparse_payload(GIB / 1024);
    m->bob.inbox = device_payload("/dev/null", file->size);
    link_up(m);
    pg_transport_limit_upload(m->ada.transport, 1);
    say(&m->ada, "rows", file);
    pg_payload_drop(file);
    for (int beats = 1; beats <= 100; beats++) {
        say(&m->ada, "beat", NULL);
        RUN_UNTIL(m, m->bob.messages >= beats);
    }
    assert_null(strchr(pg_buf_text(&m->bob.heard), '+'));

    pg_transport_limit_upload(m->ada.transport, GIB / 256);
    RUN_UNTIL(m, m->bob.messages == 101);
}

/* Uncompressed, it would take ten minutes. */
TEST(a_slow_link_carries_its_payloads_compressed)
{
    enum { SIZE = 20 << 20 };
    struct members *m = *state;
    struct pg_payload *from = new_payload(true, SIZE);
    m->bob.inbox = new_payload(true, SIZE);
    for (size_t i = 0; i < SIZE; i++)
        from->bytes[i] = (uint8_t)(i >> 16);
    link_up(m);
    pg_transport_limit_upload(m->ada.transport, 32 << 10);
    say(&m->ada, "rows", from);
    RUN_UNTIL(m, m->bob.messages == 1);
    assert_int_equal(memcmp(from->bytes, m->bob.inbox->bytes, SIZE), 0);
    pg_payload_drop(from);
}

TEST(a_payload_that_is_not_admitted_is_skipped)
{
    struct members *m = *state;
    struct pg_payload *file = sparse_payload(500000);
    link_up(m);
    say(&m->ada, "unwanted", file);
    RUN_UNTIL(m, m->bob.admits == 1);

    m->bob.inbox = sparse_payload(file->size);
    say(&m->ada, "wanted", file);
    pg_payload_drop(file);
    RUN_UNTIL(m, m->bob.messages == 1);
    assert_int_equal(m->bob.admits, 2);
    assert_string_equal(pg_buf_text(&m->bob.heard), "wanted+ ");
}

TEST(a_full_disk_is_reported_and_the_link_lives)
{
    struct members *m = *state;
    struct pg_payload *file = sparse_payload(500000);
    m->bob.inbox = device_payload("/dev/full", file->size);
    link_up(m);
    say(&m->ada, "data", file);
    pg_payload_drop(file);
    RUN_UNTIL(m, m->bob.messages == 1);
    assert_int_equal(m->bob.inbox->write_errno, ENOSPC);

    say(&m->ada, "more", NULL);
    RUN_UNTIL(m, m->bob.messages == 2);
}

TEST(a_file_that_cannot_be_read_ends_the_link)
{
    struct members *m = *state;
    struct pg_payload *file = sparse_payload(200000);
    file->size *= 2; /* as if it had been truncated */
    m->bob.inbox = sparse_payload(file->size);
    link_up(m);
    say(&m->ada, "data", file);
    pg_payload_drop(file);
    RUN_UNTIL(m, m->ada.downs == 1 && m->bob.downs == 1);
    assert_contains(m->ada.reason, "cannot read a file");
    assert_int_equal(m->bob.messages, 0);
}

TEST(last_words_arrive_though_payloads_are_flowing_both_ways)
{
    struct members *m = *state;
    struct pg_payload *file = sparse_payload(GIB);
    link_up(m);
    say(&m->ada, "big", file);
    say(&m->bob, "big", file);
    RUN_UNTIL(m, m->ada.admits == 1 && m->bob.admits == 1);

    say(&m->ada, "bye", NULL);
    pg_transport_hang_up(m->ada.transport, m->ada.link);
    say(&m->ada, "too late", NULL);
    say(&m->bob, "unheard", NULL);
    RUN_UNTIL(m, m->bob.downs == 1);
    assert_string_equal(pg_buf_text(&m->bob.heard), "bye ");
    assert_contains(m->bob.reason, "closed the connection");
    assert_int_equal(m->ada.messages + m->ada.downs, 0);
    assert_int_equal(file->references, 1);
    pg_payload_drop(file);

    say(&m->bob, "to a link that has ended", NULL);
    pg_transport_hang_up(m->bob.transport, m->bob.link);
}

static void close_transport(struct member *member)
{
    say(member, "closing", NULL);
    pg_transport_close(member->transport);
    member->transport = NULL;
}

TEST(a_hook_may_close_the_transport)
{
    struct members *m = *state;
    link_up(m);
    m->bob.react = close_transport;
    say(&m->ada, "one", NULL);
    say(&m->ada, "two", NULL);
    RUN_UNTIL(m, m->ada.downs == 1);
    assert_string_equal(pg_buf_text(&m->bob.heard), "one ");
    assert_string_equal(pg_buf_text(&m->ada.heard), "closing ");
    assert_int_equal(m->bob.downs, 0);
}

TEST(a_dial_that_is_hung_up_is_not_heard_of_again)
{
    struct members *m = *state;
    pg_transport_dial(m->ada.transport, 50, &m->bob.address);
    pg_transport_hang_up(m->ada.transport, 50);
    pg_transport_dial(m->ada.transport, 51, &(struct pg_address){0}); /* fails at once */
    pg_transport_hang_up(m->ada.transport, 51);
    link_up(m);
    assert_int_equal(m->ada.ups, 1);
    assert_int_equal(m->ada.link, 1);
    assert_int_equal(m->ada.downs + m->bob.downs, 0);
}

TEST(a_port_in_use_is_an_error_with_a_remedy)
{
    struct members *m = *state;
    struct pg_error error;
    assert_null(pg_transport_open(&m->loop, &m->bob.address, &m->ada.identity, &m->swarm,
                                  &(struct pg_transport_hooks){0}, &error));
    assert_contains(error.text, pg_address_format(&m->bob.address).text);
    assert_contains(error.text, "give --listen another port");
}

int main(void)
{
#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, make_members, free_members)
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(a_gigabyte_file_passes_in_flat_memory),
        WITH_FIXTURE(members_meet_and_talk_both_ways),
        WITH_FIXTURE(payloads_pass_between_memory_and_files_unchanged),
        WITH_FIXTURE(a_heartbeat_overtakes_a_payload_that_is_under_way),
        WITH_FIXTURE(an_upload_cap_holds_back_payloads_and_nothing_else),
        WITH_FIXTURE(a_slow_link_carries_its_payloads_compressed),
        WITH_FIXTURE(a_payload_that_is_not_admitted_is_skipped),
        WITH_FIXTURE(a_full_disk_is_reported_and_the_link_lives),
        WITH_FIXTURE(a_file_that_cannot_be_read_ends_the_link),
        WITH_FIXTURE(last_words_arrive_though_payloads_are_flowing_both_ways),
        WITH_FIXTURE(a_hook_may_close_the_transport),
        WITH_FIXTURE(a_dial_that_is_hung_up_is_not_heard_of_again),
        WITH_FIXTURE(a_port_in_use_is_an_error_with_a_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
