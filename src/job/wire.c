#include "job/wire.h"

#include <string.h>

void pg_wire_pack(const ProtobufCMessage *message, struct pg_buf *out)
{
    uint8_t *room = pg_buf_reserve(out, protobuf_c_message_get_packed_size(message));
    out->size += protobuf_c_message_pack(message, room);
}

static uint32_t version_of(const ProtobufCMessage *message)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, "version");
    uint32_t version;
    memcpy(&version, (const char *)message + field->offset, sizeof version);
    return version;
}

void *pg_wire_unpack(const ProtobufCMessageDescriptor *type, struct pg_bytes bytes, size_t limit,
                     struct pg_error *error)
{
    if (bytes.size > limit) {
        pg_error_set(error, PG_FAILED, "a %s message has %zu bytes, and the limit is %zu",
                     type->short_name, bytes.size, limit);
        return NULL;
    }
    ProtobufCMessage *message = protobuf_c_message_unpack(type, NULL, bytes.size, bytes.data);
    if (!message) {
        pg_error_set(error, PG_FAILED, "a %s message is malformed", type->short_name);
        return NULL;
    }
    if (version_of(message) != PG_WIRE_VERSION) {
        pg_error_set(error, PG_FAILED,
                     "a %s message is of version %u, which this peergrid cannot read; upgrade it",
                     type->short_name, version_of(message));
        pg_wire_free(message);
        return NULL;
    }
    return message;
}

void pg_wire_free(void *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}
