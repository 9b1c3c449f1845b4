#include "table/encoding.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"
#include "table/file.h"

enum { BLOCK_SIZE = 256 * 1024 };

const char *pg_encoding_name(enum pg_encoding encoding)
{
    static const char *const names[] = {[PG_ENCODING_UNKNOWN] = "UTF-8",
                                        [PG_UTF8] = "UTF-8",
                                        [PG_WINDOWS_1252] = "Windows-1252",
                                        [PG_UTF16LE] = "UTF-16LE",
                                        [PG_UTF16BE] = "UTF-16BE"};
    return names[encoding];
}

/* A table is mostly ASCII, so in UTF-16 most high bytes are zero and hardly any low ones. */
static enum pg_encoding detect_unmarked(struct pg_span start)
{
    size_t zeros[2] = {0};
    const size_t units = pg_span_size(start) / 2;
    for (size_t i = 0; i < 2 * units; i++)
        zeros[i % 2] += start.start[i] == '\0';
    if (zeros[1] > units / 2 && zeros[0] <= units / 16)
        return PG_UTF16LE;
    return zeros[0] > units / 2 && zeros[1] <= units / 16 ? PG_UTF16BE : PG_ENCODING_UNKNOWN;
}

enum pg_encoding pg_encoding_detect(struct pg_span start, size_t *mark_size)
{
    static const char *const marks[] = {
        [PG_UTF8] = "\xef\xbb\xbf", [PG_UTF16LE] = "\xff\xfe", [PG_UTF16BE] = "\xfe\xff"};
    for (size_t i = 0; i < PG_COUNT(marks); i++) {
        if (marks[i] && pg_span_starts(start, marks[i])) {
            *mark_size = strlen(marks[i]);
            return (enum pg_encoding)i;
        }
    }
    *mark_size = 0;
    return detect_unmarked(start);
}

/* A zip archive whose first member is a .npy file. */
static bool is_npz(struct pg_span start)
{
    enum { LENGTH_AT = 26, NAME_AT = 30 };
    uint16_t length;
    if (pg_span_size(start) < NAME_AT || !pg_span_starts(start, "PK\3\4"))
        return false;
    memcpy(&length, start.start + LENGTH_AT, sizeof length);
    return length >= 4 && length <= pg_span_size(start) - NAME_AT &&
           memcmp(start.start + NAME_AT + length - 4, ".npy", 4) == 0;
}

const char *pg_encoding_foreign_format(struct pg_span start)
{
#define MAGIC(bytes) bytes, sizeof(bytes) - 1
    static const struct {
        const char *magic;
        size_t size;
        const char *what;
    } formats[] = {
        {MAGIC("PK\3\4"), "a zip archive or an .xlsx workbook, not CSV; unpack it or save as CSV"},
        {MAGIC("\xd0\xcf\x11\xe0"), "an .xls workbook, not CSV; save the sheet as CSV"},
        {MAGIC("\x1f\x8b"), "compressed with gzip, not CSV; unpack it or pipe it through zcat"},
        {MAGIC("\x28\xb5\x2f\xfd"), "compressed with zstd, not CSV; unpack it first"},
        {MAGIC("\3757zXZ"), "compressed with xz, not CSV; unpack it first"},
        {MAGIC("BZh91AY"), "compressed with bzip2, not CSV; unpack it first"},
        {MAGIC("PAR1\x15"), "a Parquet file, not CSV; export it as CSV"},
        {MAGIC("\x89HDF"), "an HDF5 file, not CSV; export it as CSV"},
        {MAGIC("SQLite format 3\0"), "an SQLite database, not CSV; export a table as CSV"},
        {MAGIC("%PDF-"), "a PDF document, not CSV; export the table as CSV"},
        {MAGIC("<?xml"), "an XML document, not CSV; export the table as CSV"},
        {MAGIC("<!DOCTYPE"), "a web page, not CSV; download the raw file"},
        {MAGIC("\xff\xfe\0\0"), "UTF-32 text, which is not supported; save it as UTF-8"},
        {MAGIC("\0\0\xfe\xff"), "UTF-32 text, which is not supported; save it as UTF-8"},
    };
#undef MAGIC
    if (is_npz(start))
        return "an .npz archive of arrays; unzip it and name one of the .npy files in it";
    for (size_t i = 0; i < PG_COUNT(formats); i++)
        if (pg_span_size(start) >= formats[i].size &&
            memcmp(start.start, formats[i].magic, formats[i].size) == 0)
            return formats[i].what;
    return NULL;
}

