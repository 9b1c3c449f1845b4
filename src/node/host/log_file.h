/* node/host/log_file.h: a job's log as one file, which is only ever appended to. docs/storage.md
 * has the format. All of these block. One caller at a time, but a sync may run beside the rest. */
#ifndef PG_NODE_HOST_LOG_FILE_H
#define PG_NODE_HOST_LOG_FILE_H

#include "base/alloc.h"
#include "base/id.h"
#include "node/host/payload.h"

#define PG_LOG_SUFFIX ".log"

struct pg_log_file {
    struct pg_id job;
    const char *folder; /* borrowed */
    char *path;
    int fd;                   /* locked; or -1 */
    PG_VEC(uint64_t) offsets; /* of its lines */
    uint64_t end;
};

/* One that is not open yet. */
struct pg_log_file pg_log_file_of(const char *folder, const struct pg_id *job);

/* Open what an earlier process wrote, and cut off whatever follows the last line that is whole.
 * False if there is no such file, or another process has it. */
bool pg_log_file_recover(struct pg_log_file *file);

/* If it is not open, it is started afresh. `payload` may be NULL. */
bool pg_log_file_append(struct pg_log_file *file, struct pg_bytes entry,
                        const struct pg_payload *payload, struct pg_error *error);

/* All that had been appended before the call is then on the disk. It must be open. */
bool pg_log_file_sync(const struct pg_log_file *file, struct pg_error *error);

/* A line's entry, and the size of its payload. With `payload`, that is read and checked too; it is
 * NULL if it is empty. */
bool pg_log_file_read(const struct pg_log_file *file, size_t line, struct pg_buf *entry,
                      uint64_t *size, struct pg_payload **payload, struct pg_error *error);

/* Whether its disk has so little room left that it should yield its own to the job's output. */
bool pg_log_file_is_in_the_way(const struct pg_log_file *file);

/* Empty it. It must be open. */
void pg_log_file_give_way(struct pg_log_file *file);

/* Harmless if it is not open. */
void pg_log_file_remove(const struct pg_log_file *file);

void pg_log_file_close(struct pg_log_file *file);

#endif
