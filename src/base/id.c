#include "base/id.h"

#include <sodium.h>
#include <string.h>

struct pg_id pg_id_of(const void *bytes, size_t size)
{
    struct pg_id id;
    crypto_generichash(id.bytes, sizeof id.bytes, bytes, size, NULL, 0);
    return id;
}

int pg_id_compare(const struct pg_id *a, const struct pg_id *b)
{
    return memcmp(a->bytes, b->bytes, PG_ID_SIZE);
}

struct pg_id_text pg_id_hex(const struct pg_id *id)
{
    struct pg_id_text hex;
    sodium_bin2hex(hex.text, sizeof hex.text, id->bytes, PG_ID_SIZE);
    return hex;
}

struct pg_id_text pg_id_short(const struct pg_id *id)
{
    struct pg_id_text hex = pg_id_hex(id);
    hex.text[PG_ID_SHORT_DIGITS] = '\0';
    return hex;
}

bool pg_id_parse(const char *hex, struct pg_id *id)
{
    size_t size = 0;
    return sodium_hex2bin(id->bytes, PG_ID_SIZE, hex, strlen(hex), NULL, &size, NULL) == 0 &&
           size == PG_ID_SIZE;
}

bool pg_id_load(const void *bytes, size_t size, struct pg_id *id)
{
    if (size != PG_ID_SIZE)
        return false;
    memcpy(id->bytes, bytes, size);
    return true;
}
