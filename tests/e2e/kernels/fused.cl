/* y = a * a + c, which a compiler may round once or twice. -DFUSED and -DUNFUSED choose. */
kernel void fused(global const float *a, global const float *c, global float *y)
{
    size_t i = get_global_id(0);
#if defined(FUSED)
    y[i] = fma(a[i], a[i], c[i]);
#elif defined(UNFUSED)
    volatile float square = a[i] * a[i];
    y[i] = square + c[i];
#else
    y[i] = a[i] * a[i] + c[i];
#endif
}
