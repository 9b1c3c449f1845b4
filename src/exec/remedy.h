/* exec/remedy.h: what to tell the author of a kernel that strays outside its rows.
 * Nothing here allocates or locks, so a handler of the kernel's faults may call it. */
#ifndef PG_EXEC_REMEDY_H
#define PG_EXEC_REMEDY_H

#include "exec/runner.h"

enum pg_stray {
    PG_STRAY_READ,
    PG_STRAY_WRITE,
    PG_STRAY_TOUCH,     /* one of the two */
    PG_STRAY_PAST_ENDS, /* a read before the first row of the table, or after its last */
    PG_STRAY_OPERATION, /* a reduction is not updated as its rule says */
    PG_STRAY_RACE,      /* pieces update one element of it, with no atomics */
};

/* Always false. `halo` is one that was found to be enough, or 0. */
bool pg_remedy(const struct pg_runner *runner, size_t arg, enum pg_stray stray, uint64_t halo,
               struct pg_failure *failure);

/* Always false. The result depends on other rows, but no one argument can be blamed. */
bool pg_remedy_any(const struct pg_runner *runner, struct pg_failure *failure);

/* Explain a fault at `address`. False if nothing shows that splitting caused it. */
bool pg_remedy_for_fault(const struct pg_runner *runner, const void *address,
                         struct pg_failure *failure);

#endif
