/* node/host/schema_json.h: an output's schema, as it is kept beside that output. */
#ifndef PG_NODE_HOST_SCHEMA_JSON_H
#define PG_NODE_HOST_SCHEMA_JSON_H

#include <jansson.h>

#include "table/schema.h"

json_t *pg_schema_pack(const struct pg_schema *schema);

/* False unless `packed`, which may be NULL, came from pg_schema_pack(). Free `schema` either way.
 */
bool pg_schema_unpack(const json_t *packed, struct pg_schema *schema);

#endif
