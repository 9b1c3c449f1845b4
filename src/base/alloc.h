/* base/alloc.h: allocation that cannot fail, and growable arrays.
 * Running out of memory ends the process, so cap any size that comes from a file or a peer
 * before asking for it. Release everything with free(). */
#ifndef PG_BASE_ALLOC_H
#define PG_BASE_ALLOC_H

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define PG_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PG_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PG_MAX(a, b) ((a) > (b) ? (a) : (b))

/* `count` zeroed items. Never NULL, even for none. */
__attribute__((returns_nonnull)) void *pg_alloc(size_t count, size_t size);

/* As realloc(): the added part is not zeroed. */
__attribute__((returns_nonnull)) void *pg_resize(void *items, size_t count, size_t size);

/* A copy of `text`, or NULL for NULL. */
char *pg_strdup(const char *text);

/* A copy of `size` bytes, followed by a NUL. */
__attribute__((returns_nonnull)) void *pg_memdup(const void *bytes, size_t size);

__attribute__((format(printf, 1, 2), returns_nonnull)) char *pg_format(const char *format, ...);

/* A growable array; zero-initialised means empty. Pushing may move `items`. */
#define PG_VEC(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define PG_PUSH(vec, ...)                                                                          \
    do {                                                                                           \
        (vec).items = pg_make_room((vec).items, (vec).count, &(vec).capacity,                      \
                                   sizeof(__typeof__(*(vec).items)));                              \
        (vec).items[(vec).count] = (__VA_ARGS__);                                                  \
        (vec).count++;                                                                             \
    } while (0)

/* Keeps the order of the rest. */
#define PG_REMOVE(vec, index)                                                                      \
    pg_close_gap((vec).items, &(vec).count, (index), sizeof(__typeof__(*(vec).items)))

/* Remove `value`, which must be there, from an array of pointers or numbers. */
#define PG_REMOVE_VALUE(vec, value)                                                                \
    do {                                                                                           \
        size_t pg_index = 0;                                                                       \
        while ((vec).items[pg_index] != (value))                                                   \
            pg_index++;                                                                            \
        PG_REMOVE(vec, pg_index);                                                                  \
    } while (0)

/* Points `item` at each element in turn. The loop must not push or remove. */
#define PG_EACH(item, vec)                                                                         \
    for (__typeof__ (&*(vec).items)(item) = (vec).items;                                           \
         (item) && (item) < (vec).items + (vec).count; (item)++)

/* For the macros above. */
__attribute__((returns_nonnull)) void *pg_make_room(void *items, size_t count, size_t *capacity,
                                                    size_t size);
void pg_close_gap(void *items, size_t *count, size_t index, size_t size);

#endif
