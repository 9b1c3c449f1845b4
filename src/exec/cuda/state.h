/* exec/cuda/state.h: what the files of the CUDA back end share. */
#ifndef PG_EXEC_CUDA_STATE_H
#define PG_EXEC_CUDA_STATE_H

#include "exec/cuda/library.h"
#include "exec/cuda/source.h"
#include "exec/pipeline.h"

enum { PG_CUDA_RANGES = 256 };

struct pg_cuda {
    struct pg_cuda_api api;
    struct pg_nvrtc_api nvrtc;
    int ids[PG_DEVICES_MAX], id;
    struct pg_device devices[PG_DEVICES_MAX], device;
    void *function;
    pg_cuda_address range;
    unsigned most_threads; /* in a block of this function's */

    struct pg_pipeline pipeline;
    void *streams[PG_QUEUE_COUNT];
    void *reached[PG_QUEUE_COUNT], *copied[PG_STAGES]; /* events */
    struct pg_cuda_range *ranges; /* pinned: one for each launch that may not have started */
    size_t ranges_queued;

    struct pg_cuda_arg {
        uint8_t value[PG_LANES_MAX * sizeof(double)];
        size_t element_size;
        pg_cuda_address memory; /* kept for the next task, since freeing waits for the whole GPU */
        size_t capacity;
        pg_cuda_address view; /* where in it the task's bytes begin */
    } args[PG_ARGS_MAX];
    void *params[PG_ARGS_MAX];
    unsigned shared; /* bytes */
};

static inline struct pg_cuda *pg_cuda_of(struct pg_driver *driver)
{
    return (struct pg_cuda *)driver;
}

/* backend.c */

/* True for success. Otherwise says that the device could not do `what`, or that the kernel failed:
 * any call may be the one to report that. */
bool pg_cuda_ok(const struct pg_cuda *cuda, int status, const char *what,
                struct pg_failure *failure);

/* devices.c */

bool pg_cuda_list(struct pg_cuda *cuda, size_t *count, struct pg_failure *failure);

/* Of the device that is open; 0 if it cannot be read. The numbers are those of cuda.h. */
enum {
    PG_CUDA_MOST_THREADS_X = 2,
    PG_CUDA_MOST_THREADS_Y = 3,
    PG_CUDA_MOST_SHARED = 8,
};

unsigned pg_cuda_attribute(const struct pg_cuda *cuda, int attribute);

/* Likewise: 86 for compute capability 8.6. */
int pg_cuda_architecture(const struct pg_cuda *cuda);

/* streams.c */

/* Once the context is current. */
bool pg_cuda_open_pipeline(struct pg_cuda *cuda, struct pg_failure *failure);

/* launch.c: two of the pipeline's calls. */

bool pg_cuda_launch(struct pg_driver *driver, const struct pg_ndrange *range,
                    struct pg_failure *failure);
bool pg_cuda_wait_for_launches(struct pg_driver *driver, struct pg_failure *failure);

#endif
