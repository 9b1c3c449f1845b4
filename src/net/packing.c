#include "net/packing.h"

#include "base/alloc.h"

enum {
    PROBE_EVERY = 32, /* pieces, since the data may have changed */
    WINDOW_BYTES = 4 << 20,
};

static const double WINDOW_SECONDS = 0.05, FIRST_PACK_COST = 1 / 300e6, FADING = 0.9;

bool pg_packing_pays(struct pg_packing *packing)
{
    const double link = PG_MAX(packing->link_cost, packing->least_link_cost);
    const double pack = packing->pack_cost > 0 ? packing->pack_cost : FIRST_PACK_COST;
    if ((1 - packing->kept) * link > pack)
        return true;
    return link > PG_MIN(pack, FIRST_PACK_COST) && ++packing->skipped % PROBE_EVERY == 0;
}

static double blend(double known, double seen)
{
    return known > 0 ? (known + seen) / 2 : seen;
}

void pg_packing_tried(struct pg_packing *packing, size_t size, size_t sent, double seconds)
{
    packing->kept = blend(packing->kept, (double)sent / (double)size);
    packing->pack_cost = blend(packing->pack_cost, seconds / (double)size);
    packing->window.packed |= sent < size;
}

/* A link that carries less keeps its sender waiting less, which says little of its speed. */
void pg_packing_sent(struct pg_packing *packing, uint64_t bytes, double waited)
{
    packing->window.bytes += bytes;
    packing->window.waited += waited;
    if (packing->window.bytes == 0 ||
        (packing->window.bytes < WINDOW_BYTES && packing->window.waited < WINDOW_SECONDS))
        return;
    const double seen = packing->window.waited / (double)packing->window.bytes;
    packing->link_cost = PG_MAX(seen, packing->window.packed ? FADING * packing->link_cost : 0);
    packing->window.bytes = 0;
    packing->window.waited = 0;
    packing->window.packed = false;
}
