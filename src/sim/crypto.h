/* sim/crypto.h: a cheap model of signatures. A proof fails if its message, purpose or signer is
 * changed, as a real one does. It is no secret from anyone who reads crypto.c. */
#ifndef PG_SIM_CRYPTO_H
#define PG_SIM_CRYPTO_H

#include "base/rng.h"
#include "dht/record.h"

extern const struct pg_crypto pg_model_crypto;

struct pg_identity pg_model_identity(struct pg_rng *rng);

#endif
