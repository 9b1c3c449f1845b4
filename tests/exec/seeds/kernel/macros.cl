
#define PARAMS global const float *x, \
               int a
#define ID(what) get_##what##_id(1u)
#define BEGIN {
#if 0
it's not code
#elif defined WIDE
kernel void k(PARAMS) {
#else
kernel void k(PARAMS) BEGIN
#endif
    local float t[4];
    t[ID(local)] = x[ID(global)];
}
