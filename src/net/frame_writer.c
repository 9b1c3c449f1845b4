#include "net/frame_writer.h"

#include <sodium.h>
#include <zstd.h>

#include "base/alloc.h"
#include "net/wire.h"

enum {
    BULK_STREAM = 1,
    BODY_SIZE = 60 * 1024, /* whole pages, for a receiver that writes to a file */
    PACKING_LEVEL = 1,
};

struct pg_queued {
    struct pg_queued *next;
    struct pg_outgoing payload;
    uint64_t payload_sent;
    bool opened, finished;
    size_t size, sent;
    uint8_t message[];
};

static void release(const struct pg_outgoing *payload)
{
    if (payload && payload->release)
        payload->release(payload->handle);
}

static uint64_t memory_of(const struct pg_outgoing *payload)
{
    return payload->bytes ? payload->size : 0;
}

static bool has_room_for_payload(const struct pg_frame_writer *writer, struct pg_error *error)
{
    if (writer->payloads < PG_PAYLOADS_FREE ||
        (writer->payloads < PG_PAYLOADS_MAX && writer->payload_memory < PG_PAYLOAD_MEMORY_MAX))
        return true;
    return pg_fail(error, PG_FAILED, "the other end is not keeping up: %zu payloads are waiting",
                   writer->payloads);
}

static bool has_room(const struct pg_frame_writer *writer, size_t size, struct pg_error *error)
{
    if (size > PG_MESSAGE_SIZE_MAX)
        return pg_fail(error, PG_FAILED, "a message of %zu bytes is over the limit of 1 MiB", size);
    if (writer->backlog + sizeof(struct pg_queued) + size > PG_BACKLOG_MAX)
        return pg_fail(error, PG_FAILED, "the other end is not keeping up: %d MiB are waiting",
                       PG_BACKLOG_MAX >> 20);
    return true;
}

bool pg_frame_writer_add(struct pg_frame_writer *writer, struct pg_bytes message,
                         const struct pg_outgoing *payload, struct pg_error *error)
{
    if (!has_room(writer, message.size, error) ||
        (payload && !has_room_for_payload(writer, error))) {
        release(payload);
        return false;
    }
    struct pg_queued *item = pg_resize(NULL, 1, sizeof *item + message.size);
    *item = (struct pg_queued){.size = message.size};
    if (payload)
        item->payload = *payload;
    if (message.size)
        memcpy(item->message, message.data, message.size);

    struct pg_frame_queue *queue = payload ? &writer->bulk : &writer->control;
    *(queue->first ? &queue->last->next : &queue->first) = item;
    queue->last = item;
    writer->backlog += sizeof *item + item->size;
    writer->payloads += payload != NULL;
    writer->payload_memory += memory_of(&item->payload);
    return true;
}

static void pop(struct pg_frame_writer *writer, struct pg_frame_queue *queue)
{
    struct pg_queued *item = queue->first;
    queue->first = item->next;
    writer->backlog -= sizeof *item + item->size;
    writer->payloads -= queue == &writer->bulk;
    writer->payload_memory -= memory_of(&item->payload);
    release(&item->payload);
    free(item);
    if (!writer->bulk.first) { /* a quiet connection keeps no buffers */
        ZSTD_freeCCtx(writer->packer);
        writer->packer = NULL;
        pg_buf_free(&writer->packed);
    }
}

static void write_frame(struct pg_cipher *cipher, enum pg_frame_kind kind, uint8_t stream,
                        struct pg_bytes body, struct pg_buf *out)
{
    uint8_t header[PG_FRAME_HEADER_SIZE] = {(uint8_t)kind, stream};
    pg_wire_put(header + 2, 2, body.size);
    pg_cipher_seal(cipher, (struct pg_bytes){header, sizeof header}, out);
    pg_cipher_seal(cipher, body, out);
}

static void write_part(struct pg_cipher *cipher, struct pg_queued *item, uint8_t stream,
                       struct pg_buf *out)
{
    const struct pg_bytes body = {item->message + item->sent,
                                  PG_MIN(item->size - item->sent, (size_t)BODY_SIZE)};
    item->sent += body.size;
    item->finished = item->sent == item->size && item->payload.size == 0;
    write_frame(cipher, item->finished ? PG_FRAME_LAST : PG_FRAME_PART, stream, body, out);
}

