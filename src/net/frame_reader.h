/* net/frame_reader.h: frames become messages and pieces of payloads. Streams may interleave. */
#ifndef PG_NET_FRAME_READER_H
#define PG_NET_FRAME_READER_H

#include "base/error.h"
#include "net/frame.h"

enum pg_arrival_kind {
    PG_ARRIVED_NOTHING, /* the input is used up */
    PG_ARRIVED_PEER,    /* the handshake is done; only a channel reports this */
    PG_ARRIVED_MESSAGE, /* a message with no payload */
    PG_ARRIVED_OPENING, /* a message whose payload of `size` bytes is to come */
    PG_ARRIVED_DATA,    /* `data` is that payload from `offset`; pieces come in order */
};

/* Its bytes are valid until the next call for an arrival. */
struct pg_arrival {
    enum pg_arrival_kind kind;
    unsigned stream;
    struct pg_bytes message, data;
    uint64_t size, offset;
};

struct pg_frame_stream {
    struct pg_buf message;
    uint64_t size, received; /* of the payload; `size` is 0 unless one is open */
    uint8_t *target;
};

/* Start from zero with `cipher` set. The rest is private. */
struct pg_frame_reader {
    struct pg_cipher cipher;
    struct pg_buf carry, scratch, packed;
    struct ZSTD_DCtx_s *unpacker;
    bool in_body; /* the header below has been read */
    bool ended;   /* and its frame was the last of a message or payload */
    uint8_t kind, stream;
    size_t length;
    struct pg_frame_stream streams[PG_STREAMS];
};

/* Consume `input` up to the next arrival. After a failure the reader can only be freed. */
bool pg_frame_reader_next(struct pg_frame_reader *reader, struct pg_bytes *input,
                          struct pg_arrival *arrival, struct pg_error *error);

/* After an opening: decrypt the stream's payload straight into `target`, which has room for it. */
void pg_frame_reader_direct(struct pg_frame_reader *reader, unsigned stream, uint8_t *target);

/* Whether some of a large payload is still to come. */
bool pg_frame_reader_is_streaming(const struct pg_frame_reader *reader);

/* The bytes from here to the end of the next header. Input of that size need not be copied. */
size_t pg_frame_reader_wants(const struct pg_frame_reader *reader);

void pg_frame_reader_free(struct pg_frame_reader *reader);

#endif
