#include "node/host/throttle.h"

#include "base/alloc.h"

/* The most time whose credit is saved up; and the most that debt can hold payloads back. */
static const double BURST_SECONDS = 0.05, DEBT_SECONDS = 5;

void pg_throttle_spend(struct pg_throttle *throttle, uint64_t bytes)
{
    throttle->credit =
        PG_MAX(throttle->credit - (double)bytes, -DEBT_SECONDS * (double)throttle->rate);
}

uint64_t pg_throttle_wait(struct pg_throttle *throttle, uint64_t now)
{
    const double rate = (double)throttle->rate;
    const double earned = (double)(now - throttle->filled_at) * rate / 1000;
    throttle->credit = PG_MIN(throttle->credit + earned, BURST_SECONDS * rate);
    throttle->filled_at = now;
    return throttle->credit >= 0 ? 0 : (uint64_t)(-throttle->credit * 1000 / rate) + 1;
}
