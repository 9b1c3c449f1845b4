/* exec/backend.h: what a worker needs of a driver. Only workers call it.
 *
 * The order is list(), open(), compile() unless its result is cached, and load(). After that the
 * back end may no longer start a process or write a file. Any failure ends the worker, so there
 * is no closing. Arguments are numbered as in the user's source. */
#ifndef PG_EXEC_BACKEND_H
#define PG_EXEC_BACKEND_H

#include "exec/failure.h"
#include "job/program.h"
#include "job/signature.h"
#include "job/task.h"

/* All that a later worker needs to start without the compiler. */
struct pg_compiled {
    struct pg_signature signature;
    struct pg_buf binary;
};

/* Of the loaded kernel on its device. */
struct pg_limits {
    uint64_t group_items, group_side[2];
    uint64_t local_memory; /* bytes left for `local` arguments */
};

/* Host memory that a kernel is to see as elements `first` and onwards of an array. */
struct pg_view {
    void *data;
    size_t size;
    int64_t first;
    bool written;
    size_t spare; /* bytes after them that padded groups may touch, to no effect */
};

/* By kernel dimension. `whole[1]` is 0 in a job of one dimension. */
struct pg_ndrange {
    uint64_t whole[2], first[2], size[2], local[2];
    unsigned row_dimension; /* the other is always launched whole */
    bool has_own_local;  /* it is the job's, and then with padded groups need not divide `size` */
    uint64_t group_rows; /* that each work-group computes; 0 if a work-item has one row */
};

struct pg_driver; /* a back end's own state */

struct pg_backend {
    /* Changes whenever compile() would give something else for the same program and device. */
    const char *(*revision)(void);

    /* Load the driver, which may write under `scratch_dir`. Finding no device is a failure. */
    struct pg_driver *(*list)(const char *scratch_dir, struct pg_device devices[PG_DEVICES_MAX],
                              size_t *count, struct pg_failure *failure);
    bool (*open)(struct pg_driver *driver, size_t device, struct pg_failure *failure);

    bool (*compile)(struct pg_driver *driver, const struct pg_program *program,
                    struct pg_compiled *compiled, struct pg_failure *failure);

    /* Runs none of the kernel's code. It may be tried again after a failure. */
    bool (*load)(struct pg_driver *driver, const struct pg_program *program,
                 const struct pg_compiled *compiled, struct pg_limits *limits,
                 struct pg_failure *failure);

    /* Before anything else of a task's. Both must last until it ends. Unless it is a check, its
     * rows are to be launched once each and in order, and those of a view that no launch reached
     * are left undefined. True if PG_ROLE_OUT rows will then start as zeros whatever their view
     * holds. */
    bool (*begin)(struct pg_driver *driver, const struct pg_launch *launch,
                  const struct pg_task *task);

    /* A `value` of NULL asks for `size` bytes of local memory. */
    bool (*set)(struct pg_driver *driver, size_t arg, const void *value, size_t size,
                struct pg_failure *failure);

    /* The memory is the driver's until it has been detached, and finish() has returned. */
    bool (*attach)(struct pg_driver *driver, size_t arg, const struct pg_view *view,
                   struct pg_failure *failure);
    bool (*detach)(struct pg_driver *driver, size_t arg, struct pg_failure *failure);

    /* Launches run in order, and finish() waits for them. */
    bool (*launch)(struct pg_driver *driver, const struct pg_ndrange *range,
                   struct pg_failure *failure);
    bool (*finish)(struct pg_driver *driver, struct pg_failure *failure);
};

const struct pg_backend *pg_opencl_backend(void);
const struct pg_backend *pg_cuda_backend(void);

static inline bool pg_param_is_buffer(const struct pg_param *param)
{
    return param->kind == PG_PARAM_READS || param->kind == PG_PARAM_WRITES;
}

#endif
