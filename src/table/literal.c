#include "table/literal.h"

#include <stdlib.h>

#include "base/text.h"
#include "table/encoding.h"

static void skip_space(struct pg_span *rest)
{
    while (rest->start < rest->end && *rest->start && strchr(" \t\r\n", *rest->start))
        rest->start++;
}

bool pg_literal_take(struct pg_span *rest, const char *token)
{
    skip_space(rest);
    if (!pg_span_starts(*rest, token))
        return false;
    rest->start += strlen(token);
    return true;
}

bool pg_literal_take_comma(struct pg_span *rest, const char *closer)
{
    return pg_literal_take(rest, ",") || pg_span_starts(*rest, closer);
}

bool pg_literal_take_count(struct pg_span *rest, uint64_t *count)
{
    skip_space(rest);
    const char *const start = rest->start;
    for (*count = 0; rest->start < rest->end && pg_is_digit(*rest->start); rest->start++)
        if (__builtin_mul_overflow(*count, 10, count) ||
            __builtin_add_overflow(*count, *rest->start - '0', count))
            return false;
    if (rest->start == start)
        return false;
    rest->start += pg_span_starts(*rest, "L"); /* as Python 2 wrote it */
    return true;
}

/* These three return the character that they take, or 0 if it is malformed. */

static uint32_t take_hex(struct pg_span *rest, size_t digits)
{
    char text[9] = "";
    memcpy(text, rest->start, pg_span_size(*rest) < digits ? 0 : digits);
    if (strspn(text, "0123456789abcdefABCDEF") != digits)
        return 0;
    rest->start += digits;
    return (uint32_t)strtoul(text, NULL, 16);
}

static uint32_t take_escape(struct pg_span *rest)
{
    static const char letters[] = "\\'\"nrt", meanings[] = "\\'\"\n\r\t";
    if (rest->start == rest->end)
        return 0;
    const char letter = *rest->start++, *simple = strchr(letters, letter);
    if (simple)
        return (uint8_t)meanings[simple - letters];
    const size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    return digits ? take_hex(rest, digits) : 0;
}

static uint32_t take_character(struct pg_span *rest, bool is_utf8)
{
    uint32_t code = (uint8_t)*rest->start;
    const size_t size =
        is_utf8 ? pg_utf8_decode((const uint8_t *)rest->start, pg_span_size(*rest), &code) : 1;
    rest->start += size;
    return size == 0 ? 0 : code == '\\' ? take_escape(rest) : code;
}

bool pg_literal_take_string(struct pg_span *rest, bool is_utf8, struct pg_buf *to)
{
    pg_literal_take(rest, "u"); /* as Python 2 wrote it */
    const char *quote = pg_literal_take(rest, "'")    ? "'"
                        : pg_literal_take(rest, "\"") ? "\""
                                                      : NULL;
    to->size = 0;
    while (quote && rest->start < rest->end && *rest->start != *quote) {
        const uint32_t code = take_character(rest, is_utf8);
        if (code == 0)
            return false;
        pg_encoding_add_code(to, code);
    }
    return quote && pg_literal_take(rest, quote);
}

void pg_literal_add_string(struct pg_buf *to, const char *text)
{
    pg_buf_add_text(to, "'");
    for (; *text; text++) {
        if ((uint8_t)*text < ' ' || *text == '\'' || *text == '\\')
            pg_buf_printf(to, "\\x%02x", (unsigned)*text);
        else
            pg_buf_add(to, text, 1);
    }
    pg_buf_add_text(to, "'");
}
