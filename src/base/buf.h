/* base/buf.h: borrowed bytes, and a buffer that grows. */
#ifndef PG_BASE_BUF_H
#define PG_BASE_BUF_H

#include <stddef.h>
#include <stdint.h>

/* Bytes that somebody else owns. */
struct pg_bytes {
    const uint8_t *data;
    size_t size;
};

/* Zero-initialised means empty. Set `size` to shorten it. */
struct pg_buf {
    uint8_t *data;
    size_t size, capacity;
};

/* Room for `size` more bytes, not yet counted in buf->size. Earlier pointers into it go stale. */
uint8_t *pg_buf_reserve(struct pg_buf *buf, size_t size);

void pg_buf_add(struct pg_buf *buf, const void *bytes, size_t size);
void pg_buf_add_text(struct pg_buf *buf, const char *text);
__attribute__((format(printf, 2, 3))) void pg_buf_printf(struct pg_buf *buf, const char *format,
                                                         ...);

/* The contents as a C string, valid until the buffer next changes. */
const char *pg_buf_text(struct pg_buf *buf);

/* The contents as a C string for the caller to free. Leaves the buffer empty. */
char *pg_buf_take(struct pg_buf *buf);

/* Leaves the buffer empty and usable. */
void pg_buf_free(struct pg_buf *buf);

static inline struct pg_bytes pg_buf_bytes(const struct pg_buf *buf)
{
    return (struct pg_bytes){buf->data, buf->size};
}

#endif
