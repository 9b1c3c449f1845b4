#include "net/message.h"

#include "net/frame.h"

void pg_message_encode(const PgMsg *message, struct pg_buf *out)
{
    out->size += pg_msg__pack(message, pg_buf_reserve(out, pg_msg__get_packed_size(message)));
}

PgMsg *pg_message_decode(struct pg_bytes bytes)
{
    return bytes.size <= PG_MESSAGE_SIZE_MAX ? pg_msg__unpack(NULL, bytes.size, bytes.data) : NULL;
}

void pg_message_free(PgMsg *message)
{
    if (message)
        pg_msg__free_unpacked(message, NULL);
}

ProtobufCBinaryData *pg_fields_of_addresses(const struct pg_address *addresses, size_t count,
                                            struct pg_address_fields *room)
{
    for (size_t i = 0; i < count; i++) {
        pg_address_pack(&addresses[i], room->packed[i]);
        room->fields[i] = pg_field_of(room->packed[i], PG_ADDRESS_PACKED);
    }
    return room->fields;
}
