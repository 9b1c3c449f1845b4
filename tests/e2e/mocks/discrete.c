/* Commands wait in mock queues, and PoCL is given each only when it must be done. */
#include "discrete.h"

#include <stdlib.h>

#include "queues.h"

enum { QUEUES = 3, POISON = 0xa5 };

/* The loader looks for a table at the start of any object. */
struct event {
    const cl_icd_dispatch *table;
    struct mock_point point;
};

static const cl_icd_dispatch *pocl, *own_table;
static cl_command_queue handles[QUEUES];
static struct mock_queue *queues[QUEUES];
static const char *pinned;
static size_t pinned_size;

static struct mock_queue *queue_of(cl_command_queue handle)
{
    size_t i = 0;
    while (handles[i] && handles[i] != handle)
        REQUIRE(++i < QUEUES);
    if (!handles[i])
        queues[i] = mock_queue_new(true);
    handles[i] = handle;
    return queues[i];
}

static cl_int give(cl_command_queue handle, cl_uint count, const cl_event *after, cl_event *event,
                   const struct mock_work *work)
{
    struct mock_queue *queue = queue_of(handle);
    for (cl_uint i = 0; i < count; i++)
        mock_hold(queue, ((struct event *)after[i])->point);
    if (work)
        mock_give(queue, *work);
    if (event) {
        struct event *made = malloc(sizeof *made);
        *made = (struct event){own_table, mock_end_of(queue)};
        *event = (cl_event)made;
    }
    return CL_SUCCESS;
}

static void run(const struct mock_work *work)
{
    static const cl_uchar zero = 0;
    cl_command_queue queue = work->call;
    cl_int status = CL_SUCCESS;
    if (work->kind == MOCK_UPLOAD)
        status = pocl->clEnqueueWriteBuffer(queue, work->device, CL_FALSE, work->offset, work->size,
                                            work->host, 0, NULL, NULL);
    else if (work->kind == MOCK_DOWNLOAD)
        status = pocl->clEnqueueReadBuffer(queue, work->device, CL_FALSE, work->offset, work->size,
                                           work->host, 0, NULL, NULL);
    else if (work->kind == MOCK_FILL)
        status = pocl->clEnqueueFillBuffer(queue, work->device, &zero, 1, work->offset, work->size,
                                           0, NULL, NULL);
    else
        status = pocl->clEnqueueNDRangeKernel(queue, work->device, 3, work->shape[0],
                                              work->shape[1], work->shape[2], 0, NULL, NULL);
    REQUIRE(status == CL_SUCCESS && pocl->clFinish(queue) == CL_SUCCESS);
    if (work->kind != MOCK_LAUNCH)
        pocl->clReleaseMemObject(work->device);
}

/* A buffer outlives its release for as long as a command needs it. */
static struct mock_work work_on(enum mock_kind kind, cl_command_queue queue, cl_mem buffer,
                                size_t offset, size_t size, const void *host)
{
    const bool is_pinned = (uintptr_t)host - (uintptr_t)pinned + size <= pinned_size;
    REQUIRE(kind == MOCK_FILL || is_pinned);
    pocl->clRetainMemObject(buffer);
    return (struct mock_work){kind, run, (void *)host, buffer, offset, size, .call = queue};
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status)
{
    static const cl_uchar poison = POISON;
    REQUIRE(!host && !mock_is_computing());
    cl_mem buffer = pocl->clCreateBuffer(context, flags, size, NULL, status);
    if (flags & CL_MEM_ALLOC_HOST_PTR)
        return buffer;
    pocl->clEnqueueFillBuffer(handles[0], buffer, &poison, 1, 0, size, 0, NULL, NULL);
    pocl->clFinish(handles[0]);
    return buffer;
}

static void *map(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                 size_t offset, size_t size, cl_uint count, const cl_event *after, cl_event *event,
                 cl_int *status)
{
    REQUIRE(blocks && !count && !after && !event && queue_of(queue));
    void *bytes =
        pocl->clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, size, 0, NULL, NULL, status);
    pinned = bytes;
    pinned_size = size;
    return bytes;
}

static cl_int upload(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                     size_t size, const void *from, cl_uint count, const cl_event *after,
                     cl_event *event)
{
    const struct mock_work work = work_on(MOCK_UPLOAD, queue, buffer, offset, size, from);
    REQUIRE(!blocks);
    return give(queue, count, after, event, &work);
}

static cl_int download(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                       size_t size, void *to, cl_uint count, const cl_event *after, cl_event *event)
{
    const struct mock_work work = work_on(MOCK_DOWNLOAD, queue, buffer, offset, size, to);
    REQUIRE(!blocks);
    return give(queue, count, after, event, &work);
}

static cl_int fill(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                   size_t offset, size_t size, cl_uint count, const cl_event *after,
                   cl_event *event)
{
    const struct mock_work work = work_on(MOCK_FILL, queue, buffer, offset, size, NULL);
    REQUIRE(pattern_size == 1 && *(const char *)pattern == 0);
    return give(queue, count, after, event, &work);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *first, const size_t *size, const size_t *local, cl_uint count,
                     const cl_event *after, cl_event *event)
{
    struct mock_work work = {MOCK_LAUNCH, run, .device = kernel, .call = queue};
    REQUIRE(dimensions == 3);
    for (size_t i = 0; i < 3; i++) {
        work.shape[0][i] = first[i];
        work.shape[1][i] = size[i];
        work.shape[2][i] = local[i];
    }
    return give(queue, count, after, event, &work);
}

/* A real driver copies the arguments at each launch, and this one cannot. */
static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    REQUIRE(!mock_is_computing());
    return pocl->clSetKernelArg(kernel, index, size, value);
}

/* It waits for nothing, but like any command is not reached until it is flushed. */
static cl_int mark(cl_command_queue queue, cl_uint count, const cl_event *after, cl_event *event)
{
    mock_hold(queue_of(queue), (struct mock_point){0});
    return give(queue, count, after, event, NULL);
}

static cl_int flush(cl_command_queue queue)
{
    mock_flush(queue_of(queue));
    return CL_SUCCESS;
}

/* It would spin if it had to wait. */
static cl_int finish(cl_command_queue queue)
{
    REQUIRE(queue_of(queue)->done == queue_of(queue)->given);
    return CL_SUCCESS;
}

static cl_int ask_event(cl_event event, cl_event_info what, size_t room, void *to, size_t *size)
{
    REQUIRE(what == CL_EVENT_COMMAND_EXECUTION_STATUS && room == sizeof(cl_int) && !size);
    mock_reach(((struct event *)event)->point);
    *(cl_int *)to = CL_COMPLETE;
    return CL_SUCCESS;
}

static cl_int release_event(cl_event event)
{
    free(event);
    return CL_SUCCESS;
}

void mock_make_discrete(cl_icd_dispatch *table, const cl_icd_dispatch *original)
{
    pocl = original;
    own_table = table;
    table->clCreateBuffer = create_buffer;
    table->clEnqueueMapBuffer = map;
    table->clEnqueueWriteBuffer = upload;
    table->clEnqueueReadBuffer = download;
    table->clEnqueueFillBuffer = fill;
    table->clEnqueueNDRangeKernel = launch;
    table->clSetKernelArg = set_argument;
    table->clEnqueueMarkerWithWaitList = table->clEnqueueBarrierWithWaitList = mark;
    table->clFlush = flush;
    table->clFinish = finish;
    table->clGetEventInfo = ask_event;
    table->clReleaseEvent = release_event;
}
