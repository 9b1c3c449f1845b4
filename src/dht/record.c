#include "dht/record.h"

#include <endian.h>
#include <string.h>

#define PURPOSE "peergrid record"

/* Encoded: this head, the body, and the proof of both. */
enum {
    VERSION = 1,
    KIND_AT = 1,
    KEY_AT = 2,
    AUTHOR_AT = KEY_AT + PG_ID_SIZE, /* its public key */
    SEQUENCE_AT = AUTHOR_AT + PG_PUBLIC_KEY_SIZE,
    HEAD_SIZE = SEQUENCE_AT + 8,
};

void pg_record_sign(const struct pg_record *record, const struct pg_identity *identity,
                    const struct pg_crypto *crypto, struct pg_buf *out)
{
    const size_t start = out->size;
    const uint64_t sequence = htobe64(record->sequence);
    pg_buf_add(out, (uint8_t[]){VERSION, record->kind}, 2);
    pg_buf_add(out, &record->key, PG_ID_SIZE);
    pg_buf_add(out, &identity->public_key, PG_PUBLIC_KEY_SIZE);
    pg_buf_add(out, &sequence, sizeof sequence);
    pg_buf_add(out, record->body.data, record->body.size);
    const struct pg_proof proof =
        crypto->sign(identity, PURPOSE, (struct pg_bytes){out->data + start, out->size - start});
    pg_buf_add(out, &proof, PG_PROOF_SIZE);
}

bool pg_record_open(struct pg_bytes bytes, const struct pg_crypto *crypto, struct pg_record *record)
{
    if (bytes.size < HEAD_SIZE + PG_PROOF_SIZE || bytes.size > PG_RECORD_MAX ||
        bytes.data[0] != VERSION)
        return false;
    const struct pg_bytes proved = {bytes.data, bytes.size - PG_PROOF_SIZE};
    struct pg_public_key author;
    struct pg_proof proof;
    uint64_t sequence;
    memcpy(&author, bytes.data + AUTHOR_AT, sizeof author);
    memcpy(&sequence, bytes.data + SEQUENCE_AT, sizeof sequence);
    memcpy(&proof, bytes.data + proved.size, sizeof proof);

    *record = (struct pg_record){.kind = bytes.data[KIND_AT],
                                 .author = pg_id_of(&author, sizeof author),
                                 .sequence = be64toh(sequence),
                                 .body = {bytes.data + HEAD_SIZE, proved.size - HEAD_SIZE}};
    pg_id_load(bytes.data + KEY_AT, PG_ID_SIZE, &record->key);
    return (record->kind != PG_RECORD_PEER || pg_id_equal(&record->key, &record->author)) &&
           crypto->verify(&author, PURPOSE, proved, &proof);
}
