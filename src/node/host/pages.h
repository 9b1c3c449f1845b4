/* node/host/pages.h: shared memory for payloads. A fresh page costs several times as much as
 * clearing a used one, so some are kept while a job runs. The spares are the whole process's, and
 * any thread may call these. */
#ifndef PG_NODE_HOST_PAGES_H
#define PG_NODE_HOST_PAGES_H

#include <stdbool.h>
#include <stdint.h>

/* A memfd that cannot be resized, and its mapping. */
struct pg_pages {
    int fd;
    uint8_t *bytes;
    uint64_t size;
};

/* At least `size` bytes, all zeros, so that a worker finds nothing of an earlier use. A failure
 * sets errno. */
bool pg_pages_take(uint64_t size, struct pg_pages *pages);

/* `is_private` says that no other process has them any more. */
void pg_pages_return(struct pg_pages pages, bool is_private);

/* At first none are kept. Saying no frees those that were. */
void pg_pages_keep_spares(bool keep);

#endif
