#include "exec/rewrite.h"

#include <stdio.h>

enum { ELEMENT_NAME_MAX = 16 };

static const unsigned LANES[] = {1, 2, 3, 4, 8, 16};
enum { ELEMENT_COUNT = PG_TYPE_COUNT * PG_COUNT(LANES) };

/* The job's size travels in the launch offsets because they alone reach helper functions without
 * a recompilation. These functions undo pg_rewrite_offsets(), by arithmetic because Oclgrind
 * crashed on the same as branches. Every name has a prefix, since the user's -D options apply here
 * too. */
const char *pg_rewrite_prelude(void)
{
    return "#define PEERGRID_INLINE __attribute__((__always_inline__))\n"
           "PEERGRID_INLINE size_t peergrid_along(uint __d) {\n"
           "    return get_global_offset(2) >> __d & 1;\n"
           "}\n"
           "PEERGRID_INLINE size_t peergrid_flat(void) {\n"
           "    return 1 - peergrid_along(0) - peergrid_along(1);\n"
           "}\n"
           "PEERGRID_INLINE uint peergrid_dim(void) { return 2 - peergrid_flat(); }\n"
           "PEERGRID_INLINE size_t peergrid_size(uint __d) {\n"
           "    size_t __x = get_global_offset(0), __y = get_global_offset(1);\n"
           "    size_t __z = get_global_offset(2) >> 2, __flat = peergrid_flat();\n"
           "    if (__d > 1) return 1;\n"
           "    if (__d) return __flat + peergrid_along(0) * __y + peergrid_along(1) * __z;\n"
           "    return __flat * (__y << 14 | (__z & 16383)) + peergrid_along(0) * __z +\n"
           "           peergrid_along(1) * __x;\n"
           "}\n"
           "PEERGRID_INLINE size_t peergrid_first(uint __d) {\n"
           "    if (__d) return peergrid_along(1) * get_global_offset(1);\n"
           "    return (1 - peergrid_along(1)) * get_global_offset(0) +\n"
           "           peergrid_flat() * (get_global_offset(2) >> 16 << 30);\n"
           "}\n"
           "PEERGRID_INLINE size_t peergrid_id(uint __d) {\n"
           "    if (__d == 0) return get_global_id(0) + (peergrid_first(0) - "
           "get_global_offset(0));\n"
           "    if (__d == 1) return get_global_id(1) + (peergrid_first(1) - "
           "get_global_offset(1));\n"
           "    return 0;\n"
           "}\n"
           "PEERGRID_INLINE size_t peergrid_group(uint __d) {\n"
           "    if (__d == 0) return get_group_id(0) + peergrid_first(0) / get_local_size(0);\n"
           "    if (__d == 1) return get_group_id(1) + peergrid_first(1) / get_local_size(1);\n"
           "    return 0;\n"
           "}\n"
           "PEERGRID_INLINE size_t peergrid_groups(uint __d) {\n"
           "    if (__d > 1) return 1;\n"
           "    return peergrid_size(__d) / (__d ? get_local_size(1) : get_local_size(0));\n"
           "}\n"
           "PEERGRID_INLINE size_t peergrid_offset(uint __d) { return 0; }\n"
           "PEERGRID_INLINE size_t peergrid_linear(void) {\n"
           "    return peergrid_id(1) * peergrid_size(0) + peergrid_id(0);\n"
           "}\n"
           "#define get_work_dim peergrid_dim\n"
           "#define get_global_size peergrid_size\n"
           "#define get_global_id peergrid_id\n"
           "#define get_group_id peergrid_group\n"
           "#define get_num_groups peergrid_groups\n"
           "#define get_global_offset peergrid_offset\n"
           "#if __OPENCL_C_VERSION__ >= 200\n"
           "#define get_global_linear_id peergrid_linear\n"
           "#endif\n";
}

/* The third ends in two bits: 0 for a range of one dimension, or else 1 more than the rows'.
 * With one dimension, the first has the first row's low 30 bits, the second all but 14 bits of the
 * row count, and the third what is left of both. With two, the first row and the column count are
 * each in their own dimension, and the row count in the third. */
bool pg_rewrite_offsets(const struct pg_ndrange *range, uint64_t offsets[3])
{
    const unsigned along = range->row_dimension;
    const uint64_t rows = range->whole[along], first = range->first[along];
    const uint64_t most = UINT64_C(1) << 31;
    if (range->whole[1] == 0) {
        offsets[0] = first & ((1 << 30) - 1);
        offsets[1] = rows >> 14;
        offsets[2] = first >> 30 << 16 | (rows & 16383) << 2;
        return rows < most << 14;
    }
    offsets[along] = first;
    offsets[!along] = range->whole[!along];
    offsets[2] = rows << 2 | (along + 1);
    return rows < most / 4 && range->whole[!along] < most / 2;
}

/* They go first so that the rest of the list may be anything, a macro included. */
static void add_offset_params(const struct pg_signature *signature, struct pg_buf *out)
{
    for (size_t i = 0; i < signature->count; i++)
        if (pg_param_is_buffer(&signature->params[i]))
            pg_buf_printf(out, "long peergrid_before_%zu, ", i);
}

/* Another kernel that calls the entry passes pointers that need no moving. */
static void add_zero_offsets(const struct pg_signature *signature, struct pg_buf *out)
{
    for (size_t i = 0; i < signature->count; i++)
        if (pg_param_is_buffer(&signature->params[i]))
            pg_buf_add_text(out, "0, ");
}

