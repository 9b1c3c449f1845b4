/* node/host/files.h: files that must be whole after a power cut. All of these block. Each returns
 * false with errno set. */
#ifndef PG_NODE_HOST_FILES_H
#define PG_NODE_HOST_FILES_H

#include "base/buf.h"
#include "base/id.h"
#include "base/time.h"

/* pg_id_of() the first `size` bytes. */
bool pg_file_hash(int fd, uint64_t size, struct pg_id *hash);

/* Make the names in a folder durable. */
bool pg_folder_sync(const char *folder);

/* The file appears whole or not at all, and is on the disk when this returns. */
bool pg_file_replace(const char *folder, const char *name, struct pg_bytes bytes);

/* Since it was last written, by the wall clock; 0 if that is unknown or in the future. */
pg_time pg_file_age(const char *path);

/* Visit each entry of `folder` whose name is an id and then `suffix`. */
void pg_folder_list_ids(const char *folder, const char *suffix,
                        void (*visit)(void *context, const struct pg_id *id), void *context);

#endif
