/* A fixture that gives a test program a network of its own, with no way out. */
#ifndef PG_TESTS_NODE_HOST_NETWORK_H
#define PG_TESTS_NODE_HOST_NETWORK_H

#include "support/test.h"

/* Move to a new network namespace that has only loopback, or skip the program. */
void enter_private_network(void);

/* Run a shell command, such as `ip` or `nft`, which must succeed. */
void configure(const char *command);

#endif
