kernel void every_role(global const int *x, constant uchar *key, global long *state, global int *y,
                       global int *bins, int n)
{
    int i = get_global_id(0);

    y[i] += x[max(i - 2, 0)] - 3 * x[min(i + 2, n - 1)];
    state[i] = state[i] * 3 + key[i % 5];
    atomic_inc(&bins[x[i] & 7]);
}
