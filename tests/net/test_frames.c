#include "support/test.h"

#include <zstd.h>

#include "base/rng.h"
#include "net/frame_reader.h"
#include "net/frame_writer.h"
#include "net/wire.h"

enum { NOISE_SIZE = 2 << 20 };

/* A writer and a reader with the same key, all zeros. Messages and payloads are cut from `noise`.
 */
struct line {
    struct pg_frame_writer writer;
    struct pg_frame_reader reader;
    struct pg_buf wire;
    struct pg_buf log; /* a line for each whole message that arrived */
    struct pg_buf payloads[PG_STREAMS];
    struct pg_error error;
    struct pg_rng rng;
    int held; /* payloads not yet released */
    uint8_t noise[NOISE_SIZE];
};

static int make_line(void **state)
{
    struct line *line = *state = pg_alloc(1, sizeof *line);
    line->rng = pg_rng_seeded(1);
    for (size_t i = 0; i < NOISE_SIZE; i += 8)
        pg_wire_put(line->noise + i, 8, pg_rng_next(&line->rng));
    return 0;
}

static int free_line(void **state)
{
    struct line *line = *state;
    pg_frame_writer_free(&line->writer);
    pg_frame_reader_free(&line->reader);
    assert_int_equal(line->held, 0);
    for (size_t i = 0; i < PG_STREAMS; i++)
        pg_buf_free(&line->payloads[i]);
    pg_buf_free(&line->wire);
    pg_buf_free(&line->log);
    free(line);
    return 0;
}

static bool read_noise(void *handle, uint64_t offset, uint8_t *to, size_t size,
                       struct pg_error *error)
{
    const struct line *line = handle;
    if (offset + size > NOISE_SIZE)
        return pg_fail(error, PG_FAILED, "past the end");
    memcpy(to, line->noise + offset, size);
    return true;
}

static void release(void *handle)
{
    ((struct line *)handle)->held--;
}

static bool add_control(struct line *line, size_t size)
{
    return pg_frame_writer_add(&line->writer, (struct pg_bytes){line->noise, size}, NULL,
                               &line->error);
}

static bool add_bulk(struct line *line, size_t size, uint64_t payload_size, bool mapped)
{
    const struct pg_outgoing payload = {
        payload_size, mapped ? line->noise : NULL, line, read_noise, release, false};
    line->held++;
    return pg_frame_writer_add(&line->writer, (struct pg_bytes){line->noise, size}, &payload,
                               &line->error);
}

static void record(struct line *line, const struct pg_arrival *arrival)
{
    struct pg_buf *payload = &line->payloads[arrival->stream];
    if (arrival->kind == PG_ARRIVED_OPENING && arrival->size % 2) {
        uint8_t *target = pg_buf_reserve(payload, arrival->size);
        pg_frame_reader_direct(&line->reader, arrival->stream, target);
    } else if (arrival->kind == PG_ARRIVED_DATA) {
        assert_int_equal(arrival->offset, payload->size);
        if (arrival->size % 2)
            payload->size += arrival->data.size;
        else
            pg_buf_add(payload, arrival->data.data, arrival->data.size);
    }
    if (payload->size < arrival->size)
        return;
    assert_memory_equal(arrival->message.data, line->noise, arrival->message.size);
    assert_memory_equal(payload->data, line->noise, payload->size);
    pg_buf_printf(&line->log, "%zu+%zu ", arrival->message.size, payload->size);
    pg_buf_free(payload);
}

/* Hand the reader what is on the wire, in pieces of random sizes. */
static bool deliver(struct line *line)
{
    struct pg_bytes rest = pg_buf_bytes(&line->wire);
    line->wire.size = 0;
    while (rest.size > 0) {
        const size_t size = 1 + pg_rng_below(&line->rng, 1U << pg_rng_below(&line->rng, 18));
        struct pg_bytes input = pg_wire_take(&rest, PG_MIN(size, rest.size));
        struct pg_arrival arrival;
        do {
            if (!pg_frame_reader_next(&line->reader, &input, &arrival, &line->error))
                return false;
            if (arrival.kind != PG_ARRIVED_NOTHING)
                record(line, &arrival);
        } while (arrival.kind != PG_ARRIVED_NOTHING);
    }
    return true;
}

static bool step(struct line *line)
{
    assert_ok(pg_frame_writer_fill(&line->writer, &line->wire, &line->error), &line->error);
    const size_t size = line->wire.size;
    assert_true(size < 128 * 1024);
    assert_ok(deliver(line), &line->error);
    return size > 0;
}

static const char *drain(struct line *line)
{
    while (step(line))
        continue;
    return pg_buf_text(&line->log);
}

TEST(every_size_of_message_and_payload_arrives_whole)
{
    struct line *line = *state;
    const size_t sizes[] = {0, 1, 61439, 61440, 61441, 122880, PG_MESSAGE_SIZE_MAX};
    for (size_t i = 0; i < PG_COUNT(sizes); i++) {
        for (size_t j = 0; j < PG_COUNT(sizes); j++) {
            assert_true(add_bulk(line, sizes[i], sizes[j], i % 2));
            char *expected = pg_format("%zu+%zu ", sizes[i], sizes[j]);
            assert_string_equal(drain(line), expected);
            assert_int_equal(line->held, 0);
            line->log.size = 0;
            free(expected);
        }
    }
}

