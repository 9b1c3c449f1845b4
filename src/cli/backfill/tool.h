/* cli/backfill/tool.h: other programs, started from a list of words and never through a shell. */
#ifndef PG_CLI_BACKFILL_TOOL_H
#define PG_CLI_BACKFILL_TOOL_H

#include <sys/types.h>

#include "base/alloc.h"
#include "base/buf.h"
#include "base/error.h"
#include "base/time.h"

/* A command line. Zero-initialised means empty. */
struct pg_words {
    PG_VEC(char *) list; /* owned, and followed by a NULL that is not counted */
};

__attribute__((format(printf, 2, 3))) void pg_words_add(struct pg_words *words, const char *format,
                                                        ...);
void pg_words_add_all(struct pg_words *words, const struct pg_words *more);
void pg_words_free(struct pg_words *words);

struct pg_words pg_words_of(const char *const *list);
#define PG_WORDS(...) pg_words_of((const char *const[]){__VA_ARGS__, NULL})

/* Start a program, found by PATH, with these three standard streams. It has a session of its own,
 * so Ctrl-C passes it by, and gets SIGTERM if this process dies. -1 with errno set on failure. */
pid_t pg_tool_start(const struct pg_words *words, const int streams[3]);

/* Run a program to its end, with `input` (or NULL) to read, and append what it prints to `output`
 * (or NULL). Fails with its own complaint unless it exits with 0 within a minute. Frees `words`. */
bool pg_tool_run(struct pg_words words, const char *input, struct pg_buf *output,
                 struct pg_error *error);

/* Sleep, though signals may cut it short. */
void pg_tool_pause(pg_time duration);

#endif
