/* exec/sandbox.h: how a worker confines itself, in two stages. docs/sandbox.md has the rules. */
#ifndef PG_EXEC_SANDBOX_H
#define PG_EXEC_SANDBOX_H

#include <stdint.h>

#include "base/error.h"

#define PG_GPU_DEVICE_FILES "/dev/{nvidia*,kfd,dri/renderD*,dxg}" /* for glob() */

struct pg_sandbox {
    const char *writable_dir;
    bool required;       /* false: apply what this machine can, and never fail */
    uint64_t max_memory; /* 0 for no limit */
    int statm;           /* private: /proc/self/statm, opened while that is still allowed */
};

/* Take the lowest priority for processor and disk, which what it starts later inherits. Before
 * pg_sandbox_enter(), after which it cannot be changed. */
void pg_sandbox_give_way(void);

/* Before any driver is loaded, while the process has one thread. A compiler and its linker can
 * still run afterwards. */
bool pg_sandbox_enter(struct pg_sandbox *sandbox, struct pg_error *error);

/* Once the driver has measured the machine, and before it sees the program. */
void pg_sandbox_limit_compiler(const struct pg_sandbox *sandbox);

/* Before the first launch: no more processes, programs or changes to files, in any thread. */
bool pg_sandbox_tighten(struct pg_sandbox *sandbox, bool uses_gpu, struct pg_error *error);

/* Whether there is a GPU's device file, so that its driver's needs must be allowed. */
bool pg_machine_has_gpu(void);

/* The parts of the sandbox, each false with errno set on failure. */
bool pg_landlock_is_available(void);
bool pg_landlock_apply(const char *writable_dir, bool has_gpu);
bool pg_filter_is_available(void);
bool pg_filter_for_building(bool has_gpu);
bool pg_filter_for_running(bool uses_gpu);

#endif
