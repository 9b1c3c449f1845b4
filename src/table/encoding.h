/* table/encoding.h: tell text from other files, and turn its encodings into UTF-8. */
#ifndef PG_TABLE_ENCODING_H
#define PG_TABLE_ENCODING_H

#include "base/buf.h"
#include "base/error.h"
#include "table/span.h"

enum pg_encoding {
    PG_ENCODING_UNKNOWN, /* UTF-8 where that is well-formed, otherwise Windows-1252 */
    PG_UTF8,
    PG_WINDOWS_1252,
    PG_UTF16LE,
    PG_UTF16BE,
};

const char *pg_encoding_name(enum pg_encoding encoding);

/* What the first bytes of a file show, and the size of its byte-order mark if it has one. */
enum pg_encoding pg_encoding_detect(struct pg_span start, size_t *mark_size);

/* NULL unless a file that starts so has a well-known binary format. Otherwise the rest of a
 * sentence, "FILE is ...", with what to do. */
const char *pg_encoding_foreign_format(struct pg_span start);

/* Whether there are more control characters than text in a one-byte encoding would have. */
bool pg_encoding_looks_binary(struct pg_span text);

bool pg_encoding_is_utf8(struct pg_span text);

/* Append one character as UTF-8, or U+FFFD for a number that is none. */
void pg_encoding_add_code(struct pg_buf *to, uint32_t code);

/* Append Windows-1252 `text` to `to` as UTF-8. */
void pg_encoding_add_1252(struct pg_buf *to, struct pg_span text);

/* Write bytes [start, end) of the UTF-16 file `from` to `to` as UTF-8. */
bool pg_encoding_copy_utf16(int from, uint64_t start, uint64_t end, enum pg_encoding encoding,
                            int to, struct pg_error *error);

/* The start of `text` as one clean line of UTF-8, to quote in a message. */
struct pg_excerpt {
    char text[64];
};

struct pg_excerpt pg_excerpt(struct pg_span text);

#endif
