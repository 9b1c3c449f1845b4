/* exec/cuda/state.h: what the files of the CUDA back end share. All of its work is on one stream.
 */
#ifndef PG_EXEC_CUDA_STATE_H
#define PG_EXEC_CUDA_STATE_H

#include "exec/backend.h"
#include "exec/cuda/library.h"

struct pg_cuda {
    struct pg_cuda_api api;
    struct pg_nvrtc_api nvrtc;
    int ids[PG_DEVICES_MAX], id;
    struct pg_device devices[PG_DEVICES_MAX], device;
    void *stream, *function;
    pg_cuda_address range;
    unsigned most_threads; /* in a block of this function's */

    /* Pinned memory, so that the processor fills or empties one while the GPU copies the other. */
    struct pg_cuda_stage {
        uint8_t *bytes;
        void *copied; /* an event */
    } stages[2];
    size_t turns;

    struct pg_cuda_arg {
        uint8_t value[PG_LANES_MAX * sizeof(double)];
        size_t element_size;
        pg_cuda_address memory; /* kept for the next task, since freeing waits for the whole GPU */
        size_t capacity;
        struct pg_view view;
    } args[PG_ARGS_MAX];
    void *params[PG_ARGS_MAX];
    unsigned shared; /* bytes */
};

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
    PG_CUDA_CAPABILITY_MAJOR = 75,
    PG_CUDA_CAPABILITY_MINOR = 76,
};

unsigned pg_cuda_attribute(const struct pg_cuda *cuda, int attribute);

/* memory.c. Each returns a status. */

int pg_cuda_open_stages(struct pg_cuda *cuda);

/* The bytes may be changed as soon as it returns. */
int pg_cuda_upload(struct pg_cuda *cuda, pg_cuda_address to, const void *from, size_t size);

/* It waits for all that came before. */
int pg_cuda_download(struct pg_cuda *cuda, void *to, pg_cuda_address from, size_t size);

/* Give the argument at least so much memory on the device. */
int pg_cuda_reserve(struct pg_cuda *cuda, struct pg_cuda_arg *arg, size_t size);

#endif
