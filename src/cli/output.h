/* cli/output.h: files that appear whole or not at all.
 *
 * A regular file is written beside its target and renamed. Anything else is written directly,
 * except that a pipe, a terminal or standard output may be staged: filled from a scratch file once
 * all is well. */
#ifndef PG_CLI_OUTPUT_H
#define PG_CLI_OUTPUT_H

#include "base/buf.h"
#include "base/error.h"

struct pg_output;

/* `path` is borrowed; "-" is standard output. `staging_dir` is NULL to write directly. */
struct pg_output *pg_output_open(const char *path, const char *staging_dir, struct pg_error *error);

/* Whether both would be renamed to one file, so that one would be lost. */
bool pg_output_clashes(const struct pg_output *a, const struct pg_output *b);

/* For messages: its path, or "standard output". */
const char *pg_output_name(const struct pg_output *output);

/* Where to write. */
int pg_output_fd(const struct pg_output *output);

/* Write all of it at once. */
bool pg_output_fill(struct pg_output *output, struct pg_bytes bytes, struct pg_error *error);
/* Or copy it from a file. */
bool pg_output_copy(struct pg_output *output, int from, struct pg_error *error);

bool pg_output_publish(struct pg_output *output, struct pg_error *error);

/* Without a publish, the target is as it was. Accepts NULL. */
void pg_output_close(struct pg_output *output);

/* From now on Ctrl-C, SIGTERM, SIGHUP and SIGALRM, which stands for --timeout, end the process at
 * once, and leave no partial file. */
void pg_output_exit_on_signals(void);

#endif
