/* Each row reads its neighbours and its own output. Built with -DSLOW, it takes milliseconds. */
kernel void dawdle_near(global const int *x, global long *y, int n)
{
    long i = get_global_id(0);
#ifdef SLOW
    for (volatile int spin = 0; spin < 2000000; spin++)
        ;
#endif
    y[i] += (i > 0 ? x[i - 1] : 0) + 3 * x[i] + (i + 1 < n ? 7 * x[i + 1] : 0);
}
