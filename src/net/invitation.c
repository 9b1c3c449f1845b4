#include "net/invitation.h"

#include <assert.h>
#include <sodium.h>

#include "base/alloc.h"
#include "net/wire.h"

#define PREFIX "pg1_"
#define SPACES " \t\r\n\v\f"
#define ENCODING sodium_base64_VARIANT_URLSAFE_NO_PADDING

enum {
    LENGTH_SIZE = 2,
    CHECKSUM_SIZE = 4,
    IPV4_PACKED = 6, /* the tail of a packed address */
    SMALLEST = LENGTH_SIZE + PG_SECRET_SIZE + PG_PUBLIC_KEY_SIZE + CHECKSUM_SIZE,
    LARGEST = SMALLEST + PG_INVITATION_ADDRESSES_MAX * (1 + PG_ADDRESS_PACKED),
};

static void add_address(struct pg_buf *bytes, const struct pg_address *address)
{
    uint8_t packed[PG_ADDRESS_PACKED];
    pg_address_pack(address, packed);
    uint8_t size = pg_address_is_ipv4(address) ? IPV4_PACKED : PG_ADDRESS_PACKED;
    pg_buf_add(bytes, &size, 1);
    pg_buf_add(bytes, packed + PG_ADDRESS_PACKED - size, size);
}

char *pg_invitation_format(const struct pg_invitation *invitation)
{
    assert(invitation->address_count <= PG_INVITATION_ADDRESSES_MAX);
    struct pg_buf bytes = {0};
    pg_buf_add(&bytes, (uint8_t[LENGTH_SIZE]){0}, LENGTH_SIZE);
    pg_buf_add(&bytes, invitation->swarm.secret, PG_SECRET_SIZE);
    pg_buf_add(&bytes, invitation->swarm.founder.bytes, PG_PUBLIC_KEY_SIZE);
    for (size_t i = 0; i < invitation->address_count; i++)
        add_address(&bytes, &invitation->addresses[i]);
    pg_wire_put(bytes.data, LENGTH_SIZE, bytes.size + CHECKSUM_SIZE);
    const struct pg_id checksum = pg_id_of(bytes.data, bytes.size);
    pg_buf_add(&bytes, checksum.bytes, CHECKSUM_SIZE);

    char text[sodium_base64_ENCODED_LEN(LARGEST, ENCODING)];
    sodium_bin2base64(text, sizeof text, bytes.data, bytes.size, ENCODING);
    pg_buf_free(&bytes);
    return pg_format(PREFIX "%s", text);
}

static bool take_address(struct pg_bytes *bytes, struct pg_address *address)
{
    uint8_t packed[PG_ADDRESS_PACKED] = {[10] = 0xff, [11] = 0xff};
    size_t size = *pg_wire_take(bytes, 1).data;
    if ((size != IPV4_PACKED && size != PG_ADDRESS_PACKED) || size > bytes->size)
        return false;
    memcpy(packed + PG_ADDRESS_PACKED - size, pg_wire_take(bytes, size).data, size);
    return pg_address_unpack((struct pg_bytes){packed, sizeof packed}, address);
}

static bool unpack(const uint8_t *data, size_t size, struct pg_invitation *invitation)
{
    struct pg_bytes bytes = {data, size - CHECKSUM_SIZE};
    const struct pg_id checksum = pg_id_of(bytes.data, bytes.size);
    if (memcmp(checksum.bytes, data + bytes.size, CHECKSUM_SIZE) != 0)
        return false;

    *invitation = (struct pg_invitation){0};
    struct pg_swarm *swarm = &invitation->swarm;
    pg_wire_take(&bytes, LENGTH_SIZE);
    memcpy(swarm->secret, pg_wire_take(&bytes, PG_SECRET_SIZE).data, PG_SECRET_SIZE);
    memcpy(swarm->founder.bytes, pg_wire_take(&bytes, PG_PUBLIC_KEY_SIZE).data, PG_PUBLIC_KEY_SIZE);
    while (bytes.size > 0) {
        if (invitation->address_count == PG_INVITATION_ADDRESSES_MAX ||
            !take_address(&bytes, &invitation->addresses[invitation->address_count++]))
            return false;
    }
    return true;
}

static bool decode(const char *text, size_t length, uint8_t bytes[LARGEST])
{
    return sodium_base642bin(bytes, LARGEST, text, length, NULL, NULL, NULL, ENCODING) == 0;
}

static bool cut_off(struct pg_error *error)
{
    return pg_fail(error, PG_BAD_INPUT,
                   "the invitation is cut off: copy the whole line that `peergrid invite` prints");
}

static bool damaged(struct pg_error *error)
{
    return pg_fail(error, PG_BAD_INPUT,
                   "the invitation is damaged (a character is wrong or extra): copy it again from "
                   "`peergrid invite`");
}

static bool parse_body(const char *text, struct pg_invitation *invitation, struct pg_error *error)
{
    enum { GROUP = 4 }; /* characters that decode by themselves, and hold the length */
    uint8_t bytes[LARGEST];
    const size_t length = strlen(text);
    if (length < GROUP)
        return cut_off(error);
    const size_t size = decode(text, GROUP, bytes) ? pg_wire_get(bytes, LENGTH_SIZE) : 0;
    if (size < SMALLEST || size > LARGEST)
        return damaged(error);

    const size_t expected = sodium_base64_encoded_len(size, ENCODING) - 1;
    if (length < expected)
        return cut_off(error);
    if (length > expected || !decode(text, length, bytes) || !unpack(bytes, size, invitation))
        return damaged(error);
    return true;
}

static bool has_later_version(const char *text)
{
    if (strncmp(text, "pg", 2) != 0 || text[2] == '0')
        return false;
    size_t digits = strspn(text + 2, "0123456789");
    return digits > 0 && text[2 + digits] == '_';
}

static bool parse_line(const char *text, struct pg_invitation *invitation, struct pg_error *error)
{
    if (strncmp(text, PREFIX, strlen(PREFIX)) == 0)
        return parse_body(text + strlen(PREFIX), invitation, error);
    if (has_later_version(text))
        return pg_fail(error, PG_BAD_INPUT,
                       "the invitation was made by a newer peergrid: upgrade this one to use it");
    return pg_fail(error, PG_BAD_INPUT,
                   "that is not an invitation: run `peergrid invite` on a member, and copy the "
                   "line that starts with " PREFIX);
}

bool pg_invitation_parse(const char *text, struct pg_invitation *invitation, struct pg_error *error)
{
    struct pg_buf line = {0};
    for (; *text; text++) {
        if (!strchr(SPACES, *text))
            pg_buf_add(&line, text, 1);
    }
    bool parsed = parse_line(pg_buf_text(&line), invitation, error);
    pg_buf_free(&line);
    return parsed;
}
