-DSCALE=2 -D ROW=0
kernel void k(global const float *x, int a);
static float helper(float v) { return v * get_global_size(ROW); } // k(
__kernel __attribute__((vec_type_hint(float))) void k(global const float *const x, /* ) */ int a)
{
    printf("k( %f '\"\n", helper(x[get_global_id(0)]));
}
kernel void other(global const float *x) { k(x, get_local_id(2)); }
