/* The OpenCL back end: loading a compiled kernel, and launching it. */
#include "exec/opencl.h"

#include <time.h>

#include "base/alloc.h"
#include "exec/rewrite.h"

#define RENAMED "_cl_"

enum { DIMENSIONS_MAX = 16 };

/* Between two looks at a GPU: this part of the time so far, within these nanoseconds. */
enum { NAP_DIVISOR = 32, NAP_LEAST = 20000, NAP_MOST = 500000 };

static bool blame_kernel(const struct pg_driver *cl, cl_int status, struct pg_failure *failure)
{
    return pg_blame(failure, PG_FAULT_CRASH,
                    "the kernel failed on %s (OpenCL error %d): look for an index out of range",
                    cl->device.name, status);
}

bool pg_opencl_ok(const struct pg_driver *cl, cl_int status, const char *what,
                  struct pg_failure *failure)
{
    if (status != CL_SUCCESS && cl->is_computing)
        return blame_kernel(cl, status, failure);
    switch (status) {
    case CL_SUCCESS:
        return true;
    case CL_INVALID_BUFFER_SIZE:
    case CL_INVALID_GLOBAL_OFFSET:
    case CL_INVALID_GLOBAL_WORK_SIZE:
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_RESOURCES:
        return pg_blame(failure, PG_FAULT_UNFIT, "%s lacks the resources to %s (OpenCL error %d)",
                        cl->device.name, what, status);
    default:
        return pg_blame(failure, PG_FAULT_MACHINE, "%s could not %s (OpenCL error %d)",
                        cl->device.name, what, status);
    }
}

const char *pg_opencl_users_name(const char *name)
{
    return strncmp(name, RENAMED, strlen(RENAMED)) == 0 ? name + strlen(RENAMED) : name;
}

cl_kernel pg_opencl_kernel(const struct pg_driver *cl, cl_program program, const char *name,
                           cl_int *status)
{
    cl_kernel kernel = cl->CreateKernel(program, name, status);
    if (kernel)
        return kernel;
    char *renamed = pg_format(RENAMED "%s", name);
    kernel = cl->CreateKernel(program, renamed, status);
    free(renamed);
    return kernel;
}

static bool open_device(struct pg_driver *cl, size_t device, struct pg_failure *failure)
{
    cl_int status = CL_SUCCESS;
    cl->id = cl->ids[device];
    cl->device = cl->devices[device];
    cl_bool is_unified = CL_FALSE;
    cl->GetDeviceInfo(cl->id, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof is_unified, &is_unified, NULL);
    cl->is_discrete = cl->device.is_gpu && !is_unified;
    cl->context = cl->CreateContext(NULL, 1, &cl->id, NULL, NULL, &status);
    for (enum pg_queue queue = 0; queue < PG_QUEUE_COUNT && status == CL_SUCCESS; queue++)
        if (cl->is_discrete || queue == PG_LAUNCHES)
            cl->queues[queue] = cl->CreateCommandQueue(cl->context, cl->id, 0, &status);
    return pg_opencl_ok(cl, status, "start", failure) &&
           (!cl->is_discrete || pg_opencl_open_pipeline(cl, failure));
}

static struct pg_limits read_limits(const struct pg_driver *cl)
{
    size_t items = 1, sides[DIMENSIONS_MAX] = {1, 1};
    cl_ulong total = 0, used = 0;
    cl->GetKernelWorkGroupInfo(cl->kernel, cl->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof items, &items,
                               NULL);
    cl->GetKernelWorkGroupInfo(cl->kernel, cl->id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof used, &used,
                               NULL);
    cl->GetDeviceInfo(cl->id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sides, sides, NULL);
    cl->GetDeviceInfo(cl->id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof total, &total, NULL);
    return (struct pg_limits){items, {sides[0], sides[1]}, total > used ? total - used : 0};
}

static bool load(struct pg_driver *cl, const struct pg_program *program,
                 const struct pg_compiled *compiled, struct pg_limits *limits,
                 struct pg_failure *failure)
{
    const unsigned char *binary = compiled->binary.data;
    cl_int status = CL_SUCCESS;
    cl_program loaded = cl->CreateProgramWithBinary(cl->context, 1, &cl->id, &compiled->binary.size,
                                                    &binary, NULL, &status);
    if (status == CL_SUCCESS)
        status = cl->BuildProgram(loaded, 1, &cl->id, program->options, NULL, NULL);
    if (!pg_opencl_ok(cl, status, "load the compiled kernel", failure))
        return false;
    cl->kernel = cl->CreateKernel(loaded, PG_WRAPPER_KERNEL, &status);
    if (status != CL_SUCCESS)
        cl->kernel = pg_opencl_kernel(cl, loaded, compiled->signature.entry, &status);
    if (!pg_opencl_ok(cl, status, "find the compiled kernel", failure))
        return false;

    cl->offsets = 0;
    for (size_t i = 0; i < compiled->signature.count; i++)
        if (pg_param_is_buffer(&compiled->signature.params[i]))
            cl->buffers[i].offset_arg = cl->offsets++;
    *limits = read_limits(cl);
    return true;
}

static bool begin(struct pg_driver *cl, const struct pg_launch *launch, const struct pg_task *task)
{
    if (cl->is_discrete)
        pg_pipeline_begin(&cl->pipeline, launch, task);
    return cl->is_discrete;
}

static bool set(struct pg_driver *cl, size_t arg, const void *value, size_t size,
                struct pg_failure *failure)
{
    const cl_int status = cl->SetKernelArg(cl->kernel, cl->offsets + (cl_uint)arg, size, value);
    return pg_opencl_ok(cl, status, "take an argument", failure);
}

