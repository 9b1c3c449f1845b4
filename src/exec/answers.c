#include "exec/answers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

/* In OpenCL C, which CUDA_SPELLING makes CUDA. There a longer shift is undefined. */
static const char *const INTEGER_OPERATIONS[PG_INTEGER_ANSWERS] = {
    "(uint)a + (uint)b",
    "(uint)a * (uint)b",
    "(uint)a / (uint)b",
    "(uint)a % (uint)b",
    "(uint)((int)a / (int)b)",
    "(uint)a << (b & 31)",
    "(uint)((int)a >> (b & 31))",
    "mul_hi((uint)a, (uint)b)",
    "a + b",
    "a - b",
    "a * b",
    "a / b",
    "a % b",
    "(long)a / (long)b",
    "a << (b & 63)",
    "a >> (b & 63)",
    "(long)a >> (b & 63)",
    "a ^ b",
    "min((long)a, (long)b)",
    "popcount(a)",
};

/* The limits are in units in the last place. They are those of OpenCL's embedded profile, which may
 * round towards zero; `x * x + y` may be rounded once or twice. */
static const struct {
    const char *text;
    double limit;
} REAL_OPERATIONS[PG_REAL_ANSWERS] = {
    {"x + y", 1},     {"x - y", 1},    {"x * y", 1},   {"x / y", 3},
    {"x * x + y", 2}, {"floor(x)", 0}, {"sqrt(x)", 4}, {"exp(x)", 4},
    {"log(x)", 4},    {"sin(x)", 4},   {"cos(x)", 4},  {"pow(x, y)", 16},
};

struct precision {
    const char *type;
    int bits, digits;
};

static const struct precision SINGLE = {"float", FLT_MANT_DIG, FLT_DECIMAL_DIG},
                              DOUBLE = {"double", DBL_MANT_DIG, DBL_DECIMAL_DIG};

struct reals {
    long double values[PG_REAL_ANSWERS];
};

/* The offsets are in bytes, within one row. */
static void add_reals(const char *type, size_t operands, size_t answers, struct pg_buf *out)
{
    pg_buf_printf(out,
                  "    {\n"
                  "        global const %s *from = (global const %s *)(in + %zu);\n"
                  "        global %s *to = (global %s *)(out + %zu);\n"
                  "        const %s x = from[0], y = from[1];\n",
                  type, type, operands / sizeof(uint64_t), type, type, answers / sizeof(uint64_t),
                  type);
    for (size_t i = 0; i < PG_REAL_ANSWERS; i++)
        pg_buf_printf(out, "        to[%zu] = %s;\n", i, REAL_OPERATIONS[i].text);
    pg_buf_add_text(out, "    }\n");
}

static const char CUDA_SPELLING[] =
    "typedef unsigned uint;\n"
    "typedef unsigned long ulong;\n"
    "#define global\n"
    "#define mul_hi __umulhi\n"
    "#define popcount __popcll\n"
    "#define get_global_id(d) (blockIdx.x * blockDim.x + threadIdx.x)\n"
    "__global__ ";

