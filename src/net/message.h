/* net/message.h: the messages of message.proto, to and from bytes. No I/O. */
#ifndef PG_NET_MESSAGE_H
#define PG_NET_MESSAGE_H

#include <stdbool.h>

#include "base/buf.h"
#include "base/id.h"
#include "net/address.h"
#include "net/message.pb-c.h"

/* A message round one body: PG_MESSAGE(BYE, bye, &body). */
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

static inline bool pg_field_address(ProtobufCBinaryData field, struct pg_address *address)
{
    return pg_address_unpack(pg_field_bytes(field), address);
}

/* Room for up to PG_ADDRESSES_MAX addresses as a repeated field. */
struct pg_address_fields {
    uint8_t packed[PG_ADDRESSES_MAX][PG_ADDRESS_PACKED];
    ProtobufCBinaryData fields[PG_ADDRESSES_MAX];
};

ProtobufCBinaryData *pg_fields_of_addresses(const struct pg_address *addresses, size_t count,
                                            struct pg_address_fields *room);

#endif
