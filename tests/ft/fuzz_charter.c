/* A charter that is accepted must be safe to cut tasks from, and must survive being sent again. */
#include <assert.h>

#include "ft/charter.h"

static void check(const struct pg_charter *charter)
{
    const struct pg_range all = {0, charter->plan.grid.rows};
    const struct pg_entry entry = {.kind = PG_ENTRY_RESULT,
                                   .rows = pg_charter_parcel(charter, all, 1 << 20)};
    assert(pg_range_size(entry.rows) > 0 && pg_charter_may_cut(charter, entry.rows.end));
    pg_charter_admits(charter, &entry, 0);

    struct pg_buf bytes = {0};
    struct pg_error error;
    pg_charter_encode(charter, &bytes);
    struct pg_charter *again = pg_charter_decode(pg_buf_bytes(&bytes), &error);
    assert(again && again->plan.grid.chunks == charter->plan.grid.chunks);
    pg_charter_free(again);
    pg_buf_free(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct pg_bytes bytes = {data, size};
    struct pg_error error;
    struct pg_entry entry;
    if (pg_entry_decode(bytes, &entry))
        pg_buf_free(&entry.body);
    struct pg_charter *charter = pg_charter_decode(bytes, &error);
    if (charter)
        check(charter);
    pg_charter_free(charter);
    return 0;
}