bool pg_encoding_looks_binary(struct pg_span text)
{
    /* Not counted: white space, and the escape and separator characters from 0x1b. */
    size_t controls = 0;
    for (const char *at = text.start; at < text.end; at++) {
        const uint8_t byte = (uint8_t)*at;
        controls += byte < '\t' || (byte > '\r' && byte < 0x1b);
    }
    return controls > 1 + pg_span_size(text) / 24;
}

bool pg_encoding_is_utf8(struct pg_span text)
{
    while (text.start < text.end) {
        const uint8_t *at = (const uint8_t *)text.start;
        uint32_t code;
        const size_t length = *at < 0x80 ? 1 : pg_utf8_decode(at, pg_span_size(text), &code);
        if (length == 0)
            return false;
        text.start += length;
    }
    return true;
}

/* There must be room for four bytes. */
static void put_utf8(struct pg_buf *to, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    to->data[to->size++] = (uint8_t)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        to->data[to->size++] = (uint8_t)(0x80 | (code >> 6 * more & 0x3f));
}

void pg_encoding_add_code(struct pg_buf *to, uint32_t code)
{
    pg_buf_reserve(to, 4);
    put_utf8(to, code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? 0xfffd : code);
}

void pg_encoding_add_1252(struct pg_buf *to, struct pg_span text)
{
    /* 0x80 to 0x9f. Every other byte is its own code point. */
    static const uint16_t codes[32] = {
        0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0x008d, 0x017d, 0x008f, 0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178};
    pg_buf_reserve(to, 3 * pg_span_size(text));
    for (const char *at = text.start; at < text.end; at++) {
        const uint8_t byte = (uint8_t)*at;
        put_utf8(to, byte >= 0x80 && byte < 0xa0 ? codes[byte - 0x80] : byte);
    }
}

/* Convert whole characters. Returns how many bytes they took: it stops at a broken pair. */
static size_t add_utf16(struct pg_buf *to, const uint8_t *from, size_t size, bool big_endian)
{
    const size_t high = !big_endian, low = big_endian;
    size_t at = 0;
    pg_buf_reserve(to, 2 * size);
    for (; size - at >= 2; at += 2) {
        uint32_t code = (uint32_t)from[at + high] << 8 | from[at + low];
        if (code >= 0xd800 && code <= 0xdfff) {
            if (code >= 0xdc00 || size - at < 4 || (from[at + 2 + high] & 0xfc) != 0xdc)
                break;
            at += 2;
            code = 0x10000 + ((code & 0x3ff) << 10 | (from[at + high] & 3U) << 8 | from[at + low]);
        }
        put_utf8(to, code);
    }
    return at;
}

bool pg_encoding_copy_utf16(int from, uint64_t start, uint64_t end, enum pg_encoding encoding,
                            int to, struct pg_error *error)
{
    uint8_t *block = pg_resize(NULL, BLOCK_SIZE, 1);
    struct pg_buf text = {0};
    bool ok = true;
    while (ok && start < end) {
        const size_t size = (size_t)PG_MIN(end - start, BLOCK_SIZE);
        if (!pg_file_read_at(from, block, size, start)) {
            ok = pg_fail_errno(error, PG_FAILED, "cannot read it");
            break;
        }
        text.size = 0;
        const size_t used = add_utf16(&text, block, size, encoding == PG_UTF16BE);
        if (used == 0)
            ok = pg_fail(error, PG_BAD_INPUT,
                         "byte %" PRIu64 " is not %s; name the right encoding with --encoding, or "
                         "save the file as UTF-8",
                         start + 1, pg_encoding_name(encoding));
        else if (!pg_file_write(to, text.data, text.size))
            ok = pg_fail_errno(error, PG_FAILED, "cannot write a UTF-8 copy of it");
        start += used;
    }
    pg_buf_free(&text);
    free(block);
    return ok;
}

struct pg_excerpt pg_excerpt(struct pg_span text)
{
    static const char more[] = "...";
    struct pg_excerpt excerpt;
    struct pg_buf start = {0};
    const struct pg_span shown = {text.start,
                                  text.start + PG_MIN(pg_span_size(text), sizeof excerpt.text)};
    if (pg_encoding_is_utf8(text))
        pg_buf_add(&start, shown.start, pg_span_size(shown));
    else
        pg_encoding_add_1252(&start, shown);
    for (size_t i = 0; i < start.size; i++)
        if (start.data[i] == '\0')
            start.data[i] = '?';
    const size_t room = sizeof excerpt.text - strlen(more);
    pg_text_copy_line(excerpt.text, room, pg_buf_text(&start));
    if (start.size >= room)
        memcpy(excerpt.text + strlen(excerpt.text), more, sizeof more);
    pg_buf_free(&start);
    return excerpt;
}
