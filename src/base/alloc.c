#include "base/alloc.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/log.h"

static void *or_die(void *memory)
{
    if (!memory) {
        pg_log("out of memory");
        _Exit(1);
    }
    return memory;
}

void *pg_alloc(size_t count, size_t size)
{
    return or_die(calloc(count ? count : 1, size ? size : 1));
}

void *pg_resize(void *items, size_t count, size_t size)
{
    return or_die(reallocarray(items, count ? count : 1, size ? size : 1));
}

char *pg_strdup(const char *text)
{
    return text ? pg_memdup(text, strlen(text)) : NULL;
}

void *pg_memdup(const void *bytes, size_t size)
{
    char *copy = pg_resize(NULL, size + 1, 1);
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *pg_format(const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return or_die(length < 0 ? NULL : text);
}

void *pg_make_room(void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    return pg_resize(items, *capacity, size);
}

void pg_close_gap(void *items, size_t *count, size_t index, size_t size)
{
    assert(index < *count);
    char *gap = (char *)items + index * size;
    memmove(gap, gap + size, (--*count - index) * size);
}
