/* net/wire.h: big-endian numbers, and bytes that arrive in arbitrary pieces. */
#ifndef PG_NET_WIRE_H
#define PG_NET_WIRE_H

#include <stdbool.h>

#include "base/buf.h"

static inline void pg_wire_put(uint8_t *to, size_t width, uint64_t value)
{
    for (size_t i = width; i-- > 0; value >>= 8)
        to[i] = (uint8_t)value;
}

static inline uint64_t pg_wire_get(const uint8_t *from, size_t width)
{
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | from[i];
    return value;
}

/* Split the first `size` bytes off `bytes`, which has that many. */
static inline struct pg_bytes pg_wire_take(struct pg_bytes *bytes, size_t size)
{
    struct pg_bytes taken = {bytes->data, size};
    bytes->data += size;
    bytes->size -= size;
    return taken;
}

/* Take `size` > 0 bytes from `input` as one piece, valid until the next call. They are copied only
 * if they span calls: then this keeps what there is in `carry` and returns false. */
bool pg_wire_gather(struct pg_buf *carry, struct pg_bytes *input, size_t size,
                    struct pg_bytes *whole);

#endif
