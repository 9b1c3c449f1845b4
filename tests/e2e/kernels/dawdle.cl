/* y = 3i + 1. Built with -DSLOW, each row takes milliseconds, so a job can be caught half done. */
kernel void dawdle(global long *y)
{
    long i = get_global_id(0);
#ifdef SLOW
    for (volatile int spin = 0; spin < 2000000; spin++)
        ;
#endif
    y[i] = 3 * i + 1;
}