/* The cast lets a `* const` parameter be moved too, even one that a typedef hides. */
static void add_moves(const struct pg_signature *signature, struct pg_buf *out)
{
    for (size_t i = 0; i < signature->count; i++) {
        const char *name = signature->params[i].name;
        if (pg_param_is_buffer(&signature->params[i]))
            pg_buf_printf(out, " *(__typeof__(%s + 0) *)&%s -= peergrid_before_%zu;", name, name,
                          i);
    }
}

static void copy_through(const struct pg_token *token, const char **copied, struct pg_buf *out)
{
    const char *end = token->text + token->size;
    pg_buf_add(out, *copied, (size_t)(end - *copied));
    *copied = end;
}

bool pg_rewrite_in_place(const struct pg_scan *scan, const struct pg_signature *signature,
                         struct pg_buf *out)
{
    const char *copied = scan->text;
    size_t depth = 0, definitions = 0;
    for (size_t i = 0; i < scan->tokens.count; i++) {
        if (scan->tokens.items[i].directive)
            continue;
        depth += pg_scan_is(scan, i, "{");
        depth -= depth && pg_scan_is(scan, i, "}");
        const size_t open = pg_scan_next_code(scan, i);
        if (!pg_scan_is(scan, i, signature->entry) || !pg_scan_is(scan, open, "("))
            continue;
        copy_through(&scan->tokens.items[open], &copied, out);
        if (depth) {
            add_zero_offsets(signature, out);
            continue;
        }
        add_offset_params(signature, out);
        i = pg_scan_skip_attributes(scan, pg_scan_skip_brackets(scan, open));
        if (pg_scan_is(scan, i, "{")) {
            copy_through(&scan->tokens.items[i], &copied, out);
            add_moves(signature, out);
            depth++;
            definitions++;
        } else if (!pg_scan_is(scan, i, ";")) {
            return false;
        }
    }
    pg_buf_add_text(out, copied);
    return definitions == 1;
}

void pg_rewrite_wrapper(const struct pg_signature *signature, char *const *declared,
                        struct pg_buf *out)
{
    pg_buf_add_text(out, "\n\n__kernel void " PG_WRAPPER_KERNEL "(");
    add_offset_params(signature, out);
    for (size_t i = 0; i < signature->count; i++)
        pg_buf_printf(out, "%s%s peergrid_%zu", i ? ", " : "", declared[i], i);
    pg_buf_printf(out, ") { %s(", signature->entry);
    for (size_t i = 0; i < signature->count; i++) {
        pg_buf_printf(out, "%speergrid_%zu", i ? ", " : "", i);
        if (pg_param_is_buffer(&signature->params[i]))
            pg_buf_printf(out, " - peergrid_before_%zu", i);
    }
    pg_buf_add_text(out, "); }\n");
}

static struct pg_element nth_element(size_t index)
{
    return (struct pg_element){(enum pg_type)(index / PG_COUNT(LANES)),
                               LANES[index % PG_COUNT(LANES)]};
}

static void name_element(struct pg_element element, char name[ELEMENT_NAME_MAX])
{
    if (element.lanes == 1)
        snprintf(name, ELEMENT_NAME_MAX, "%s", pg_type_name(element.type));
    else
        snprintf(name, ELEMENT_NAME_MAX, "%s%u", pg_type_name(element.type), element.lanes);
}

/* The size is 1 for no match, and otherwise 2 more than the element's index. */
void pg_rewrite_type_probe(size_t index, const char *type, struct pg_buf *out)
{
    pg_buf_printf(out, "\n\ntypedef %s peergrid_t%zu;\n", type, index);
    pg_buf_add_text(out, "__kernel __attribute__((reqd_work_group_size(\n");
    for (size_t i = 0; i < ELEMENT_COUNT; i++) {
        char name[ELEMENT_NAME_MAX];
        name_element(nth_element(i), name);
        const bool optional = nth_element(i).type == PG_DOUBLE;
        pg_buf_printf(out, "%s__builtin_types_compatible_p(peergrid_t%zu, %s) ? %zu :\n%s",
                      optional ? "#if defined cl_khr_fp64 || defined __opencl_c_fp64\n" : "", index,
                      name, i + 2, optional ? "#endif\n" : "");
    }
    pg_buf_printf(out, "__builtin_types_compatible_p(peergrid_t%zu, signed char) ? %zu :\n", index,
                  PG_CHAR * PG_COUNT(LANES) + 2);
    pg_buf_printf(out, "1, 1, 1))) void " PG_TYPE_KERNEL "%zu(" PG_PROBE_PARAM ") {}\n", index);
}

bool pg_element_from_probe(size_t answer, struct pg_element *element)
{
    if (answer < 2 || answer - 2 >= ELEMENT_COUNT)
        return false;
    *element = nth_element(answer - 2);
    return true;
}

bool pg_element_from_name(const char *name, struct pg_element *element)
{
    for (size_t i = 0; i < ELEMENT_COUNT; i++) {
        char known[ELEMENT_NAME_MAX];
        name_element(nth_element(i), known);
        if (strcmp(name, known) == 0) {
            *element = nth_element(i);
            return true;
        }
    }
    return false;
}
