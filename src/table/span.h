/* table/span.h: borrowed text with no NUL after it. */
#ifndef PG_TABLE_SPAN_H
#define PG_TABLE_SPAN_H

#include <stdbool.h>
#include <string.h>

struct pg_span {
    const char *start, *end;
};

static inline struct pg_span pg_span_of(const char *text)
{
    return (struct pg_span){text, text + strlen(text)};
}

static inline size_t pg_span_size(struct pg_span span)
{
    return (size_t)(span.end - span.start);
}

static inline bool pg_span_has(struct pg_span span, char byte)
{
    return memchr(span.start, byte, pg_span_size(span)) != NULL;
}

static inline bool pg_span_starts(struct pg_span span, const char *prefix)
{
    const size_t size = strlen(prefix);
    return pg_span_size(span) >= size && memcmp(span.start, prefix, size) == 0;
}

static inline bool pg_span_is(struct pg_span span, const char *text)
{
    return pg_span_size(span) == strlen(text) && pg_span_starts(span, text);
}

/* As pg_span_is(), ignoring the case of ASCII letters whatever the locale. */
static inline bool pg_span_spells(struct pg_span span, const char *lower_case)
{
    for (; span.start < span.end && *lower_case; span.start++, lower_case++) {
        const char byte = *span.start;
        if ((byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte) != *lower_case)
            return false;
    }
    return span.start == span.end && !*lower_case;
}

static inline bool pg_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline const char *pg_skip_digits(const char *at, const char *end)
{
    while (at < end && pg_is_digit(*at))
        at++;
    return at;
}

#endif
