/* exec/answers.h: the self-test's kernel, its inputs, and the answers that it must give. No I/O.
 *
 * The kernel is `void (global const ulong *in, global ulong *out)`. Each row reads one
 * pg_operands, and writes one pg_answers. */
#ifndef PG_EXEC_ANSWERS_H
#define PG_EXEC_ANSWERS_H

#include "base/buf.h"
#include "base/error.h"
#include "base/rng.h"
#include "job/program.h"

enum { PG_INTEGER_ANSWERS = 20, PG_REAL_ANSWERS = 12 };

struct pg_operands {
    uint64_t a, b;
    float x, y;
    double u, v;
};

/* In the order of the kernel's source. A device without double leaves `doubles` alone. */
struct pg_answers {
    uint64_t integers[PG_INTEGER_ANSWERS];
    float floats[PG_REAL_ANSWERS];
    double doubles[PG_REAL_ANSWERS];
};

/* Append the kernel. It is the same at every start, so that it is compiled only once. */
void pg_answers_source(enum pg_language language, bool has_double, struct pg_buf *out);

/* Operands for which every operation is defined, and no result overflows or is denormal. */
struct pg_operands pg_answers_draw(struct pg_rng *rng);

/* What this machine's own processor makes of them. */
struct pg_answers pg_answers_expected(const struct pg_operands *operands);

/* Integers must be exact, and the rest as accurate as OpenCL requires. The error names the first
 * operation that is not, with its operands, what was given and what was expected. */
bool pg_answers_check(const struct pg_operands *operands, const struct pg_answers *given,
                      bool has_double, struct pg_error *error);

#endif
