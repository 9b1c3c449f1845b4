/* exec/cuda/library.h: the CUDA driver and NVRTC, which are loaded as the worker runs.
 *
 * The little of cuda.h and nvrtc.h that is needed is restated here, so that building needs no
 * toolkit. The tests' mock is built with the real headers, and so checks it. */
#ifndef PG_EXEC_CUDA_LIBRARY_H
#define PG_EXEC_CUDA_LIBRARY_H

#include "exec/failure.h"

typedef unsigned long long pg_cuda_address;

enum { PG_CUDA_SUCCESS = 0 };

/* Each returns a status. Handles are pointers, but for a device's. */
struct pg_cuda_api {
    int (*init)(unsigned flags);
    int (*version)(int *version);
    int (*error_name)(int status, const char **name);
    int (*device_count)(int *count);
    int (*device_at)(int *device, int ordinal);
    int (*device_name)(char *name, int size, int device);
    int (*device_attribute)(int *value, int attribute, int device);
    int (*device_memory)(size_t *bytes, int device);
    int (*device_uuid)(void *uuid, int device);
    int (*set_context_flags)(int device, unsigned flags);
    int (*retain_context)(void **context, int device);
    int (*use_context)(void *context);
    int (*load_module)(void **module, const void *image);
    int (*find_function)(void **function, void *module, const char *name);
    int (*find_global)(pg_cuda_address *address, size_t *size, void *module, const char *name);
    int (*function_attribute)(int *value, int attribute, void *function);
    int (*create_stream)(void **stream, unsigned flags);
    int (*wait_for_stream)(void *stream);
    int (*hold_stream)(void *stream, void *until_event, unsigned flags);
    int (*create_event)(void **event, unsigned flags);
    int (*record_event)(void *event, void *stream);
    int (*wait_for_event)(void *event);
    int (*allocate)(pg_cuda_address *address, size_t size);
    int (*release)(pg_cuda_address address);
    int (*allocate_pinned)(void **bytes, size_t size, unsigned flags);
    int (*upload)(pg_cuda_address to, const void *from, size_t size, void *stream);
    int (*download)(void *to, pg_cuda_address from, size_t size, void *stream);
    int (*fill)(pg_cuda_address to, unsigned char value, size_t size, void *stream);
    int (*launch)(void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                  unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared,
                  void *stream, void **params, void **extra);
};

struct pg_nvrtc_api {
    int (*version)(int *major, int *minor);
    int (*architecture_count)(int *count);
    int (*architectures)(int *list);
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*destroy)(void **program);
    int (*compile)(void *program, int option_count, const char *const *options);
    int (*log_size)(void *program, size_t *size);
    int (*log)(void *program, char *log);
    int (*ptx_size)(void *program, size_t *size);
    int (*ptx)(void *program, char *ptx);
    int (*cubin_size)(void *program, size_t *size);
    int (*cubin)(void *program, char *cubin);
};

bool pg_cuda_load(struct pg_cuda_api *api, struct pg_failure *failure);

/* The newest whose code a driver of this major version can load, preferring one that still compiles
 * for `architecture`: drivers keep old GPUs for longer than NVRTC does. */
bool pg_nvrtc_load(struct pg_nvrtc_api *api, int driver_major, int architecture,
                   struct pg_failure *failure);

#endif
