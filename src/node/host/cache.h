/* node/host/cache.h: keep the compile caches, HOME/cache/SUBMITTER-ID/, from filling the disk. */
#ifndef PG_NODE_HOST_CACHE_H
#define PG_NODE_HOST_CACHE_H

#include "base/id.h"

enum { PG_CACHE_FOLDERS_MAX = 32 };

/* Remove the least recently used folders until at most PG_CACHE_FOLDERS_MAX and `max_bytes` are
 * left. Those of the submitters in `keep` count towards both, but stay, and are marked as used now.
 * Name every submitter that has a worker, or may get one before this returns. Blocks; follows no
 * links; leaves what it cannot remove. */
void pg_cache_prune(const char *home, const struct pg_id *keep, size_t keep_count,
                    uint64_t max_bytes);

#endif
