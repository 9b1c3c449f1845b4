/* cli/show.h: results on standard output, for scripts or for people. */
#ifndef PG_CLI_SHOW_H
#define PG_CLI_SHOW_H

#include <jansson.h>

#include "cli/args.h"

/* As JSON with --json, or else by `show`. */
void pg_show(const struct pg_args *args, const json_t *result, void (*show)(const json_t *result));

/* An array of objects as aligned columns. `row` gives one object's cells, with tabs between them
 * as in `headings`, for this to free. */
void pg_show_table(const char *headings, const json_t *items, char *(*row)(const json_t *item));

/* The names in an array of devices, or "none", for the caller to free. */
char *pg_show_device_names(const json_t *devices);

#endif
