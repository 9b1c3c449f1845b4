#include "network.h"

#include <sched.h>

void enter_private_network(void)
{
    if (unshare(CLONE_NEWNET) != 0)
        pg_test_skip_program("making a network namespace needs root");
    if (system("command -v ip >/dev/null && command -v nft >/dev/null") != 0)
        pg_test_skip_program("iproute2 or nftables is not installed");
    configure("ip link set lo up");
}

void configure(const char *command)
{
    assert_int_equal(system(command), 0);
}
