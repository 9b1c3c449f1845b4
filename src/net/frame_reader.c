#include "net/frame_reader.h"

#include <assert.h>
#include <sodium.h>
#include <zstd.h>

#include "base/alloc.h"
#include "net/wire.h"

static bool decrypt(struct pg_frame_reader *reader, struct pg_bytes sealed, uint8_t *to,
                    struct pg_error *error)
{
    return pg_cipher_open(&reader->cipher, sealed, to) ||
           pg_fail(error, PG_FAILED, "data was changed or damaged on the way");
}

static bool broke_protocol(const char *how, struct pg_error *error)
{
    return pg_fail(error, PG_FAILED, "the other end broke the protocol: it sent %s", how);
}

static bool is_data(const struct pg_frame_reader *reader)
{
    return reader->kind == PG_FRAME_DATA || reader->kind == PG_FRAME_PACKED;
}

/* What is wrong with the header just read, or NULL. */
static const char *fault_in_header(const struct pg_frame_reader *reader)
{
    if (reader->stream >= PG_STREAMS || reader->length > PG_FRAME_BODY_MAX)
        return "a frame whose stream or length is out of range";
    const struct pg_frame_stream *stream = &reader->streams[reader->stream];
    if (stream->size > 0 && !is_data(reader))
        return "another frame in the middle of a payload";

    switch (reader->kind) {
    case PG_FRAME_PART:
    case PG_FRAME_LAST:
        return stream->message.size + reader->length > PG_MESSAGE_SIZE_MAX ? "a message over 1 MiB"
                                                                           : NULL;
    case PG_FRAME_OPEN:
        if (reader->stream == PG_CONTROL_STREAM)
            return "a payload on the control stream";
        return reader->length != PG_FRAME_OPEN_SIZE ? "a malformed payload size" : NULL;
    case PG_FRAME_DATA:
    case PG_FRAME_PACKED:
        if (reader->length == 0)
            return "an empty piece of a payload";
        return reader->length > stream->size - stream->received ? "more data than it announced"
                                                                : NULL;
    default:
        return "a frame of an unknown kind";
    }
}

static bool read_header(struct pg_frame_reader *reader, struct pg_bytes sealed,
                        struct pg_error *error)
{
    uint8_t header[PG_FRAME_HEADER_SIZE];
    if (!decrypt(reader, sealed, header, error))
        return false;
    reader->kind = header[0];
    reader->stream = header[1];
    reader->length = pg_wire_get(header + 2, 2);
    const char *fault = fault_in_header(reader);
    return !fault || broke_protocol(fault, error);
}

static bool read_part(struct pg_frame_reader *reader, struct pg_bytes sealed,
                      struct pg_arrival *arrival, struct pg_error *error)
{
    struct pg_buf *message = &reader->streams[reader->stream].message;
    if (!decrypt(reader, sealed, pg_buf_reserve(message, reader->length), error))
        return false;
    message->size += reader->length;
    reader->ended = reader->kind == PG_FRAME_LAST;
    if (reader->ended)
        arrival->kind = PG_ARRIVED_MESSAGE;
    return true;
}

static bool read_open(struct pg_frame_reader *reader, struct pg_bytes sealed,
                      struct pg_arrival *arrival, struct pg_error *error)
{
    uint8_t bytes[PG_FRAME_OPEN_SIZE];
    if (!decrypt(reader, sealed, bytes, error))
        return false;
    const uint64_t size = pg_wire_get(bytes, sizeof bytes);
    if (size == 0 || size > INT64_MAX)
        return broke_protocol("a malformed payload size", error);
    reader->streams[reader->stream].size = size;
    arrival->kind = PG_ARRIVED_OPENING;
    return true;
}

/* `size` is the room at `to`, and becomes what was used of it. The library could also read formats
 * of its own past, which no member sends and no peer should get to try. */
static bool unpack(struct pg_frame_reader *reader, struct pg_bytes sealed, uint8_t *to,
                   size_t *size, struct pg_error *error)
{
    static const uint8_t magic[] = {0x28, 0xb5, 0x2f, 0xfd};
    const size_t length = reader->length;
    uint8_t *packed = pg_buf_reserve(&reader->packed, length);
    if (!decrypt(reader, sealed, packed, error))
        return false;
    if (!reader->unpacker && !(reader->unpacker = ZSTD_createDCtx()))
        return pg_fail(error, PG_FAILED, "this node is out of memory");
    const bool is_one_frame = length > sizeof magic && memcmp(packed, magic, sizeof magic) == 0 &&
                              ZSTD_findFrameCompressedSize(packed, length) == length;
    *size = is_one_frame ? ZSTD_decompressDCtx(reader->unpacker, to, *size, packed, length) : 0;
    return (*size > 0 && !ZSTD_isError(*size)) ||
           broke_protocol("compressed data that is malformed or too long", error);
}

