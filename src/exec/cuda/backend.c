/* The CUDA back end: loading a compiled kernel, and passing its arguments. An error may leave a
 * context unusable for good, but any failure ends the worker, and the next task gets a new one. */
#include "base/alloc.h"
#include "exec/cuda/compile.h"
#include "exec/cuda/state.h"

/* The numbers of cuda.h. */
enum { CONTEXT_BLOCKING_SYNC = 4 };
enum { FUNCTION_MOST_THREADS = 0, FUNCTION_SHARED = 1 };
enum {
    OUT_OF_MEMORY = 2,
    ILLEGAL_ADDRESS = 700,
    OUT_OF_RESOURCES = 701,
    LAUNCH_TIMEOUT = 702,
    ASSERTION = 710,
    FIRST_EXCEPTION = 714, /* of the stack, an instruction, an alignment and so on */
    LAST_EXCEPTION = 719,
    TENSOR_MEMORY_LEAK = 721,
};

bool pg_cuda_ok(const struct pg_cuda *cuda, int status, const char *what,
                struct pg_failure *failure)
{
    const char *name = NULL, *device = cuda->device.name;
    if (status == PG_CUDA_SUCCESS)
        return true;
    if (cuda->api.error_name(status, &name) != PG_CUDA_SUCCESS)
        name = "an unknown error";
    if (status == ILLEGAL_ADDRESS || status == ASSERTION || status == TENSOR_MEMORY_LEAK ||
        (status >= FIRST_EXCEPTION && status <= LAST_EXCEPTION))
        return pg_blame(failure, PG_FAULT_CRASH, "the kernel failed on %s (%s): look for %s",
                        device, name,
                        status == ASSERTION ? "an assert()" : "an index out of range");
    if (status == LAUNCH_TIMEOUT)
        return pg_blame(failure, PG_FAULT_STUCK,
                        "the display's watchdog stopped the kernel on %s: give each row less work",
                        device);
    if (status == OUT_OF_MEMORY || status == OUT_OF_RESOURCES)
        return pg_blame(failure, PG_FAULT_UNFIT, "%s lacks the resources to %s (%s)", device, what,
                        name);
    return pg_blame(failure, PG_FAULT_MACHINE, "%s could not %s (%s)", device, what, name);
}

static struct pg_driver *list(const char *scratch_dir, struct pg_device devices[PG_DEVICES_MAX],
                              size_t *count, struct pg_failure *failure)
{
    struct pg_cuda *cuda = pg_alloc(1, sizeof *cuda);
    setenv("TMPDIR", scratch_dir, 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1); /* the worker has its own */
    if (!pg_cuda_list(cuda, count, failure)) {
        free(cuda);
        return NULL;
    }
    memcpy(devices, cuda->devices, sizeof cuda->devices);
    return (struct pg_driver *)cuda;
}

/* By default a thread that waits for the GPU spins. */
static bool open_device(struct pg_driver *driver, size_t device, struct pg_failure *failure)
{
    struct pg_cuda *cuda = pg_cuda_of(driver);
    const struct pg_cuda_api *api = &cuda->api;
    void *context = NULL;
    cuda->id = cuda->ids[device];
    cuda->device = cuda->devices[device];
    return pg_cuda_ok(cuda, api->set_context_flags(cuda->id, CONTEXT_BLOCKING_SYNC), "start",
                      failure) &&
           pg_cuda_ok(cuda, api->retain_context(&context, cuda->id), "start", failure) &&
           pg_cuda_ok(cuda, api->use_context(context), "start", failure) &&
           pg_cuda_open_pipeline(cuda, failure);
}

static bool compile(struct pg_driver *driver, const struct pg_program *program,
                    struct pg_compiled *compiled, struct pg_failure *failure)
{
    const struct pg_cuda *cuda = pg_cuda_of(driver);
    return pg_cuda_compile(&cuda->nvrtc, pg_cuda_architecture(cuda), program, compiled, failure);
}

static struct pg_limits read_limits(struct pg_cuda *cuda)
{
    int threads = 1, used = 0;
    cuda->api.function_attribute(&threads, FUNCTION_MOST_THREADS, cuda->function);
    cuda->api.function_attribute(&used, FUNCTION_SHARED, cuda->function);
    cuda->most_threads = (unsigned)PG_MAX(threads, 1);
    const unsigned shared = pg_cuda_attribute(cuda, PG_CUDA_MOST_SHARED);
    return (struct pg_limits){cuda->most_threads,
                              {pg_cuda_attribute(cuda, PG_CUDA_MOST_THREADS_X),
                               pg_cuda_attribute(cuda, PG_CUDA_MOST_THREADS_Y)},
                              shared - PG_MIN((unsigned)used, shared)};
}

static bool load(struct pg_driver *driver, const struct pg_program *program,
                 const struct pg_compiled *compiled, struct pg_limits *limits,
                 struct pg_failure *failure)
{
    (void)program;
    struct pg_cuda *cuda = pg_cuda_of(driver);
    void *module = NULL;
    size_t size = 0;
    int status = cuda->api.load_module(&module, compiled->binary.data);
    if (!status)
        status = cuda->api.find_function(&cuda->function, module, PG_CUDA_ENTRY);
    if (!status)
        status = cuda->api.find_global(&cuda->range, &size, module, PG_CUDA_RANGE);
    if (!pg_cuda_ok(cuda, status, "load the compiled kernel", failure))
        return false;
    for (size_t i = 0; i < compiled->signature.count; i++) {
        cuda->args[i].element_size = pg_element_size(compiled->signature.params[i].element);
        cuda->params[i] = cuda->args[i].value;
    }
    *limits = read_limits(cuda);
    return true;
}

static bool begin(struct pg_driver *driver, const struct pg_launch *launch,
                  const struct pg_task *task)
{
    pg_pipeline_begin(&pg_cuda_of(driver)->pipeline, launch, task);
    return true;
}

static bool set(struct pg_driver *driver, size_t arg, const void *value, size_t size,
                struct pg_failure *failure)
{
    (void)failure;
    struct pg_cuda *cuda = pg_cuda_of(driver);
    if (value)
        memcpy(cuda->args[arg].value, value, size);
    else
        cuda->shared = (unsigned)size;
    return true;
}

static bool attach(struct pg_driver *driver, size_t arg, const struct pg_view *view,
                   struct pg_failure *failure)
{
    return pg_pipeline_attach(&pg_cuda_of(driver)->pipeline, arg, view, failure);
}

static bool detach(struct pg_driver *driver, size_t arg, struct pg_failure *failure)
{
    (void)failure;
    pg_pipeline_detach(&pg_cuda_of(driver)->pipeline, arg);
    return true;
}

static bool launch(struct pg_driver *driver, const struct pg_ndrange *range,
                   struct pg_failure *failure)
{
    return pg_pipeline_launch(&pg_cuda_of(driver)->pipeline, range, failure);
}

static bool finish(struct pg_driver *driver, struct pg_failure *failure)
{
    return pg_pipeline_finish(&pg_cuda_of(driver)->pipeline, failure);
}

const struct pg_backend *pg_cuda_backend(void)
{
    static const struct pg_backend backend = {
        .revision = pg_cuda_revision,
        .list = list,
        .open = open_device,
        .compile = compile,
        .load = load,
        .begin = begin,
        .set = set,
        .attach = attach,
        .detach = detach,
        .launch = launch,
        .finish = finish,
    };
    return &backend;
}
