#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"

uint8_t *pg_buf_reserve(struct pg_buf *buf, size_t size)
{
    if (!buf->data || size > buf->capacity - buf->size) {
        size_t needed = size > SIZE_MAX - buf->size ? SIZE_MAX : buf->size + size;
        buf->capacity = PG_MAX(needed, 2 * buf->capacity + 64);
        buf->data = pg_resize(buf->data, buf->capacity, 1);
    }
    return buf->data + buf->size;
}

void pg_buf_add(struct pg_buf *buf, const void *bytes, size_t size)
{
    if (size)
        memcpy(pg_buf_reserve(buf, size), bytes, size);
    buf->size += size;
}

void pg_buf_add_text(struct pg_buf *buf, const char *text)
{
    pg_buf_add(buf, text, strlen(text));
}

void pg_buf_printf(struct pg_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (length <= 0)
        return;

    size_t room = (size_t)length + 1;
    va_start(args, format);
    vsnprintf((char *)pg_buf_reserve(buf, room), room, format, args);
    va_end(args);
    buf->size += (size_t)length;
}

const char *pg_buf_text(struct pg_buf *buf)
{
    *pg_buf_reserve(buf, 1) = '\0';
    return (const char *)buf->data;
}

char *pg_buf_take(struct pg_buf *buf)
{
    pg_buf_text(buf);
    char *text = (char *)buf->data;
    *buf = (struct pg_buf){0};
    return text;
}

void pg_buf_free(struct pg_buf *buf)
{
    free(buf->data);
    *buf = (struct pg_buf){0};
}