static bool read_data(struct pg_frame_reader *reader, struct pg_bytes sealed,
                      struct pg_arrival *arrival, struct pg_error *error)
{
    struct pg_frame_stream *stream = &reader->streams[reader->stream];
    const bool is_packed = reader->kind == PG_FRAME_PACKED;
    size_t size = is_packed ? PG_MIN(stream->size - stream->received, (size_t)PG_FRAME_BODY_MAX)
                            : reader->length;
    uint8_t *to =
        stream->target ? stream->target + stream->received : pg_buf_reserve(&reader->scratch, size);
    if (!(is_packed ? unpack(reader, sealed, to, &size, error)
                    : decrypt(reader, sealed, to, error)))
        return false;
    arrival->kind = PG_ARRIVED_DATA;
    arrival->data = (struct pg_bytes){to, size};
    arrival->offset = stream->received;
    stream->received += size;
    reader->ended = stream->received == stream->size;
    return true;
}

static bool read_body(struct pg_frame_reader *reader, struct pg_bytes sealed,
                      struct pg_arrival *arrival, struct pg_error *error)
{
    if (is_data(reader))
        return read_data(reader, sealed, arrival, error);
    if (reader->kind == PG_FRAME_OPEN)
        return read_open(reader, sealed, arrival, error);
    return read_part(reader, sealed, arrival, error);
}

static void free_buffers(struct pg_frame_reader *reader)
{
    pg_buf_free(&reader->carry);
    pg_buf_free(&reader->scratch);
    pg_buf_free(&reader->packed);
    ZSTD_freeDCtx(reader->unpacker);
    reader->unpacker = NULL;
}

/* The caller has seen the stream's last arrival. A quiet connection keeps no buffers. */
static void reset_stream(struct pg_frame_reader *reader)
{
    struct pg_frame_stream *stream = &reader->streams[reader->stream];
    pg_buf_free(&stream->message);
    *stream = (struct pg_frame_stream){0};
    free_buffers(reader);
    reader->ended = false;
}

bool pg_frame_reader_next(struct pg_frame_reader *reader, struct pg_bytes *input,
                          struct pg_arrival *arrival, struct pg_error *error)
{
    if (reader->ended)
        reset_stream(reader);
    *arrival = (struct pg_arrival){.kind = PG_ARRIVED_NOTHING};
    while (arrival->kind == PG_ARRIVED_NOTHING) {
        struct pg_bytes sealed;
        const size_t size = reader->in_body ? reader->length : PG_FRAME_HEADER_SIZE;
        if (!pg_wire_gather(&reader->carry, input, size + PG_NOISE_TAG_SIZE, &sealed))
            return true;
        if (!(reader->in_body ? read_body(reader, sealed, arrival, error)
                              : read_header(reader, sealed, error)))
            return false;
        reader->in_body = !reader->in_body;
    }
    arrival->stream = reader->stream;
    arrival->message = pg_buf_bytes(&reader->streams[reader->stream].message);
    arrival->size = reader->streams[reader->stream].size;
    return true;
}

void pg_frame_reader_direct(struct pg_frame_reader *reader, unsigned stream, uint8_t *target)
{
    assert(stream < PG_STREAMS && reader->streams[stream].size > 0);
    reader->streams[stream].target = target;
}

bool pg_frame_reader_is_streaming(const struct pg_frame_reader *reader)
{
    for (const struct pg_frame_stream *each = reader->streams; each < reader->streams + PG_STREAMS;
         each++)
        if (each->size >= PG_LARGE_PAYLOAD && each->received < each->size)
            return true;
    return false;
}

size_t pg_frame_reader_wants(const struct pg_frame_reader *reader)
{
    const size_t body = reader->in_body ? reader->length + PG_NOISE_TAG_SIZE : 0;
    return body + PG_FRAME_HEADER_SIZE + PG_NOISE_TAG_SIZE - reader->carry.size;
}

void pg_frame_reader_free(struct pg_frame_reader *reader)
{
    for (size_t i = 0; i < PG_STREAMS; i++)
        pg_buf_free(&reader->streams[i].message);
    free_buffers(reader);
    sodium_memzero(reader, sizeof *reader);
}