TEST(control_messages_overtake_and_each_kind_keeps_its_order)
{
    struct line *line = *state;
    assert_true(add_bulk(line, 1, 1000000, true));
    assert_true(add_bulk(line, 2, 0, true));
    assert_true(add_bulk(line, 3, 5, false));
    assert_true(step(line));

    assert_true(add_control(line, 4));
    assert_true(step(line));
    assert_string_equal(pg_buf_text(&line->log), "4+0 ");

    assert_true(add_control(line, PG_MESSAGE_SIZE_MAX));
    assert_true(add_control(line, 0));
    assert_string_equal(drain(line), "4+0 1048576+0 0+0 1+1000000 2+0 3+5 ");
}

TEST(control_messages_still_leave_after_the_bulk_is_dropped)
{
    struct line *line = *state;
    assert_true(add_bulk(line, 1, 1000000, true));
    assert_true(step(line));
    assert_true(add_control(line, 2));
    pg_frame_writer_drop_bulk(&line->writer);
    assert_int_equal(line->held, 0);
    assert_string_equal(drain(line), "2+0 ");
}

TEST(the_writer_refuses_what_is_over_its_limits)
{
    struct line *line = *state;
    assert_false(add_bulk(line, PG_MESSAGE_SIZE_MAX + 1, 1, true));
    assert_contains(line->error.text, "over the limit of 1 MiB");

    for (int i = 1; i < PG_BACKLOG_MAX / PG_MESSAGE_SIZE_MAX; i++)
        assert_true(add_control(line, PG_MESSAGE_SIZE_MAX));
    assert_false(add_control(line, PG_MESSAGE_SIZE_MAX));
    assert_contains(line->error.text, "not keeping up");

    while (line->log.size == 0)
        assert_true(step(line));
    assert_true(add_control(line, PG_MESSAGE_SIZE_MAX));
}

TEST(payloads_cannot_pile_up_for_a_reader_that_has_stopped)
{
    struct line *line = *state;
    for (int i = 0; i < PG_PAYLOADS_MAX; i++)
        assert_true(add_bulk(line, 1, 1, false));
    assert_false(add_bulk(line, 1, 1, false));
    assert_contains(line->error.text, "512 payloads");

    pg_frame_writer_drop_bulk(&line->writer);
    const struct pg_outgoing huge = {.size = PG_PAYLOAD_MEMORY_MAX, .bytes = (const uint8_t *)""};
    for (int i = 0; i <= PG_PAYLOADS_FREE; i++)
        assert_int_equal(
            pg_frame_writer_add(&line->writer, (struct pg_bytes){0}, &huge, &line->error),
            i < PG_PAYLOADS_FREE);
}

static void forge(struct line *line, uint8_t kind, uint8_t stream, const void *body, size_t size)
{
    const uint8_t header[] = {kind, stream, (uint8_t)(size >> 8), (uint8_t)size};
    pg_cipher_seal(&line->writer.cipher, (struct pg_bytes){header, sizeof header}, &line->wire);
    pg_cipher_seal(&line->writer.cipher, (struct pg_bytes){body, size}, &line->wire);
}

static void forge_open(struct line *line, uint8_t stream, uint64_t size)
{
    uint8_t body[PG_FRAME_OPEN_SIZE];
    pg_wire_put(body, sizeof body, size);
    forge(line, PG_FRAME_OPEN, stream, body, sizeof body);
}

TEST(streams_may_interleave)
{
    struct line *line = *state;
    forge(line, PG_FRAME_PART, 15, line->noise, 2);
    forge_open(line, 3, 10);
    forge(line, PG_FRAME_DATA, 3, line->noise, 4);
    forge_open(line, 15, 7);
    forge(line, PG_FRAME_DATA, 15, line->noise, 7);
    forge(line, PG_FRAME_DATA, 3, line->noise + 4, 6);
    assert_ok(deliver(line), &line->error);
    assert_string_equal(pg_buf_text(&line->log), "2+7 0+10 ");
}

/* Then starts again with a new reader. */
static void assert_refused(struct line *line, const char *why)
{
    assert_false(deliver(line));
    assert_contains(line->error.text, why);
    pg_frame_reader_free(&line->reader);
    line->reader = (struct pg_frame_reader){0};
    line->writer.cipher.nonce = 0;
}

