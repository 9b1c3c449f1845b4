/* exec/rewrite.h: make an OpenCL kernel written for one machine run on a part of its rows. No I/O.
 *
 * The rewritten entry takes, before its own parameters, a `long` for each buffer: the number of
 * elements that lie before the part which the buffer holds. It is launched in three dimensions,
 * with pg_rewrite_offsets(). The kernel sees none of this. */
#ifndef PG_EXEC_REWRITE_H
#define PG_EXEC_REWRITE_H

#include "exec/backend.h"
#include "exec/scan.h"

#define PG_WRAPPER_KERNEL "peergrid_entry"
#define PG_TYPE_KERNEL "peergrid_type_"

/* Goes before the source, and gives the work-item functions their whole-job values. */
const char *pg_rewrite_prelude(void);

/* The launch offsets that tell a kernel of its first row and of the whole job's size. Returns
 * whether they are narrow enough for a GPU: NVIDIA's driver silently cuts an offset to 32 bits. */
bool pg_rewrite_offsets(const struct pg_ndrange *range, uint64_t offsets[3]);

/* Append the source with the entry changed where it stands. False if a macro hides its name or
 * its opening brace; `out` is then of no use. */
bool pg_rewrite_in_place(const struct pg_scan *scan, const struct pg_signature *signature,
                         struct pg_buf *out);

/* Append PG_WRAPPER_KERNEL, which calls the unchanged entry: not portable if that declares local
 * variables. `declared` has each parameter's type, with its address space. */
void pg_rewrite_wrapper(const struct pg_signature *signature, char *const *declared,
                        struct pg_buf *out);

/* Append a kernel, PG_TYPE_KERNEL and `index`, whose required work-group size tells what the
 * typedef `type` stands for. It need only be compiled, never run. */
void pg_rewrite_type_probe(size_t index, const char *type, struct pg_buf *out);

/* Read dimension 0 of that size. False for a type that no column can have. */
bool pg_element_from_probe(size_t answer, struct pg_element *element);

/* False unless `name` is a built-in name such as `float4`. */
bool pg_element_from_name(const char *name, struct pg_element *element);

#endif
