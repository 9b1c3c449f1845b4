/* Built with -DLIAR, each kernel gets every row wrong. With -DSLOW a row takes milliseconds. */
#ifdef LIAR
#define LIE 1
#else
#define LIE 0
#endif

void dawdle(void)
{
#ifdef SLOW
    for (volatile int spin = 0; spin < 2000000; spin++)
        ;
#endif
}

kernel void triple(global long *y)
{
    long i = get_global_id(0);
    dawdle();
    y[i] = 3 * i + 1 + LIE;
}

kernel void tally(global uint *bins)
{
    atomic_inc(&bins[(get_global_id(0) + LIE) % 7 % 4]);
}
