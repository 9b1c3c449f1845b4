#include "exec/samples.h"

#include "base/rng.h"
#include "exec/rig.h"

enum { BINS = 5, GROUP = 8 };

static const char ROWS[] =
    "// kernel void rows(int in_a_comment) {\n"
    "typedef float4 quad; typedef long count; typedef global const short *const shorts;\n"
    "#define ENTRY __kernel void\n"
    "#define PARAMS global const quad *restrict const q, /* ) */ shorts x, \\\n"
    "    constant uchar *table, global long *state, global uint2 *ids, global float *y, \\\n"
    "    volatile global int *bins, global int *most, const count n\n"
    "ENTRY rows(PARAMS);\n"
    "size_t stride(void) { return get_global_size(0); }\n"
    "kernel void tiled(local int *t) { t[get_local_id(1)] = 0; barrier(CLK_LOCAL_MEM_FENCE); }\n"
    "__attribute__((vec_type_hint(float))) ENTRY rows(PARAMS) {\n"
    "    for (long i = get_global_id(0); i < n; i += stride()) {\n"
    "        int near = (i > 1 ? x[i - 2] : 0) + (i + 1 < n ? x[i + 1] : 0);\n"
    "        y[i] += q[i].x * q[i].w + near;\n"
    "        state[i] = state[i] * 3 + table[i % 7];\n"
    "        ids[i] = (uint2)(i, stride() + get_global_offset(0) + 10 * get_work_dim());\n"
    "        atomic_inc(&bins[x[i] % 5]);\n"
    "        atomic_max(most, -x[i]);\n"
    "    }\n"
    "}\n";

static const char GROUPS[] =
    "#if 0\nit's kernel void groups(global float *x) {\n"
    "#elif defined(__OPENCL_VERSION__)\n"
    "kernel __attribute__((reqd_work_group_size(8, 1, 1))) void groups(global const int *x,\n"
    "#  ifdef NOT_DEFINED\n"
    "    global float *z) {\n"
    "#  else\n"
    "    global int *y, local int *scratch, global int *sums) {\n"
    "#  endif\n"
    "#else\nkernel void groups(global double *x) { get_global_id(2);\n#endif\n"
    "    local int first;\n"
    "    size_t i = get_global_id(0), l = get_local_id(0);\n"
    "    scratch[l] = x[i];\n"
    "    if (l == 0) first = x[i];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    y[i] = scratch[get_local_size(0) - 1 - l] + 1000 * get_group_id(0) - get_num_groups(0);\n"
    "    if (l == 1) sums[get_group_id(0)] = first;\n"
    "}\n";

static const char GRID[] =
    "#define MAKE(name, T) kernel void name##_##T(global const T *a, global T *c, long along) {\\\n"
    "    size_t row = get_global_id(along), column = get_global_id(1 - along);\\\n"
    "    c[row * get_global_size(1 - along) + column] =\\\n"
    "        a[row] * column + 1000 * get_global_size(along) + get_work_dim();\\\n"
    "}\n"
    "MAKE(grid, int)\nMAKE(grid, double)\n";

static void expect_quiet(struct pg_worker_news news)
{
    assert_done(news);
    assert_string_equal(news.printed, "");
}

static void run_pieces(struct pg_worker *worker, struct rig_job *job, uint64_t first, uint64_t end,
                       uint64_t piece_rows)
{
    struct rig_task given = rig_give(worker, job, first, end, piece_rows, false);
    expect_quiet(rig_finish(worker, job, &given));
}

/* Leaves the job with its one task's output. Pieces are a multiple of `unit` rows. */
static void split_at_random(struct pg_worker *worker, struct rig_job *job, uint64_t unit,
                            uint64_t seed)
{
    struct pg_rng rng = pg_rng_seeded(seed);
    const uint64_t rows = job->launch.rows;
    const uint64_t piece = unit * (1 + rows / unit / 200 + pg_rng_below(&rng, 9));
    struct rig_job split = {.launch = job->launch};
    memcpy(split.in, job->in, sizeof split.in);
    for (uint64_t first = 0, end = 0; first < rows; first = end) {
        const uint64_t pieces = 1 + pg_rng_below(&rng, 1 + rows / piece / (1 + seed % 8));
        end = PG_MIN(first + piece * pieces, rows);
        run_pieces(worker, &split, first, end, piece);
    }
    job->pieces_run = 0;
    run_pieces(worker, job, 0, rows, piece);

    for (size_t i = 0; i < job->launch.count; i++) {
        const struct pg_arg *arg = &job->launch.args[i];
        const size_t size =
            pg_arg_size(arg) * (arg->role == PG_ROLE_REDUCE ? job->pieces_run : rows);
        if (job->out[i] && (!split.out[i] || memcmp(job->out[i], split.out[i], size) != 0))
            fail_msg("argument %zu differs with seed %d", i, (int)seed);
        free(split.out[i]);
    }
}

static void exercise(struct pg_worker *worker, struct rig_job *job, uint64_t unit, int rounds)
{
    const uint64_t rows = job->launch.rows, window = PG_MIN(rows, 5 * unit);
    for (int seed = 0; seed < rounds; seed++)
        split_at_random(worker, job, unit, (uint64_t)seed);
    expect_quiet(rig_check(worker, job, 0, window, unit));
    expect_quiet(rig_check(worker, job, rows - window, rows, unit));
}

static int sum_over_pieces(const struct rig_job *job, size_t arg, size_t element)
{
    int sum = 0;
    for (size_t piece = 0; piece < job->pieces_run; piece++)
        sum += ((const int *)job->out[arg])[piece * job->launch.args[arg].count + element];
    return sum;
}

