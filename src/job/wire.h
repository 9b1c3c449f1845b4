/* job/wire.h: the messages of job.proto and ft.proto, each with its version, to and from bytes. */
#ifndef PG_JOB_WIRE_H
#define PG_JOB_WIRE_H

#include "base/buf.h"
#include "base/error.h"
#include "job/job.pb-c.h"

enum { PG_WIRE_VERSION = 1 };

void pg_wire_pack(const ProtobufCMessage *message, struct pg_buf *out);

/* NULL if `bytes` is longer than `limit`, malformed, or of another version. */
void *pg_wire_unpack(const ProtobufCMessageDescriptor *type, struct pg_bytes bytes, size_t limit,
                     struct pg_error *error);

void pg_wire_free(void *message);

#endif
