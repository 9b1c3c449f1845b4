/* node/host/follower.h: a thread that follows the writer of a large file. It hashes what has been
 * written and starts it on its way to the disk, so that little of either is left at the end. */
#ifndef PG_NODE_HOST_FOLLOWER_H
#define PG_NODE_HOST_FOLLOWER_H

#include "base/id.h"

enum { PG_FOLLOWER_STEP = 1 << 20 };

struct pg_follower;

/* Of a file that will have `size` bytes. NULL if that is too few for a thread to pay, or if there
 * can be none. It has a descriptor of its own. */
struct pg_follower *pg_follower_start(int fd, uint64_t size);

/* The first `written` bytes are now as they will stay. */
void pg_follower_advance(struct pg_follower *follower, uint64_t written);

/* Waits for pg_id_of() all the bytes. False if they were not all written, or could not be read. */
bool pg_follower_hash(struct pg_follower *follower, struct pg_id *hash);

/* Never waits for the disk. Accepts NULL. */
void pg_follower_drop(struct pg_follower *follower);

#endif
