/* European options on an asset that pays no dividend. */
#include "../lanes.h"

#pragma peergrid tune cpu local=16 tile=256
#pragma peergrid tune cpu local=4 tile=64
#pragma peergrid tune gpu local=256
#pragma peergrid tune gpu local=128
#pragma peergrid tune gpu local=64

kernel void black_scholes(global const float *spot, global const float *strike,
                          global const float *years, global const float *rate,
                          global const float *volatility, global float *call, global float *put,
                          long n)
{
    const long own = get_global_id(0) * LANES;
    if (own >= n)
        return;
    const floats price = load_lanes(spot, own, n), time = load_lanes(years, own, n);
    const floats owed = load_lanes(strike, own, n) * exp(-load_lanes(rate, own, n) * time);
    const floats spread = load_lanes(volatility, own, n) * sqrt(time);

    /* Only the option that is out of the money is priced by the formula, from the normal
     * distribution's tails, where erfc() loses nothing. Parity gives the other. */
    const floats low = price < owed ? price : owed, high = price >= owed ? price : owed;
    const floats middle = log(high / low) / spread;
    const floats formula = 0.5f * (low * erfc((middle - 0.5f * spread) * M_SQRT1_2_F) -
                                   high * erfc((middle + 0.5f * spread) * M_SQRT1_2_F));
    const floats cheaper = spread < 0 ? NAN : spread == 0 || formula < 0 ? 0 : formula;
    store_lanes(cheaper + (price - low), call, own, n);
    store_lanes(cheaper + (high - price), put, own, n);
}