void pg_answers_source(enum pg_language language, bool has_double, struct pg_buf *out)
{
    if (has_double && language == PG_OPENCL)
        pg_buf_add_text(out, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
    pg_buf_add_text(out, language == PG_CUDA ? CUDA_SPELLING : "kernel ");
    pg_buf_printf(out,
                  "void selftest(global const ulong *in, global ulong *out)\n"
                  "{\n"
                  "    in += get_global_id(0) * %zu;\n"
                  "    out += get_global_id(0) * %zu;\n"
                  "    const ulong a = in[0], b = in[1];\n",
                  sizeof(struct pg_operands) / sizeof(uint64_t),
                  sizeof(struct pg_answers) / sizeof(uint64_t));
    for (size_t i = 0; i < PG_INTEGER_ANSWERS; i++)
        pg_buf_printf(out, "    out[%zu] = %s;\n", i, INTEGER_OPERATIONS[i]);
    add_reals(SINGLE.type, offsetof(struct pg_operands, x), offsetof(struct pg_answers, floats),
              out);
    if (has_double)
        add_reals(DOUBLE.type, offsetof(struct pg_operands, u),
                  offsetof(struct pg_answers, doubles), out);
    pg_buf_add_text(out, "}\n");
}

/* Of any length and either sign, so that quotients vary. Never 0 or -1, in 32 bits or in 64. */
static uint64_t draw_divisor(struct pg_rng *rng)
{
    for (;;) {
        const uint64_t length = pg_rng_below(rng, 64), size = pg_rng_next(rng) >> length;
        const uint64_t divisor = pg_rng_below(rng, 2) ? size : -size;
        if ((uint32_t)divisor != 0 && (uint32_t)divisor != UINT32_MAX)
            return divisor;
    }
}

/* From 1/4 to 16. Being positive, they cannot cancel in `x * x + y`. */
static double draw_real(struct pg_rng *rng)
{
    const double fraction = ldexp((double)(pg_rng_next(rng) >> 12), -52);
    return ldexp(1 + fraction, (int)pg_rng_below(rng, 6) - 2);
}

struct pg_operands pg_answers_draw(struct pg_rng *rng)
{
    struct pg_operands operands;
    operands.a = pg_rng_next(rng);
    operands.b = draw_divisor(rng);
    operands.x = (float)draw_real(rng);
    operands.y = (float)draw_real(rng);
    operands.u = draw_real(rng);
    operands.v = draw_real(rng);
    return operands;
}

/* In the order of INTEGER_OPERATIONS. */
static struct pg_answers compute_integers(uint64_t a, uint64_t b)
{
    const uint32_t i = (uint32_t)a, j = (uint32_t)b;
    return (struct pg_answers){.integers = {
                                   i + j,
                                   (uint32_t)(i * j),
                                   i / j,
                                   i % j,
                                   (uint32_t)((int32_t)i / (int32_t)j),
                                   i << j % 32,
                                   (uint32_t)((int32_t)i >> j % 32),
                                   (uint64_t)i * j >> 32,
                                   a + b,
                                   a - b,
                                   a * b,
                                   a / b,
                                   a % b,
                                   (uint64_t)((int64_t)a / (int64_t)b),
                                   a << b % 64,
                                   a >> b % 64,
                                   (uint64_t)((int64_t)a >> b % 64),
                                   a ^ b,
                                   (int64_t)a < (int64_t)b ? a : b,
                                   (uint64_t)__builtin_popcountll(a),
                               }};
}

/* In the order of REAL_OPERATIONS, and more precisely than any device. */
static struct reals compute_reals(long double x, long double y)
{
    return (struct reals){{x + y, x - y, x * y, x / y, x * x + y, floorl(x), sqrtl(x), expl(x),
                           logl(x), sinl(x), cosl(x), powl(x, y)}};
}

struct pg_answers pg_answers_expected(const struct pg_operands *operands)
{
    struct pg_answers answers = compute_integers(operands->a, operands->b);
    const struct reals floats = compute_reals(operands->x, operands->y),
                       doubles = compute_reals(operands->u, operands->v);
    for (size_t i = 0; i < PG_REAL_ANSWERS; i++) {
        answers.floats[i] = (float)floats.values[i];
        answers.doubles[i] = (double)doubles.values[i];
    }
    return answers;
}

/* `expected` has been rounded, so it may be half a unit out itself. NaN is near nothing. */
static bool check_real(const struct precision *precision, size_t operation, double x, double y,
                       double given, double expected, struct pg_error *error)
{
    const double unit = expected == 0 ? 0 : ldexp(1, ilogb(expected) + 1 - precision->bits);
    const int digits = precision->digits;
    return fabs(given - expected) <= (REAL_OPERATIONS[operation].limit + 0.5) * unit ||
           pg_fail(error, PG_FAILED,
                   "in %s, %s gave %.*g instead of %.*g, for x = %.*g and y = %.*g",
                   precision->type, REAL_OPERATIONS[operation].text, digits, given, digits,
                   expected, digits, x, digits, y);
}

bool pg_answers_check(const struct pg_operands *operands, const struct pg_answers *given,
                      bool has_double, struct pg_error *error)
{
    const struct pg_answers expected = pg_answers_expected(operands);
    for (size_t i = 0; i < PG_INTEGER_ANSWERS; i++)
        if (given->integers[i] != expected.integers[i])
            return pg_fail(error, PG_FAILED,
                           "%s gave %#" PRIx64 " instead of %#" PRIx64 ", for a = %#" PRIx64
                           " and b = %#" PRIx64,
                           INTEGER_OPERATIONS[i], given->integers[i], expected.integers[i],
                           operands->a, operands->b);
    for (size_t i = 0; i < PG_REAL_ANSWERS; i++)
        if (!check_real(&SINGLE, i, operands->x, operands->y, given->floats[i], expected.floats[i],
                        error) ||
            (has_double && !check_real(&DOUBLE, i, operands->u, operands->v, given->doubles[i],
                                       expected.doubles[i], error)))
            return false;
    return true;
}
