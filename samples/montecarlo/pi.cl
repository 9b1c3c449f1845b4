/* Throw darts at the unit square, and count those that land inside the quarter circle. */

/* SplitMix64's output for a counter: a dart depends on its number, not on who throws it. */
ulong random_bits(ulong counter)
{
    ulong z = (counter + 1) * 0x9e3779b97f4a7c15UL;

    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9UL;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebUL;
    return z ^ (z >> 31);
}

/* In integers, with a radius of 2^31, so that every device counts the same darts. */
bool is_inside(ulong bits)
{
    ulong x = bits >> 33, y = bits & 0x7fffffff;

    return x * x + y * y < 1UL << 62;
}

kernel void throw_darts(uint darts, global uint *hits)
{
    ulong first = (ulong)get_global_id(0) * darts;
    uint inside = 0;

    for (uint dart = 0; dart < darts; dart++)
        inside += is_inside(random_bits(first + dart));
    atomic_add(hits, inside);
}