bool pg_opencl_pass_buffer(struct pg_driver *cl, size_t arg, cl_long first,
                           struct pg_failure *failure)
{
    const struct pg_opencl_buffer *buffer = &cl->buffers[arg];
    const cl_int status = cl->SetKernelArg(cl->kernel, buffer->offset_arg, sizeof first, &first);
    return pg_opencl_ok(cl, status, "take an argument", failure) &&
           set(cl, arg, &buffer->memory, sizeof(cl_mem), failure);
}

/* A GPU's driver may be unable to share a file's pages. Intel's accepts read-only ones only if the
 * host promises not to write the buffer. */
static bool attach(struct pg_driver *cl, size_t arg, const struct pg_view *view,
                   struct pg_failure *failure)
{
    if (cl->is_discrete)
        return pg_pipeline_attach(&cl->pipeline, arg, view, failure);
    struct pg_opencl_buffer *buffer = &cl->buffers[arg];
    const cl_mem_flags access =
        view->written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY;
    cl_int status = CL_SUCCESS;
    buffer->view = *view;
    buffer->memory = cl->CreateBuffer(cl->context, access | CL_MEM_USE_HOST_PTR, view->size,
                                      view->data, &status);
    if (status != CL_SUCCESS && cl->device.is_gpu)
        buffer->memory = cl->CreateBuffer(cl->context, access | CL_MEM_COPY_HOST_PTR, view->size,
                                          view->data, &status);
    return pg_opencl_ok(cl, status, "make a buffer", failure) &&
           pg_opencl_pass_buffer(cl, arg, view->first, failure);
}

/* Reading a buffer into its own host memory copies nothing where the two are one. */
static bool detach(struct pg_driver *cl, size_t arg, struct pg_failure *failure)
{
    if (cl->is_discrete) {
        pg_pipeline_detach(&cl->pipeline, arg);
        return true;
    }
    const struct pg_opencl_buffer *buffer = &cl->buffers[arg];
    cl_int status = CL_SUCCESS;
    if (buffer->view.written)
        status = cl->EnqueueReadBuffer(cl->queues[PG_LAUNCHES], buffer->memory, CL_FALSE, 0,
                                       buffer->view.size, buffer->view.data, 0, NULL, NULL);
    cl->buffers[arg].detached = true;
    return pg_opencl_ok(cl, status, "return a result", failure);
}

bool pg_opencl_launch(struct pg_driver *cl, const struct pg_ndrange *range,
                      struct pg_failure *failure)
{
    uint64_t offsets[3];
    if (!pg_rewrite_offsets(range, offsets) && cl->device.is_gpu)
        return pg_blame(failure, PG_FAULT_UNFIT,
                        "the range is too large for a GPU, which takes under 2^45 rows, or under "
                        "2^29 rows of under 2^30 columns");
    if (range->whole[1] && range->whole[range->row_dimension] >> 62)
        return pg_blame(failure, PG_FAULT_BUILD, "a range with columns must have under 2^62 rows");
    const size_t first[3] = {offsets[0], offsets[1], offsets[2]};
    const size_t size[3] = {range->size[0], range->size[1], 1};
    const size_t local[3] = {range->local[0], range->local[1], 1};
    const cl_int status = cl->EnqueueNDRangeKernel(cl->queues[PG_LAUNCHES], cl->kernel, 3, first,
                                                   size, local, 0, NULL, NULL);
    return pg_opencl_ok(cl, status, "launch the kernel", failure);
}

static bool launch(struct pg_driver *cl, const struct pg_ndrange *range, struct pg_failure *failure)
{
    return cl->is_discrete ? pg_pipeline_launch(&cl->pipeline, range, failure)
                           : pg_opencl_launch(cl, range, failure);
}

/* A state below CL_COMPLETE is an error. */
cl_int pg_opencl_sleep_on(const struct pg_driver *cl, cl_event event)
{
    cl_int status = CL_SUCCESS, state = CL_QUEUED;
    for (long slept = 0;;) {
        status =
            cl->GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        if (status != CL_SUCCESS || state <= CL_COMPLETE)
            break;
        const long nap = PG_MIN(PG_MAX(slept / NAP_DIVISOR, NAP_LEAST), NAP_MOST);
        nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
        slept += nap;
    }
    cl->ReleaseEvent(event);
    return status == CL_SUCCESS ? state : status;
}

/* NVIDIA's and Intel's clFinish() keep a core spinning, so it is left nothing to wait for. */
bool pg_opencl_wait_for_launches(const struct pg_driver *cl, struct pg_failure *failure)
{
    cl_command_queue queue = cl->queues[PG_LAUNCHES];
    cl_event marker = NULL;
    cl_int status = CL_SUCCESS;
    if (cl->device.is_gpu && cl->EnqueueMarkerWithWaitList(queue, 0, NULL, &marker) == CL_SUCCESS &&
        cl->Flush(queue) == CL_SUCCESS)
        status = pg_opencl_sleep_on(cl, marker);
    if (status == CL_SUCCESS)
        status = cl->Finish(queue);
    return status == CL_SUCCESS || blame_kernel(cl, status, failure);
}

static bool finish(struct pg_driver *cl, struct pg_failure *failure)
{
    if (cl->is_discrete)
        return pg_pipeline_finish(&cl->pipeline, failure);
    if (!pg_opencl_wait_for_launches(cl, failure))
        return false;
    for (size_t i = 0; i < PG_ARGS_MAX; i++) {
        if (cl->buffers[i].detached)
            cl->ReleaseMemObject(cl->buffers[i].memory);
        cl->buffers[i].detached = false;
    }
    return true;
}

const struct pg_backend *pg_opencl_backend(void)
{
    static const struct pg_backend backend = {
        .revision = pg_rewrite_prelude,
        .list = pg_opencl_list,
        .open = open_device,
        .compile = pg_opencl_compile,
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
