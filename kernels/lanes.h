/* What lets one OpenCL kernel suit both kinds of device. A work-item computes LANES adjacent cells:
 * one on a GPU, whose work-items are its lanes, and a vector of them on a processor. */
#ifndef LANES_H
#define LANES_H

#if PEERGRID_GPU
#define LANES 1
#define LANE_NUMBERS 0U
typedef float floats;
typedef int ints;
typedef uint uints;
#define to_floats convert_float
#define in_any_lane(condition) (condition)
#define high_product mul_hi
#define wait_for_group() barrier(CLK_LOCAL_MEM_FENCE)
#else
#define LANES 16
#define LANE_NUMBERS (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
typedef float16 floats;
typedef int16 ints;
typedef uint16 uints;
#define to_floats convert_float16
#define in_any_lane any
#define high_product(a, b) convert_uint16(convert_ulong16(a) * convert_ulong16(b) >> 32)
#define wait_for_group() /* a kernel that waits has groups of one work-item here */
#endif

#define INLINE static inline __attribute__((always_inline))

union lanes {
    floats all;
    ints all_ints;
    float each[LANES];
    int each_int[LANES];
};

/* The cells from `first` on of an array of `count`. Lanes beyond either end repeat that end. */
INLINE floats load_lanes(global const float *cells, long first, long count)
{
    union lanes lanes;
    if (first >= 0 && first + LANES <= count)
        for (int i = 0; i < LANES; i++)
            lanes.each[i] = cells[first + i];
    else
        for (int i = 0; i < LANES; i++)
            lanes.each[i] = cells[clamp(first + i, 0L, count - 1)];
    return lanes.all;
}

/* Lanes beyond the end are dropped. */
INLINE void store_lanes(floats values, global float *cells, long first, long count)
{
    const union lanes lanes = {values};
    if (first + LANES <= count)
        for (int i = 0; i < LANES; i++)
            cells[first + i] = lanes.each[i];
    else
        for (int i = 0; first + i < count; i++)
            cells[first + i] = lanes.each[i];
}

/* One column of the rows from `first` on of a row-major matrix. */
INLINE floats gather_lanes(global const float *column, long width, long first, long rows)
{
    union lanes lanes;
    for (int i = 0; i < LANES; i++)
        lanes.each[i] = column[min(first + i, rows - 1) * width];
    return lanes.all;
}

#endif
