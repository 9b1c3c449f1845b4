/* job/kept.h: the input text that is copied to the output. Private to this folder. */
#ifndef PG_JOB_KEPT_H
#define PG_JOB_KEPT_H

#include "base/ranges.h"
#include "job/bound.h"
#include "job/texts.h"

struct pg_kept;

/* `bound` keeps some columns, and is borrowed. With no `spool_dir`, text is read from the table
 * when it is needed. */
struct pg_kept *pg_kept_new(const struct pg_bound *bound, const char *spool_dir,
                            struct pg_error *error);

/* Spool those of `chunks` that are not yet. May run on several threads at once. */
bool pg_kept_save(struct pg_kept *kept, struct pg_range chunks, struct pg_error *error);

/* The text of the first few MiB of `rows`, which start and end with chunks or with an earlier
 * answer. Shortens `rows` to match. Valid until the next call; one caller at a time. */
const struct pg_texts *pg_kept_load(struct pg_kept *kept, struct pg_range *rows,
                                    struct pg_error *error);

/* Accepts NULL. */
void pg_kept_free(struct pg_kept *kept);

#endif
