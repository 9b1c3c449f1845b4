// European options on an asset that pays no dividend.
#include <math.h>

#pragma peergrid tune local=256
#pragma peergrid tune local=128
#pragma peergrid tune local=64

__global__ void black_scholes(const float *spot, const float *strike, const float *years,
                              const float *rate, const float *volatility, float *call, float *put,
                              long n)
{
    const long own = (long)blockIdx.x * blockDim.x + threadIdx.x;
    if (own >= n)
        return;
    const float price = spot[own], time = years[own];
    const float owed = strike[own] * expf(-rate[own] * time);
    const float spread = volatility[own] * sqrtf(time);

    // Only the option that is out of the money is priced by the formula, from the normal
    // distribution's tails, where erfcf() loses nothing. Parity gives the other.
    const float low = price < owed ? price : owed, high = price >= owed ? price : owed;
    const float middle = logf(high / low) / spread;
    const float formula = 0.5f * (low * erfcf((middle - 0.5f * spread) * (float)M_SQRT1_2) -
                                  high * erfcf((middle + 0.5f * spread) * (float)M_SQRT1_2));
    const float cheaper = spread < 0 ? nanf("") : spread == 0 || formula < 0 ? 0 : formula;
    call[own] = cheaper + (price - low);
    put[own] = cheaper + (high - price);
}