static void write_open(struct pg_cipher *cipher, struct pg_queued *item, uint8_t stream,
                       struct pg_buf *out)
{
    uint8_t size[PG_FRAME_OPEN_SIZE];
    pg_wire_put(size, sizeof size, item->payload.size);
    write_frame(cipher, PG_FRAME_OPEN, stream, (struct pg_bytes){size, sizeof size}, out);
    item->opened = true;
}

/* It is `plain` itself unless it is smaller. */
static struct pg_bytes compress(struct pg_frame_writer *writer, struct pg_bytes plain)
{
    if (!writer->packer && !(writer->packer = ZSTD_createCCtx()))
        return plain;
    uint8_t *to = pg_buf_reserve(&writer->packed, plain.size);
    const size_t size = ZSTD_compressCCtx(writer->packer, to, plain.size - 1, plain.data,
                                          plain.size, PACKING_LEVEL);
    return ZSTD_isError(size) ? plain : (struct pg_bytes){to, size};
}

bool pg_frame_writer_stream(struct pg_frame_writer *writer, bool pack, struct pg_buf *out,
                            struct pg_piece *piece, struct pg_error *error)
{
    enum { BODY_AT = PG_FRAME_HEADER_SIZE + PG_NOISE_TAG_SIZE };
    struct pg_queued *item = writer->bulk.first;
    const struct pg_outgoing *payload = &item->payload;
    struct pg_bytes plain = {.size = PG_MIN(payload->size - item->payload_sent, (size_t)BODY_SIZE)};
    if (payload->bytes) {
        plain.data = payload->bytes + item->payload_sent;
    } else {
        /* Read to where the body will lie, and encrypt it there. */
        uint8_t *room = pg_buf_reserve(out, BODY_AT + plain.size + PG_NOISE_TAG_SIZE) + BODY_AT;
        if (!payload->read(payload->handle, item->payload_sent, room, plain.size, error))
            return false;
        plain.data = room;
    }
    pack &= !payload->verbatim;
    const struct pg_bytes body = pack ? compress(writer, plain) : plain;
    write_frame(&writer->cipher, body.size < plain.size ? PG_FRAME_PACKED : PG_FRAME_DATA,
                BULK_STREAM, body, out);
    item->payload_sent += plain.size;
    item->finished = item->payload_sent == payload->size;
    *piece = (struct pg_piece){plain.size, body.size, pack, item->finished};
    return true;
}

bool pg_frame_writer_can_stream(const struct pg_frame_writer *writer)
{
    const struct pg_queued *item = writer->bulk.first;
    return writer->streams && !writer->control.first && !writer->holds_bulk && item &&
           item->opened && !item->finished && item->payload.size >= PG_LARGE_PAYLOAD;
}

bool pg_frame_writer_fill(struct pg_frame_writer *writer, struct pg_buf *out,
                          struct pg_error *error)
{
    if (writer->bulk.first && writer->bulk.first->finished)
        pop(writer, &writer->bulk);
    while (out->size < BODY_SIZE && !pg_frame_writer_can_stream(writer) &&
           (writer->control.first || (writer->bulk.first && !writer->holds_bulk))) {
        struct pg_frame_queue *queue = writer->control.first ? &writer->control : &writer->bulk;
        const uint8_t stream = writer->control.first ? PG_CONTROL_STREAM : BULK_STREAM;
        struct pg_queued *item = queue->first;
        struct pg_piece piece;
        if (queue == &writer->control || item->sent < item->size || item->payload.size == 0)
            write_part(&writer->cipher, item, stream, out);
        else if (!item->opened)
            write_open(&writer->cipher, item, stream, out);
        else if (!pg_frame_writer_stream(writer, false, out, &piece, error))
            return false;
        if (item->finished)
            pop(writer, queue);
    }
    return true;
}

void pg_frame_writer_drop_bulk(struct pg_frame_writer *writer)
{
    while (writer->bulk.first)
        pop(writer, &writer->bulk);
}

void pg_frame_writer_free(struct pg_frame_writer *writer)
{
    pg_frame_writer_drop_bulk(writer);
    while (writer->control.first)
        pop(writer, &writer->control);
    sodium_memzero(writer, sizeof *writer);
}
