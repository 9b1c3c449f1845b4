#include "net/beacon.h"

#include <sodium.h>

#include "net/wire.h"

#define LABEL "peergrid beacon"

enum {
    VERSION = 1,
    LONELY = 1,

    VERSION_AT = 0,
    FLAGS_AT = 1,
    PORT_AT = 2,
    ID_AT = 4,
    SEALED_SIZE = PG_BEACON_SIZE - PG_BEACON_NONCE_SIZE,
    PLAIN_SIZE = SEALED_SIZE - crypto_aead_xchacha20poly1305_ietf_ABYTES,
};

struct pg_beacon_key pg_beacon_key_of(const struct pg_swarm *swarm)
{
    struct pg_beacon_key key;
    crypto_generichash(key.bytes, sizeof key.bytes, (const uint8_t *)LABEL, sizeof LABEL - 1,
                       swarm->secret, PG_SECRET_SIZE);
    return key;
}

void pg_beacon_seal(const struct pg_beacon_key *key, const struct pg_beacon_news *news,
                    const uint8_t nonce[PG_BEACON_NONCE_SIZE], uint8_t packet[PG_BEACON_SIZE])
{
    uint8_t plain[PLAIN_SIZE] = {[VERSION_AT] = VERSION, [FLAGS_AT] = news->lonely ? LONELY : 0};
    pg_wire_put(plain + PORT_AT, 2, news->port);
    memcpy(plain + ID_AT, news->id.bytes, PG_ID_SIZE);
    memcpy(packet, nonce, PG_BEACON_NONCE_SIZE);
    crypto_aead_xchacha20poly1305_ietf_encrypt(packet + PG_BEACON_NONCE_SIZE, NULL, plain,
                                               sizeof plain, NULL, 0, NULL, nonce, key->bytes);
}

bool pg_beacon_unseal(const struct pg_beacon_key *key, struct pg_bytes packet,
                      struct pg_beacon_news *news)
{
    uint8_t plain[PLAIN_SIZE];
    if (packet.size != PG_BEACON_SIZE ||
        crypto_aead_xchacha20poly1305_ietf_decrypt(plain, NULL, NULL,
                                                   packet.data + PG_BEACON_NONCE_SIZE, SEALED_SIZE,
                                                   NULL, 0, packet.data, key->bytes) != 0 ||
        plain[VERSION_AT] != VERSION)
        return false;
    news->lonely = plain[FLAGS_AT] & LONELY;
    news->port = (uint16_t)pg_wire_get(plain + PORT_AT, 2);
    memcpy(news->id.bytes, plain + ID_AT, PG_ID_SIZE);
    return true;
}
