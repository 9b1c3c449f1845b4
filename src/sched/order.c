/* A radix sort. Min-min sorts every column of its matrix, and would spend its time in qsort(). */
#include "sched/order.h"

#include "base/alloc.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

struct item {
    uint64_t key;
    uint32_t index;
};

/* An integer that compares as the number does. */
static uint64_t sortable(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return number < 0 ? ~bits : bits | UINT64_C(1) << 63;
}

static void sort_by_digit(const struct item *from, struct item *to, uint32_t count, int shift)
{
    uint32_t next[DIGITS + 1] = {0};
    for (uint32_t i = 0; i < count; i++)
        next[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (uint32_t i = 0; i < count; i++)
        to[next[(from[i].key >> shift) % DIGITS]++] = from[i];
}

void pg_order_rising(const double *keys, size_t stride, uint32_t count, uint32_t *order)
{
    struct item *items = pg_resize(NULL, count, 2 * sizeof *items), *spare = items + count;
    for (uint32_t i = 0; i < count; i++)
        items[i] = (struct item){sortable(keys[i * stride]), i};
    for (int shift = 0; shift < 64; shift += 2 * DIGIT_BITS) {
        sort_by_digit(items, spare, count, shift);
        sort_by_digit(spare, items, count, shift + DIGIT_BITS);
    }
    for (uint32_t i = 0; i < count; i++)
        order[i] = items[i].index;
    free(items);
}