TEST(a_member_that_breaks_the_protocol_is_refused)
{
    struct line *line = *state;
    forge(line, 9, 0, line->noise, 1);
    assert_refused(line, "unknown kind");
    forge(line, PG_FRAME_LAST, PG_STREAMS, line->noise, 1);
    assert_refused(line, "out of range");
    forge(line, PG_FRAME_LAST, 0, line->noise, PG_FRAME_BODY_MAX + 1);
    assert_refused(line, "out of range");
    for (size_t sent = 0; sent <= PG_MESSAGE_SIZE_MAX; sent += PG_FRAME_BODY_MAX)
        forge(line, PG_FRAME_PART, 0, line->noise, PG_FRAME_BODY_MAX);
    assert_refused(line, "over 1 MiB");

    forge_open(line, PG_CONTROL_STREAM, 1);
    assert_refused(line, "control stream");
    forge(line, PG_FRAME_OPEN, 1, line->noise, PG_FRAME_OPEN_SIZE + 1);
    assert_refused(line, "malformed payload size");
    forge_open(line, 1, 0);
    assert_refused(line, "malformed payload size");
    forge_open(line, 1, UINT64_MAX);
    assert_refused(line, "malformed payload size");

    forge(line, PG_FRAME_DATA, 1, line->noise, 1);
    assert_refused(line, "more data than it announced");
    forge_open(line, 1, 3);
    forge(line, PG_FRAME_DATA, 1, line->noise, 4);
    assert_refused(line, "more data than it announced");
    forge_open(line, 1, 4);
    forge_open(line, 1, 4);
    assert_refused(line, "in the middle of a payload");
    assert_int_equal(line->log.size, 0);
}

/* Returns the bytes that the payload took on the wire. */
static size_t stream_packed(struct line *line, uint64_t size, bool mapped)
{
    struct pg_piece piece = {0};
    size_t sent = 0;
    line->writer.streams = true;
    assert_true(add_bulk(line, 1, size, mapped));
    assert_true(step(line));
    while (!piece.is_last) {
        assert_true(pg_frame_writer_can_stream(&line->writer));
        assert_true(pg_frame_writer_stream(&line->writer, true, &line->wire, &piece, &line->error));
        sent += piece.sent;
        assert_ok(deliver(line), &line->error);
    }
    assert_false(step(line));
    assert_int_equal(line->held, 0);
    return sent;
}

TEST(pieces_are_compressed_only_where_that_makes_them_smaller)
{
    struct line *line = *state;
    assert_int_equal(stream_packed(line, 200000, true), 200000);
    memset(line->noise + 100000, 7, 900000);
    assert_in_range(stream_packed(line, 1000000, false), 100000, 102000);
    assert_in_range(stream_packed(line, 1000001, true), 100000, 102000);
    assert_string_equal(drain(line), "1+200000 1+1000000 1+1000001 ");
}

static void forge_packed(struct line *line, uint64_t announced, size_t size, size_t copies)
{
    uint8_t body[200];
    size_t length = 0;
    while (copies--)
        length += ZSTD_compress(body + length, sizeof body - length, line->noise, size, 1);
    forge_open(line, 1, announced);
    forge(line, PG_FRAME_PACKED, 1, body, length);
}

TEST(compressed_data_cannot_outgrow_its_payload_or_a_frame)
{
    struct line *line = *state;
    memset(line->noise, 0, NOISE_SIZE);
    forge_packed(line, 1001, 1002, 1);
    assert_refused(line, "malformed or too long");
    forge_packed(line, NOISE_SIZE, PG_FRAME_BODY_MAX + 1, 1);
    assert_refused(line, "malformed or too long");
    forge_packed(line, 1000, 0, 1);
    assert_refused(line, "malformed or too long");
    forge_packed(line, 1000, 100, 2);
    assert_refused(line, "malformed or too long");
    forge_open(line, 1, 1000);
    forge(line, PG_FRAME_PACKED, 1, "not zstd", 8);
    assert_refused(line, "malformed or too long");
    forge_packed(line, 1000, 1000, 1);
    assert_ok(deliver(line), &line->error);
    assert_string_equal(pg_buf_text(&line->log), "0+1000 ");
}

TEST(a_replayed_frame_is_refused)
{
    struct line *line = *state;
    forge(line, PG_FRAME_LAST, 0, line->noise, 1);
    line->writer.cipher.nonce = 0;
    forge(line, PG_FRAME_LAST, 0, line->noise, 1);
    assert_refused(line, "changed or damaged");
    assert_string_equal(pg_buf_text(&line->log), "1+0 ");
}

int main(void)
{
#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, make_line, free_line)
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(every_size_of_message_and_payload_arrives_whole),
        WITH_FIXTURE(control_messages_overtake_and_each_kind_keeps_its_order),
        WITH_FIXTURE(control_messages_still_leave_after_the_bulk_is_dropped),
        WITH_FIXTURE(the_writer_refuses_what_is_over_its_limits),
        WITH_FIXTURE(payloads_cannot_pile_up_for_a_reader_that_has_stopped),
        WITH_FIXTURE(streams_may_interleave),
        WITH_FIXTURE(a_member_that_breaks_the_protocol_is_refused),
        WITH_FIXTURE(a_replayed_frame_is_refused),
        WITH_FIXTURE(pieces_are_compressed_only_where_that_makes_them_smaller),
        WITH_FIXTURE(compressed_data_cannot_outgrow_its_payload_or_a_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
