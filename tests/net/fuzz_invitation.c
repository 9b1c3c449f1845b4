/* The input is tried as text, and then as an invitation's contents under a correct length and
 * checksum, which the fuzzer could not find by itself. */
#include <assert.h>
#include <sodium.h>

#include "base/alloc.h"
#include "net/invitation.h"
#include "net/wire.h"

enum { CONTENTS_MAX = 400, FRAMING = 2 + 4 };

static void check(const char *text)
{
    struct pg_invitation first, second;
    struct pg_error error;
    if (!pg_invitation_parse(text, &first, &error))
        return;
    char *again = pg_invitation_format(&first);
    const bool parsed = pg_invitation_parse(again, &second, &error);
    assert(parsed && pg_swarm_equal(&first.swarm, &second.swarm));
    assert(first.address_count == second.address_count);
    for (size_t i = 0; i < first.address_count; i++)
        assert(pg_address_equal(&first.addresses[i], &second.addresses[i]));
    free(again);
}

static void check_as_contents(const uint8_t *data, size_t size)
{
    uint8_t bytes[CONTENTS_MAX + FRAMING];
    char text[2 * CONTENTS_MAX] = "pg1_";
    pg_wire_put(bytes, 2, size + FRAMING);
    memcpy(bytes + 2, data, size);
    const struct pg_id checksum = pg_id_of(bytes, 2 + size);
    memcpy(bytes + 2 + size, checksum.bytes, 4);
    sodium_bin2base64(text + 4, sizeof text - 4, bytes, size + FRAMING,
                      sodium_base64_VARIANT_URLSAFE_NO_PADDING);
    check(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = pg_memdup(data, size);
    check(text);
    free(text);
    check_as_contents(data, PG_MIN(size, (size_t)CONTENTS_MAX));
    return 0;
}
