/* net/frame.h: the frames that follow a handshake. docs/protocol.md describes them.
 * A frame is two Noise messages, a header and a body. So its length is authenticated before it is
 * believed, and a body is encrypted from, and decrypted to, the place where its bytes live. */
#ifndef PG_NET_FRAME_H
#define PG_NET_FRAME_H

#include "net/noise.h"

enum {
    PG_MESSAGE_SIZE_MAX = 1 << 20,
    PG_STREAMS = 16,
    PG_CONTROL_STREAM = 0, /* carries no payloads */

    PG_FRAME_HEADER_SIZE = 4, /* kind, stream and two bytes of length */
    PG_FRAME_BODY_MAX = PG_NOISE_MESSAGE_MAX - PG_NOISE_TAG_SIZE,
    PG_FRAME_OPEN_SIZE = 8,

    PG_LARGE_PAYLOAD = 32 << 10, /* a smaller one is encrypted sooner than another thread wakes */
};

/* On one stream, a message is PART... LAST, and one with a payload is PART... OPEN DATA... */
enum pg_frame_kind {
    PG_FRAME_PART = 1,   /* some of a message */
    PG_FRAME_LAST = 2,   /* the rest of a message that has no payload */
    PG_FRAME_OPEN = 3,   /* the message is complete; the body is the size of its payload */
    PG_FRAME_DATA = 4,   /* some of the payload */
    PG_FRAME_PACKED = 5, /* likewise, as one zstd frame */
};

#endif
