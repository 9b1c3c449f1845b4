/* One ordinary kernel for each rule of splitting. rule_cases.py has their jobs and answers. */
#define ROW get_global_id(0)

static long rows_from_the_end(void)
{
    return get_global_size(0) - get_global_id(0);
}

kernel void ids(global const int *x, global long *y)
{
    y[ROW] = x[ROW] * rows_from_the_end();
}

kernel void grid_stride(global const int *x, global int *y, int n)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        y[i] = x[i] + i;
}

kernel void halo(global const int *x, global int *y, int n)
{
    int i = ROW;

    y[i] = x[max(i - 3, 0)] - 2 * x[i] + 5 * x[min(i + 3, n - 1)];
}

kernel void groups(global const int *x, global int *y)
{
    local int tile[8];

    tile[get_local_id(0)] = x[ROW];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[ROW] = tile[7 - get_local_id(0)] + 1000 * get_group_id(0) + 100000 * get_num_groups(0);
}

kernel void scratch(global const int *x, local int *tile, global int *y)
{
    int sum = 0;

    tile[get_local_id(0)] = x[ROW];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t j = 0; j <= get_local_id(0); j++)
        sum += tile[j];
    y[ROW] = sum;
}

kernel void reduce(global const int *x, global int *bins)
{
    atomic_inc(&bins[x[ROW] & 7]);
}

kernel void extremes(global const int *x, global int *least, global int *most)
{
    atomic_min(least, x[ROW] + 1000);
    atomic_max(most, x[ROW] - 1000);
}

/* Each row of a run reads all of it. The table says where each run starts. */
kernel void together(global const int *x, global const int *start, global const int *size,
                     global int *y)
{
    int sum = 0;

    for (int j = 0; j < size[ROW]; j++)
        sum += x[start[ROW] + j];
    y[ROW] = sum;
}

kernel void rows_first(global const int *m, global int *c)
{
    size_t row = get_global_id(0), column = get_global_id(1), width = get_global_size(1);

    c[row * width + column] = m[row * width + width - 1 - column] + row * get_global_size(0);
}

kernel void rows_second(global const int *m, global int *c)
{
    size_t row = get_global_id(1), column = get_global_id(0), width = get_global_size(0);

    c[row * width + column] = m[row * width + width - 1 - column] + row * get_global_size(1);
}

kernel void tiles(global const int *m, global int *c)
{
    local int tile[2][2];
    size_t cell = get_global_id(1) * get_global_size(0) + get_global_id(0);

    tile[get_local_id(1)][get_local_id(0)] = m[cell];
    barrier(CLK_LOCAL_MEM_FENCE);
    c[cell] = tile[get_local_id(0)][get_local_id(1)] + 1000 * get_group_id(1);
}

kernel void shared_inputs(global const int *x, global const int *lookup, constant uchar *key,
                          global int *y)
{
    y[ROW] = lookup[x[ROW] & 15] + 1000 * key[ROW % 5];
}

kernel void in_place(global double *x)
{
    x[ROW] = x[ROW] / 4 + ROW;
}

kernel void vectors(global const float4 *v, global float2 *w)
{
    w[ROW] = v[ROW].xy * v[ROW].wz;
}
