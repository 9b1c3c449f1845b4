/* A source with any #if is compiled once to learn which branches hold, and then wrapped. */
#include "exec/cuda/compile.h"

#include "exec/cuda/source.h"
#include "exec/usage.h"

enum { LOG_SHOWN_MAX = 6000, ARCHITECTURES_MAX = 256, COMPILATION_ERROR = 6 };

struct build {
    const struct pg_nvrtc_api *nvrtc;
    const struct pg_program *program;
    int target;
    bool is_native; /* the target is the GPU's own */
    struct pg_scan scan;
    bool *taken;
    struct pg_cuda_kernel kernel;
    struct pg_buf text;
    void *built; /* what was compiled last, or NULL */
    struct pg_failure *failure;
};

static bool choose_target(struct build *build, int architecture)
{
    int count = 0, supported[ARCHITECTURES_MAX] = {0};
    if (build->nvrtc->architecture_count(&count) == PG_CUDA_SUCCESS && count <= ARCHITECTURES_MAX)
        build->nvrtc->architectures(supported);
    for (size_t i = 0; i < PG_COUNT(supported); i++)
        if (supported[i] <= architecture)
            build->target = PG_MAX(build->target, supported[i]);
    build->is_native = build->target == architecture;
    return build->target ||
           pg_blame(
               build->failure, PG_FAULT_UNFIT,
               "this NVRTC no longer compiles for compute capability %d.%d: install an older one",
               architecture / 10, architecture % 10);
}

/* NVRTC takes a word at a time, and a -D only with its name. */
static int compile(struct build *build, bool for_real)
{
    const struct pg_cuda_headers headers = pg_cuda_headers();
    char *target = pg_format("--gpu-architecture=%s_%d",
                             for_real && build->is_native ? "sm" : "compute", build->target);
    PG_VEC(char *) words = {0};
    PG_PUSH(words, target);
    PG_PUSH(words, pg_strdup("--device-as-default-execution-space"));
    for (const char *at = build->program->options; *(at += strspn(at, " "));) {
        const bool defines = strncmp(at, "-D", 2) == 0;
        at += defines ? 2 + strspn(at + 2, " ") : 0;
        const size_t length = strcspn(at, " ");
        PG_PUSH(words, pg_format("%s%.*s", defines ? "-D" : "", (int)length, at));
        at += length;
    }
    if (build->built)
        build->nvrtc->destroy(&build->built);
    int status =
        build->nvrtc->create(&build->built, pg_buf_text(&build->text), build->program->name,
                             headers.count, headers.texts, headers.names);
    if (status == PG_CUDA_SUCCESS)
        status =
            build->nvrtc->compile(build->built, (int)words.count, (const char *const *)words.items);
    PG_EACH (word, words)
        free(*word);
    free(words.items);
    return status;
}

/* Empty on failure. The size of a text counts its NUL. */
static struct pg_buf fetch(const struct build *build, int (*measure)(void *, size_t *),
                           int (*read)(void *, char *))
{
    struct pg_buf bytes = {0};
    size_t size = 0;
    if (build->built && measure(build->built, &size) == PG_CUDA_SUCCESS && size &&
        read(build->built, (char *)pg_buf_reserve(&bytes, size)) == PG_CUDA_SUCCESS)
        bytes.size = size;
    return bytes;
}

static bool succeeded(struct build *build, int status)
{
    if (status == PG_CUDA_SUCCESS)
        return true;
    struct pg_buf log = fetch(build, build->nvrtc->log_size, build->nvrtc->log);
    const char *text = pg_buf_text(&log);
    if (status == COMPILATION_ERROR)
        (void)pg_blame(build->failure, PG_FAULT_BUILD, "%s does not compile:\n%.*s%s",
                       build->program->name, LOG_SHOWN_MAX, text,
                       strlen(text) > LOG_SHOWN_MAX ? "\n(the rest of the log is cut)" : "");
    else
        (void)pg_blame(build->failure, PG_FAULT_MACHINE, "NVRTC failed (error %d): %.*s", status,
                       LOG_SHOWN_MAX, text);
    pg_buf_free(&log);
    return false;
}

/* For a log whose lines are the user's own. */
static bool compiles_as_written(struct build *build)
{
    build->text.size = 0;
    pg_buf_add_text(&build->text, build->program->source);
    return succeeded(build, compile(build, false));
}

static bool survey(struct build *build)
{
    const size_t count = build->scan.branches;
    if (count == 0)
        return true;
    pg_cuda_survey(&build->scan, &build->text);
    const bool compiled = compile(build, false) == PG_CUDA_SUCCESS;
    struct pg_buf ptx = fetch(build, build->nvrtc->ptx_size, build->nvrtc->ptx);
    uint8_t *answers = pg_alloc(count, 1);
    const bool answered = compiled && pg_cuda_read_answers(pg_buf_text(&ptx), answers, count);
    for (size_t i = 0; i < count; i++)
        build->taken[i] = answers[i] == 2;
    free(answers);
    pg_buf_free(&ptx);
    pg_scan_keep_branches(&build->scan, build->taken);
    return answered || (compiles_as_written(build) &&
                        pg_blame(build->failure, PG_FAULT_BUILD,
                                 "cannot follow the #if lines of %s: start no name with peergrid_",
                                 build->program->name));
}

/* A mistake in the source may be why no kernel can be made out, and then its log says more. */
static bool find_kernel(struct build *build, struct pg_signature *signature)
{
    if (pg_cuda_find_kernel(&build->scan, build->program, &build->kernel, signature,
                            build->failure))
        return true;
    compiles_as_written(build);
    return false;
}

static bool compile_wrapped(struct build *build, struct pg_compiled *compiled)
{
    const struct pg_program *program = build->program;
    struct pg_signature *signature = &compiled->signature;
    const struct pg_usage usage =
        pg_usage_of(PG_CUDA, program->source, build->taken, build->scan.branches, program->options,
                    signature->entry);
    signature->sees_groups = usage.groups;
    signature->sees_second_dimension = usage.second_dimension;
    signature->lacks_atomics = !usage.atomics;
    build->text.size = 0;
    pg_cuda_wrap(program, &build->kernel, usage.groups, &build->text);
    if (!succeeded(build, compile(build, true)))
        return false;

    struct pg_buf ptx = fetch(build, build->nvrtc->ptx_size, build->nvrtc->ptx);
    const bool typed = pg_cuda_read_types(pg_buf_text(&ptx), signature, build->failure);
    pg_buf_free(&compiled->binary);
    compiled->binary =
        build->is_native ? fetch(build, build->nvrtc->cubin_size, build->nvrtc->cubin) : ptx;
    if (build->is_native)
        pg_buf_free(&ptx);
    return typed;
}

bool pg_cuda_compile(const struct pg_nvrtc_api *nvrtc, int architecture,
                     const struct pg_program *program, struct pg_compiled *compiled,
                     struct pg_failure *failure)
{
    struct build build = {.nvrtc = nvrtc,
                          .program = program,
                          .scan = pg_scan_source(program->source),
                          .failure = failure};
    build.taken = pg_alloc(build.scan.branches, sizeof(bool));
    const bool done = choose_target(&build, architecture) && survey(&build) &&
                      find_kernel(&build, &compiled->signature) &&
                      compile_wrapped(&build, compiled);
    if (build.built)
        nvrtc->destroy(&build.built);
    pg_cuda_kernel_free(&build.kernel);
    pg_buf_free(&build.text);
    pg_scan_free(&build.scan);
    free(build.taken);
    return done;
}
