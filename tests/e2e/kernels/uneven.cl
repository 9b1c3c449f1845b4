/* Variants that do very different amounts of idle work, and say which of them ran. */
#pragma peergrid tune local=8 effort=100
#pragma peergrid tune local=3 effort=1
#pragma peergrid tune gpu local=16 effort=0
#pragma peergrid tune local=2 effort=101

kernel void uneven(global int *x, global int *used, global int *seen, int n, int rounds, int effort)
{
    const int i = get_global_id(0);
    if (i >= n)
        return;
    for (volatile int round = 0; round < rounds * effort; round++)
        ;
    x[i]++;
    used[i] = effort;
    atomic_inc(seen);
}
