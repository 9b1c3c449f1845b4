#include "net/wire.h"

#include "base/alloc.h"

bool pg_wire_gather(struct pg_buf *carry, struct pg_bytes *input, size_t size,
                    struct pg_bytes *whole)
{
    if (input->size == 0)
        return false;
    if (carry->size == 0 && input->size >= size) {
        *whole = pg_wire_take(input, size);
        return true;
    }
    struct pg_bytes piece = pg_wire_take(input, PG_MIN(input->size, size - carry->size));
    pg_buf_add(carry, piece.data, piece.size);
    if (carry->size < size)
        return false;
    *whole = pg_buf_bytes(carry);
    carry->size = 0;
    return true;
}
