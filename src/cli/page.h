/* cli/page.h: the results of `sim run` as one page of plots, with no script and no outside file. */
#ifndef PG_CLI_PAGE_H
#define PG_CLI_PAGE_H

#include <jansson.h>

#include "base/buf.h"

/* `runs` is an array of results. Those of a sweep each have a "set". */
void pg_page_write(struct pg_buf *page, const char *title, const json_t *runs);

/* What a run of a sweep was given, like "hosts=100 policy=eager", for the caller to free. */
char *pg_page_label(const json_t *run);

#endif
