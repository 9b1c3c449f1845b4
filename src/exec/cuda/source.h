/* exec/cuda/source.h: make a CUDA kernel written for one machine run on a part of its rows. No I/O.
 *
 * The user's kernels become device functions, and PG_CUDA_ENTRY calls the chosen one. blockIdx and
 * gridDim are given their whole-job values from the constant PG_CUDA_RANGE. Pointers need no
 * rewriting, since the host can pass any address. The compiler is asked what only it knows by
 * having it fill in an array, which is read back from the PTX. */
#ifndef PG_EXEC_CUDA_SOURCE_H
#define PG_EXEC_CUDA_SOURCE_H

#include "exec/failure.h"
#include "exec/scan.h"
#include "job/program.h"
#include "job/signature.h"

#define PG_CUDA_ENTRY "peergrid_entry"
#define PG_CUDA_RANGE "peergrid_range"

/* As the device has it. By dimension: the first block of this launch and the job's blocks; and the
 * threads that are to run, unless they work together. */
struct pg_cuda_range {
    uint32_t first_block[2], blocks[2];
    uint64_t first[2], end[2];
};

/* The headers that ordinary kernels include, and that NVRTC lacks or has built in. */
struct pg_cuda_headers {
    const char *const *names, *const *texts;
    int count;
};

struct pg_cuda_headers pg_cuda_headers(void);

/* Changes whenever the texts below would. */
const char *pg_cuda_revision(void);

/* Append a text whose answers say, with 2 or 1, whether each branch of the scan is compiled. */
void pg_cuda_survey(const struct pg_scan *scan, struct pg_buf *out);

/* The chosen kernel, as its source spells it. */
struct pg_cuda_kernel {
    struct pg_buf name;   /* with its namespaces */
    struct pg_buf bounds; /* the arguments of its __launch_bounds__, in brackets; or empty */
    struct pg_buf shared; /* the type of the source's `extern __shared__` array; or empty */
    size_t params;
};

/* From a scan that has only the branches that are compiled. It fills in the signature's entry and
 * its parameters' names. An `extern __shared__` array counts as a last one, in local memory. Free
 * the kernel even after a failure. */
bool pg_cuda_find_kernel(const struct pg_scan *scan, const struct pg_program *program,
                         struct pg_cuda_kernel *kernel, struct pg_signature *signature,
                         struct pg_failure *failure);
void pg_cuda_kernel_free(struct pg_cuda_kernel *kernel);

/* Append the text that is run. Its answers are for pg_cuda_read_types(). */
void pg_cuda_wrap(const struct pg_program *program, const struct pg_cuda_kernel *kernel,
                  bool works_together, struct pg_buf *out);

/* False unless there are exactly `count`. */
bool pg_cuda_read_answers(const char *ptx, uint8_t *answers, size_t count);

bool pg_cuda_read_types(const char *ptx, struct pg_signature *signature,
                        struct pg_failure *failure);

#endif
