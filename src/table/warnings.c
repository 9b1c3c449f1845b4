#include "table/warnings.h"

#include "base/alloc.h"

bool pg_warnings_raised(struct pg_warnings *warnings, enum pg_warning kind)
{
    return atomic_load(&warnings->raised) & 1U << kind;
}

void pg_warnings_raise(struct pg_warnings *warnings, enum pg_warning kind, char *line)
{
    if (atomic_fetch_or(&warnings->raised, 1U << kind) & 1U << kind)
        free(line);
    else
        atomic_store(&warnings->lines[kind], line);
}

void pg_warnings_take(struct pg_warnings *warnings, struct pg_buf *lines)
{
    for (size_t kind = 0; kind < PG_COUNT(warnings->lines); kind++) {
        char *line = atomic_exchange(&warnings->lines[kind], NULL);
        if (line && lines)
            pg_buf_printf(lines, "%s\n", line);
        free(line);
    }
}
