/* exec/cuda/compile.h: from a user's CUDA source to a signature and a module, by NVRTC. It needs no
 * GPU and no driver. */
#ifndef PG_EXEC_CUDA_COMPILE_H
#define PG_EXEC_CUDA_COMPILE_H

#include "exec/backend.h"
#include "exec/cuda/library.h"

/* `architecture` is a compute capability, like 86. The module is machine code for it; or if NVRTC
 * is older than the GPU, PTX for the driver to finish. */
bool pg_cuda_compile(const struct pg_nvrtc_api *nvrtc, int architecture,
                     const struct pg_program *program, struct pg_compiled *compiled,
                     struct pg_failure *failure);

#endif
