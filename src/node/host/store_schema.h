/* node/host/store_schema.h: the database's tables, and how older ones are brought up to date.
 * Private to store.c. */
#ifndef PG_NODE_HOST_STORE_SCHEMA_H
#define PG_NODE_HOST_STORE_SCHEMA_H

#include <sqlite3.h>

#include "base/error.h"

/* The database at `path` with the newest schema, in WAL mode. One that is damaged or newer than
 * this program is refused and left as it was. */
sqlite3 *pg_store_connect(const char *path, struct pg_error *error);

#endif
