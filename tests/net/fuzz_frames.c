/* The input is frames in the clear, each a header and a body. They are encrypted here, as a member
 * would, so that the fuzzer reaches what lies behind the tags. The same bytes also go, as they are,
 * to a node that is waiting for a handshake. */
#include <assert.h>

#include "base/alloc.h"
#include "net/channel.h"
#include "net/wire.h"

enum { TARGET_MAX = 4096 };

static void seal_frames(struct pg_bytes clear, struct pg_buf *wire)
{
    struct pg_cipher cipher = {0};
    while (clear.size >= PG_FRAME_HEADER_SIZE) {
        const struct pg_bytes header = pg_wire_take(&clear, PG_FRAME_HEADER_SIZE);
        const size_t length = pg_wire_get(header.data + 2, 2);
        pg_cipher_seal(&cipher, header, wire);
        pg_cipher_seal(&cipher, pg_wire_take(&clear, PG_MIN(length, clear.size)), wire);
    }
}

/* Targets are of the exact size, so that the sanitizer sees any write past one. */
static bool read_all(struct pg_frame_reader *reader, struct pg_bytes input, uint8_t **targets)
{
    struct pg_arrival arrival;
    struct pg_error error;
    while (pg_frame_reader_next(reader, &input, &arrival, &error)) {
        if (arrival.kind == PG_ARRIVED_NOTHING)
            return true;
        assert(arrival.message.size <= PG_MESSAGE_SIZE_MAX);
        assert(arrival.offset + arrival.data.size <= arrival.size);
        if (arrival.kind == PG_ARRIVED_OPENING && arrival.size <= TARGET_MAX) {
            targets[arrival.stream] = pg_resize(targets[arrival.stream], arrival.size, 1);
            pg_frame_reader_direct(reader, arrival.stream, targets[arrival.stream]);
        }
    }
    return false;
}

static void fuzz_reader(struct pg_bytes clear)
{
    struct pg_buf wire = {0};
    struct pg_frame_reader reader = {0};
    uint8_t *targets[PG_STREAMS] = {0};
    seal_frames(clear, &wire);

    const size_t piece = 1 + clear.size % 97;
    struct pg_bytes rest = pg_buf_bytes(&wire);
    while (rest.size > 0 &&
           read_all(&reader, pg_wire_take(&rest, PG_MIN(piece, rest.size)), targets))
        continue;

    for (size_t i = 0; i < PG_STREAMS; i++)
        free(targets[i]);
    pg_frame_reader_free(&reader);
    pg_buf_free(&wire);
}

static void fuzz_handshake(struct pg_bytes input)
{
    const struct pg_credentials own = {0};
    struct pg_handshake handshake;
    struct pg_buf reply = {0};
    struct pg_error error;
    pg_handshake_start(&handshake, &own, false, own.psk, &reply);
    pg_handshake_receive(&handshake, &input, &reply, &error);
    assert(reply.size == 0 && !handshake.done);
    pg_handshake_end(&handshake);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader((struct pg_bytes){data, size});
    fuzz_handshake((struct pg_bytes){data, size});
    return 0;
}
