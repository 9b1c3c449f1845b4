#include "exec/device.h"

#include <string.h>

#include "base/text.h"

double pg_device_rating(const struct pg_device *device)
{
    const double gib = (double)device->memory / (1 << 30);
    return (double)device->compute_units * device->mhz * gib / 3;
}

/* Two drivers make up different UUIDs for one card, and one gives the partitions of a card the same
 * address. */
bool pg_device_is_same(const struct pg_device *a, const struct pg_device *b)
{
    static const uint8_t none[PG_UUID_SIZE];
    const bool one_uuid = memcmp(a->uuid, b->uuid, PG_UUID_SIZE) == 0;
    if (a->pci[0] && b->pci[0])
        return strcmp(a->pci, b->pci) == 0 && (one_uuid || strcmp(a->driver, b->driver) != 0);
    return one_uuid && memcmp(a->uuid, none, PG_UUID_SIZE) != 0;
}

static bool is_better(const struct pg_device *a, const struct pg_device *b)
{
    return a->is_gpu != b->is_gpu ? a->is_gpu : pg_device_rating(a) > pg_device_rating(b);
}

int pg_device_select(const struct pg_device *devices, size_t count, const char *selector)
{
    /* A number too large for an index may be part of a name, such as 4090. */
    uint64_t index = 0;
    if (selector && pg_text_to_count(selector, &index) && index < PG_DEVICES_MAX)
        return index < count ? (int)index : -1;

    int best = -1;
    for (size_t i = 0; i < count; i++) {
        if (selector && !strcasestr(devices[i].name, selector))
            continue;
        if (best < 0 || is_better(&devices[i], &devices[best]))
            best = (int)i;
    }
    return best;
}
