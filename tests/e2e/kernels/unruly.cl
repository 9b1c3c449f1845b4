/* y = i, unless `how` asks for trouble. */
enum { BEHAVE, CRASH, FLOOD, NEVER_END };

kernel void unruly(int how, global int *y)
{
    int i = get_global_id(0);

    if (how == CRASH)
        *(volatile global int *)(size_t)(how * 64) = i;
    for (int line = 0; how == FLOOD && line < 2000; line++)
        printf("\033[2Jflood %d of row %d ..........................................\n", line, i);
    for (volatile int forever = how == NEVER_END; forever;)
        ;
    y[i] = i;
}
