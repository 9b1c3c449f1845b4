/* net/frame_writer.h: queued messages become frames, control messages first.
 * Nothing is encrypted until it is asked for, which is what lets one message overtake another. */
#ifndef PG_NET_FRAME_WRITER_H
#define PG_NET_FRAME_WRITER_H

#include "base/error.h"
#include "net/frame.h"

/* What may wait for a reader that is slow, or has stopped. */
enum {
    PG_BACKLOG_MAX = 64 << 20,       /* bytes of messages, not counting payloads */
    PG_PAYLOADS_MAX = 512,           /* each holds a descriptor */
    PG_PAYLOADS_FREE = 3,            /* this many may be of any size */
    PG_PAYLOAD_MEMORY_MAX = 1 << 30, /* with more, the bytes that they hold in memory */
};

/* A payload to send. If it is empty the message arrives alone, in a payload's turn. */
struct pg_outgoing {
    uint64_t size;
    const uint8_t *bytes; /* or NULL, to have them read */
    void *handle;
    bool (*read)(void *handle, uint64_t offset, uint8_t *to, size_t size, struct pg_error *error);
    void (*release)(void *handle); /* called once, whether or not it was sent; may be NULL */
    bool verbatim;                 /* it is never compressed */
};

struct pg_frame_queue {
    struct pg_queued *first, *last;
};

/* Zero-initialised means empty. Set `cipher` before asking for frames, and the next two at any
 * time; the rest is private. */
struct pg_frame_writer {
    struct pg_cipher cipher;
    bool holds_bulk; /* the messages with payloads are to wait */
    bool streams;    /* large payloads are left for pg_frame_writer_stream() */
    struct pg_frame_queue control, bulk;
    size_t backlog, payloads;
    uint64_t payload_memory;
    struct ZSTD_CCtx_s *packer;
    struct pg_buf packed;
};

/* Copies both; `payload` may be NULL. Fails if the message or the backlog is too large. */
bool pg_frame_writer_add(struct pg_frame_writer *writer, struct pg_bytes message,
                         const struct pg_outgoing *payload, struct pg_error *error);

/* Append frames to `out` until it holds about 60 KiB or none is left. Ask only when the connection
 * can take them: whatever is added later waits behind these. Fails if a payload cannot be read. */
bool pg_frame_writer_fill(struct pg_frame_writer *writer, struct pg_buf *out,
                          struct pg_error *error);

/* Whether the next frame would be a piece of a large payload. */
bool pg_frame_writer_can_stream(const struct pg_frame_writer *writer);

struct pg_piece {
    size_t size, sent; /* before compression, and after */
    bool was_tried, is_last;
};

/* Append that frame, compressed if `pack` is set and that makes it smaller. Call it again at will
 * until the last piece, and then pg_frame_writer_fill(). It may be on another thread than
 * pg_frame_writer_add(), at the same time. */
bool pg_frame_writer_stream(struct pg_frame_writer *writer, bool pack, struct pg_buf *out,
                            struct pg_piece *piece, struct pg_error *error);

static inline bool pg_frame_writer_has_bulk(const struct pg_frame_writer *writer)
{
    return writer->bulk.first != NULL;
}

/* Give up on the messages with payloads, even one half sent. Add no more of them afterwards. */
void pg_frame_writer_drop_bulk(struct pg_frame_writer *writer);

void pg_frame_writer_free(struct pg_frame_writer *writer);

#endif
