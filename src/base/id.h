/* base/id.h: 256-bit names for nodes, jobs and blobs. */
#ifndef PG_BASE_ID_H
#define PG_BASE_ID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { PG_ID_SIZE = 32, PG_ID_SHORT_DIGITS = 12 };

struct pg_id {
    uint8_t bytes[PG_ID_SIZE];
};

/* Returned by value, so that `pg_id_hex(&id).text` can be passed straight to printf. */
struct pg_id_text {
    char text[2 * PG_ID_SIZE + 1];
};

/* The unkeyed BLAKE2b-256 hash of `bytes`. */
struct pg_id pg_id_of(const void *bytes, size_t size);

int pg_id_compare(const struct pg_id *a, const struct pg_id *b);

static inline bool pg_id_equal(const struct pg_id *a, const struct pg_id *b)
{
    return memcmp(a->bytes, b->bytes, PG_ID_SIZE) == 0;
}

struct pg_id_text pg_id_hex(const struct pg_id *id);

/* The first PG_ID_SHORT_DIGITS digits, for people. */
struct pg_id_text pg_id_short(const struct pg_id *id);

/* False unless `hex` is exactly one id. */
bool pg_id_parse(const char *hex, struct pg_id *id);

/* False unless there are exactly PG_ID_SIZE bytes. */
bool pg_id_load(const void *bytes, size_t size, struct pg_id *id);

#endif
