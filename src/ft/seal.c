#include "ft/seal.h"

#include "net/wire.h"

static const char PURPOSE[] = "peergrid result";

struct pg_id pg_work_id(const struct pg_id *owner, const struct pg_id *job,
                        const struct pg_id *program, struct pg_bytes launch)
{
    const struct pg_id parts[] = {*owner, *job, *program, pg_id_of(launch.data, launch.size)};
    return pg_id_of(parts, sizeof parts);
}

static struct pg_buf encode(const struct pg_statement *statement)
{
    struct pg_buf bytes = {0};
    uint8_t given_rows[16];
    pg_wire_put(given_rows, 8, statement->given.rows.first);
    pg_wire_put(given_rows + 8, 8, statement->given.rows.end);
    pg_buf_add(&bytes, statement->work.bytes, PG_ID_SIZE);
    pg_buf_add(&bytes, given_rows, sizeof given_rows);
    pg_buf_add(&bytes, statement->given.digest.bytes, PG_ID_SIZE);
    pg_buf_add(&bytes, statement->output.bytes, PG_ID_SIZE);
    pg_task_encode(statement->task, &bytes);
    return bytes;
}

struct pg_seal pg_seal(const struct pg_statement *statement, const struct pg_identity *author,
                       const struct pg_crypto *crypto)
{
    struct pg_buf bytes = encode(statement);
    const struct pg_seal seal = {author->public_key,
                                 crypto->sign(author, PURPOSE, pg_buf_bytes(&bytes))};
    pg_buf_free(&bytes);
    return seal;
}

bool pg_seal_holds(const struct pg_seal *seal, const struct pg_statement *statement,
                   const struct pg_id *author, const struct pg_crypto *crypto)
{
    const struct pg_id signer = pg_id_of(&seal->key, sizeof seal->key);
    struct pg_buf bytes = encode(statement);
    const bool holds = pg_id_equal(&signer, author) &&
                       crypto->verify(&seal->key, PURPOSE, pg_buf_bytes(&bytes), &seal->proof);
    pg_buf_free(&bytes);
    return holds;
}

struct pg_seal pg_seal_load(struct pg_bytes bytes)
{
    struct pg_seal seal = {0};
    if (bytes.size == sizeof seal)
        memcpy(&seal, bytes.data, sizeof seal);
    return seal;
}

bool pg_seal_is_present(const struct pg_seal *seal)
{
    return memcmp(seal, &(struct pg_seal){0}, sizeof *seal) != 0;
}
