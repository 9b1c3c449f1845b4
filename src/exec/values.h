/* exec/values.h: spoiling and comparing arrays of numbers. No I/O. Sizes are in bytes. */
#ifndef PG_EXEC_VALUES_H
#define PG_EXEC_VALUES_H

#include "job/launch.h"

/* No one poison shows every read: fmax() hides NaN, a comparison hides one extreme, and an
 * equality hides all but the value compared with. The gentle ones come first, since a harsh one
 * that is used as an index or a loop count may crash or hang the kernel. */
enum pg_poison {
    PG_POISON_NONE,
    PG_POISON_NUDGE, /* each value changed a little */
    PG_POISON_ECHO,  /* copies of the nearest real row; the caller makes them */
    PG_POISON_ZERO,
    PG_POISON_HIGH,
    PG_POISON_LOW,
    PG_POISON_INVALID, /* NaN, or an integer that stands out */
    PG_POISON_END,
};

void pg_values_poison(enum pg_type type, enum pg_poison poison, uint8_t *values, size_t size);

/* Whether they all still hold PG_POISON_INVALID. */
bool pg_values_are_invalid(enum pg_type type, const uint8_t *values, size_t size);

/* Equal, but for the rounding that the order of float atomics leaves open. */
bool pg_values_agree(struct pg_element element, const uint8_t *a, const uint8_t *b, size_t size);

/* Whether `both` is what the reduction `arg` makes of its arrays `a` and `b`, to that rounding. */
bool pg_values_combine_to(const struct pg_arg *arg, const uint8_t *a, const uint8_t *b,
                          const uint8_t *both);

/* Whether a piece's array `own` of the reduction `arg` updates an element that `earlier` shows an
 * earlier piece to have updated. If not, its updates join `earlier`, which starts as the identity.
 * To store one value twice, as a flag under min or max, is no contest. */
bool pg_values_contest(const struct pg_arg *arg, uint8_t *earlier, const uint8_t *own);

#endif
