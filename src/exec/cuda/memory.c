/* Device memory, and copies to and from it through the two pinned stages. */
#include "base/alloc.h"
#include "exec/cuda/state.h"

enum { STAGE_SIZE = 1 << 20 };
enum { EVENT_BLOCKING_SYNC = 1, EVENT_DISABLE_TIMING = 2 };

int pg_cuda_open_stages(struct pg_cuda *cuda)
{
    int status = PG_CUDA_SUCCESS;
    for (size_t i = 0; i < PG_COUNT(cuda->stages) && !status; i++) {
        void *bytes = NULL;
        status = cuda->api.allocate_pinned(&bytes, STAGE_SIZE, 0);
        cuda->stages[i].bytes = bytes;
        if (!status)
            status = cuda->api.create_event(&cuda->stages[i].copied,
                                            EVENT_BLOCKING_SYNC | EVENT_DISABLE_TIMING);
    }
    return status;
}

static struct pg_cuda_stage *stage_of(struct pg_cuda *cuda, size_t turn)
{
    return &cuda->stages[turn % PG_COUNT(cuda->stages)];
}

/* Waiting for an event that was never recorded succeeds at once. */
int pg_cuda_upload(struct pg_cuda *cuda, pg_cuda_address to, const void *from, size_t size)
{
    int status = PG_CUDA_SUCCESS;
    for (size_t done = 0; done < size && !status; done += STAGE_SIZE) {
        const struct pg_cuda_stage *stage = stage_of(cuda, cuda->turns++);
        const size_t piece = PG_MIN(size - done, (size_t)STAGE_SIZE);
        status = cuda->api.wait_for_event(stage->copied);
        if (status)
            break;
        memcpy(stage->bytes, (const uint8_t *)from + done, piece);
        status = cuda->api.upload(to + done, stage->bytes, piece, cuda->stream);
        if (!status)
            status = cuda->api.record_event(stage->copied, cuda->stream);
    }
    return status;
}

/* The stream's order keeps it from a stage that an upload has yet to read. */
static int ask_for_piece(struct pg_cuda *cuda, pg_cuda_address from, size_t size, size_t index)
{
    const struct pg_cuda_stage *stage = stage_of(cuda, index);
    const size_t done = index * STAGE_SIZE;
    if (done >= size)
        return PG_CUDA_SUCCESS;
    const int status = cuda->api.download(stage->bytes, from + done,
                                          PG_MIN(size - done, (size_t)STAGE_SIZE), cuda->stream);
    return status ? status : cuda->api.record_event(stage->copied, cuda->stream);
}

int pg_cuda_download(struct pg_cuda *cuda, void *to, pg_cuda_address from, size_t size)
{
    int status = ask_for_piece(cuda, from, size, 0);
    for (size_t index = 0, done = 0; done < size && !status; index++, done += STAGE_SIZE) {
        const struct pg_cuda_stage *stage = stage_of(cuda, index);
        status = ask_for_piece(cuda, from, size, index + 1);
        if (!status)
            status = cuda->api.wait_for_event(stage->copied);
        if (!status)
            memcpy((uint8_t *)to + done, stage->bytes, PG_MIN(size - done, (size_t)STAGE_SIZE));
    }
    return status;
}

int pg_cuda_reserve(struct pg_cuda *cuda, struct pg_cuda_arg *arg, size_t size)
{
    if (size <= arg->capacity)
        return PG_CUDA_SUCCESS;
    int status = arg->capacity ? cuda->api.release(arg->memory) : PG_CUDA_SUCCESS;
    if (!status)
        status = cuda->api.allocate(&arg->memory, size);
    arg->capacity = status ? 0 : size;
    return status;
}