static void verify_rows(const struct rig_job *job)
{
    const uint64_t rows = job->launch.rows;
    const float *q = (float *)job->in[0], *y = (float *)job->out[5];
    const int16_t *x = (int16_t *)job->in[1];
    const uint32_t *ids = (uint32_t *)job->out[4];
    int bins[BINS] = {0};
    for (uint64_t i = 0; i < rows; i++) {
        const int near = (i > 1 ? x[i - 2] : 0) + (i + 1 < rows ? x[i + 1] : 0);
        assert_true(y[i] == q[4 * i] * q[4 * i + 3] + (float)near);
        assert_int_equal(((int64_t *)job->out[3])[i],
                         ((int64_t *)job->in[3])[i] * 3 + job->in[2][i % 7]);
        assert_true(ids[2 * i] == i && ids[2 * i + 1] == rows + 10);
        bins[x[i] % BINS]++;
    }
    for (size_t bin = 0; bin < BINS; bin++)
        assert_int_equal(sum_over_pieces(job, 6, bin), bins[bin]);
    for (size_t piece = 0; piece < job->pieces_run; piece++)
        assert_in_range(-((int *)job->out[7])[piece], 1, 100);
}

void sample_rows(uint64_t rows, int rounds)
{
    struct pg_signature signature;
    struct pg_worker *worker = rig_build(ROWS, "rows", &signature);
    assert_false(signature.sees_groups || signature.sees_second_dimension);
    struct rig_job job = {.launch.rows = rows};
    float *q = rig_add(&job, PG_ROLE_IN, PG_FLOAT, 4, 1);
    int16_t *x = rig_add(&job, PG_ROLE_IN, PG_SHORT, 1, 1);
    memcpy(rig_add(&job, PG_ROLE_WHOLE, PG_UCHAR, 1, 7), "abcdefg", 7);
    int64_t *state = rig_add(&job, PG_ROLE_IN_OUT, PG_LONG, 1, 1);
    rig_add(&job, PG_ROLE_OUT, PG_UINT, 2, 1);
    rig_add(&job, PG_ROLE_OUT, PG_FLOAT, 1, 1);
    rig_add(&job, PG_ROLE_REDUCE, PG_INT, 1, BINS);
    rig_add(&job, PG_ROLE_REDUCE, PG_INT, 1, 1);
    rig_add_long(&job, (int64_t)rows);
    job.launch.args[1].halo = 2;
    job.launch.args[7].reduce = PG_MAXIMUM;

    struct pg_rng rng = pg_rng_seeded(rows);
    for (uint64_t i = 0; i < rows; i++) {
        for (size_t lane = 0; lane < 4; lane++)
            q[4 * i + lane] = (float)pg_rng_below(&rng, 1000) / 8;
        x[i] = (int16_t)(1 + pg_rng_below(&rng, 100));
        state[i] = (int64_t)(pg_rng_next(&rng) >> 4);
    }
    exercise(worker, &job, 1, rounds);
    verify_rows(&job);

    /* The same worker takes another job, with another table. */
    memcpy(job.in[2], "ABCDEFG", 7);
    exercise(worker, &job, 1, 1);
    verify_rows(&job);
    rig_free(&job);
    pg_worker_stop(worker);
}

void sample_groups(uint64_t groups, int rounds)
{
    struct pg_signature signature;
    struct pg_worker *worker = rig_build(GROUPS, "", &signature);
    assert_true(signature.sees_groups && signature.required_local[0] == GROUP);
    struct rig_job job = {.launch = {.rows = groups * GROUP, .local = {GROUP}}};
    int *x = rig_add(&job, PG_ROLE_IN, PG_INT, 1, 1);
    rig_add(&job, PG_ROLE_OUT, PG_INT, 1, 1);
    rig_add(&job, PG_ROLE_SCRATCH, PG_INT, 1, GROUP);
    rig_add(&job, PG_ROLE_REDUCE, PG_INT, 1, groups);
    for (uint64_t i = 0; i < job.launch.rows; i++)
        x[i] = (int)(i * 37 % 101);

    exercise(worker, &job, GROUP, rounds);
    for (uint64_t i = 0; i < job.launch.rows; i++)
        assert_int_equal(((int *)job.out[1])[i],
                         x[i ^ (GROUP - 1)] + 1000 * (int)(i / GROUP) - (int)groups);
    for (uint64_t group = 0; group < groups; group++)
        assert_int_equal(sum_over_pieces(&job, 3, group), x[group * GROUP]);
    rig_free(&job);
    pg_worker_stop(worker);
}

void sample_grid(uint64_t rows, uint64_t columns, int rounds)
{
    struct pg_signature signature;
    struct pg_worker *worker = rig_build(GRID, "grid_double", &signature);
    assert_false(signature.sees_groups);
    for (unsigned along = 0; along < 2; along++) {
        struct rig_job job = {.launch = {.rows = rows, .columns = columns, .row_dimension = along}};
        double *a = rig_add(&job, PG_ROLE_IN, PG_DOUBLE, 1, 1);
        rig_add(&job, PG_ROLE_OUT, PG_DOUBLE, 1, columns);
        rig_add_long(&job, along);
        for (uint64_t i = 0; i < rows; i++)
            a[i] = (double)i / 4;

        exercise(worker, &job, 1, rounds);
        const double *c = (double *)job.out[1];
        for (uint64_t row = 0; row < rows; row++)
            for (uint64_t column = 0; column < columns; column++)
                assert_true(*c++ == a[row] * (double)column + 1000 * (double)rows + 2);
        rig_free(&job);
    }
    pg_worker_stop(worker);
}
