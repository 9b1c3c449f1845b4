/* net/message.h: the messages of message.proto, to and from bytes. No I/O. */
#ifndef PG_NET_MESSAGE_H
#define PG_NET_MESSAGE_H

#include <stdbool.h>

#include "base/buf.h"
#include "base/id.h"
#include "net/message.pb-c.h"

/* A message round one body: PG_MESSAGE(LEAVE, leave, &body). */
#define PG_MESSAGE(KIND, field, body)                                                              \
    (&(PgMsg){.base = PROTOBUF_C_MESSAGE_INIT(&pg_msg__descriptor),                                \
              .body_case = PG_MSG__BODY_##KIND,                                                    \
              .field = (body)})

void pg_message_encode(const PgMsg *message, struct pg_buf *out);

/* NULL if the bytes are malformed or too many. The values inside are still a peer's claims. */
PgMsg *pg_message_decode(struct pg_bytes bytes);

/* Accepts NULL. */
void pg_message_free(PgMsg *message);

/* Conversions for `bytes` fields. They borrow. */

static inline ProtobufCBinaryData pg_field_of(const void *bytes, size_t size)
{
    return (ProtobufCBinaryData){size, (uint8_t *)bytes};
}

static inline ProtobufCBinaryData pg_field_of_id(const struct pg_id *id)
{
    return pg_field_of(id->bytes, PG_ID_SIZE);
}

static inline struct pg_bytes pg_field_bytes(ProtobufCBinaryData field)
{
    return (struct pg_bytes){field.data, field.len};
}

static inline bool pg_field_id(ProtobufCBinaryData field, struct pg_id *id)
{
    return pg_id_load(field.data, field.len, id);
}

#endif
