/* Finding a kernel, and the names of its parameters, among a source's tokens. */
#include <stdio.h>

#include "exec/cuda/source.h"

/* A definition, by the indices of its tokens. */
struct definition {
    size_t name, bounds; /* the second is 0 if there are none */
    size_t end;
    bool is_template;
};

static bool is(const struct pg_scan *scan, size_t index, const char *text)
{
    return pg_scan_is(scan, index, text);
}

static bool is_name(const struct pg_scan *scan, size_t index)
{
    return index < scan->tokens.count && pg_identifier_length(scan->tokens.items[index].text) > 0;
}

static void add_tokens(const struct pg_scan *scan, size_t first, size_t end, struct pg_buf *out)
{
    for (size_t i = first; i < end; i = pg_scan_next_code(scan, i)) {
        const struct pg_token *token = &scan->tokens.items[i];
        const bool follows = i > first && token[-1].text + token[-1].size == token->text;
        pg_buf_printf(out, "%s%.*s", i == first || follows ? "" : " ", (int)token->size,
                      token->text);
    }
}

static bool starts_with_template(const struct pg_scan *scan, size_t index)
{
    for (; index > 0 && !is(scan, index, ";") && !is(scan, index, "}") && !is(scan, index, "{");
         index--)
        if (is(scan, index - 1, "template"))
            return true;
    return false;
}

/* From a __global__. Its name is the last word before a bracket that is no attribute's. False for
 * a mere declaration. */
static bool read_definition(const struct pg_scan *scan, size_t at, struct definition *found)
{
    *found = (struct definition){.is_template = starts_with_template(scan, at)};
    while (at < scan->tokens.count && !is(scan, at, "{") && !is(scan, at, ";")) {
        const size_t next = pg_scan_next_code(scan, at);
        const bool calls = is_name(scan, at) && is(scan, next, "(");
        if (calls && is(scan, at, "__launch_bounds__"))
            found->bounds = next;
        else if (calls && !is(scan, at, "__attribute__") && !is(scan, at, "noexcept"))
            found->name = at;
        at = calls ? pg_scan_skip_brackets(scan, next) : next;
    }
    found->end = pg_scan_skip_brackets(scan, at);
    return found->name && is(scan, at, "{");
}

/* The namespaces round a token, each followed by ::. */
static void add_scope(const struct pg_scan *scan, size_t index, struct pg_buf *out)
{
    for (size_t i = 0; i < index; i = pg_scan_next_code(scan, i)) {
        if (!is(scan, i, "namespace") || !is_name(scan, i + 1))
            continue;
        size_t open = i;
        while (open < index && !is(scan, open, "{") && !is(scan, open, ";"))
            open++;
        if (is(scan, open, "{") && pg_scan_skip_brackets(scan, open) > index) {
            add_tokens(scan, i + 1, open, out);
            pg_buf_add_text(out, "::");
        }
    }
}

static bool choose(const struct pg_scan *scan, const struct pg_program *program,
                   struct definition *chosen, struct pg_failure *failure)
{
    struct pg_buf names = {0};
    struct definition found;
    size_t count = 0, matches = 0;
    for (size_t i = 0; i < scan->tokens.count; i++) {
        if (scan->tokens.items[i].directive || !is(scan, i, "__global__") ||
            !read_definition(scan, i, &found))
            continue;
        pg_buf_add_text(&names, count++ ? ", " : "");
        add_tokens(scan, found.name, found.name + 1, &names);
        if (!program->entry[0] || is(scan, found.name, program->entry)) {
            *chosen = found;
            matches++;
        }
    }
    bool good = matches == 1;
    if (count == 0)
        good = pg_blame(failure, PG_FAULT_BUILD,
                        "%s has no kernel: spell out its entry as `__global__ void NAME(...) {`",
                        program->name);
    else if (!good && program->entry[0])
        good = pg_blame(failure, PG_FAULT_BUILD,
                        "%s has %s kernel named %s: choose with --entry from %s", program->name,
                        matches ? "more than one" : "no", program->entry, pg_buf_text(&names));
    else if (!good)
        good = pg_blame(failure, PG_FAULT_BUILD,
                        "%s has several kernels: choose with --entry (in XML, entry=) from %s",
                        program->name, pg_buf_text(&names));
    pg_buf_free(&names);
    return good;
}

static bool copy_name(const struct pg_scan *scan, size_t index, char to[PG_IDENTIFIER_MAX])
{
    const struct pg_token *token = &scan->tokens.items[index];
    return snprintf(to, PG_IDENTIFIER_MAX, "%.*s", (int)token->size, token->text) <
               PG_IDENTIFIER_MAX &&
           pg_is_identifier(to);
}

static bool add_param(const struct pg_scan *scan, size_t name, struct pg_signature *signature,
                      struct pg_failure *failure)
{
    if (signature->count == PG_ARGS_MAX)
        return pg_blame(failure, PG_FAULT_BUILD,
                        "the kernel %s passes the limit of %d arguments: pass several columns as "
                        "one matrix",
                        signature->entry, PG_ARGS_MAX);
    return (name && copy_name(scan, name, signature->params[signature->count++].name)) ||
           pg_blame(failure, PG_FAULT_BUILD,
                    "cannot read the arguments of the kernel %s: give each a type and a name of "
                    "fewer than %d ASCII letters, digits and underscores",
                    signature->entry, PG_IDENTIFIER_MAX);
}

/* A name is the last word before any [ or =, and is never the first. */
static bool read_params(const struct pg_scan *scan, size_t open, struct pg_signature *signature,
                        struct pg_failure *failure)
{
    const size_t end = pg_scan_skip_brackets(scan, open);
    size_t first = pg_scan_next_code(scan, open), name = 0;
    bool is_past_name = false;
    if (is(scan, first, ")") || (is(scan, first, "void") && is(scan, first + 1, ")")))
        return true;
    for (size_t i = first, depth = 0; i < end; i = pg_scan_next_code(scan, i)) {
        i = pg_scan_skip_attributes(scan, i);
        if (depth == 0 && (is(scan, i, ",") || is(scan, i, ")"))) {
            if (!add_param(scan, name, signature, failure))
                return false;
            first = pg_scan_next_code(scan, i);
            name = 0;
            is_past_name = false;
            continue;
        }
        is_past_name |= is(scan, i, "[") || is(scan, i, "=");
        name = !is_past_name && i != first && is_name(scan, i) ? i : name;
        depth += is(scan, i, "(") || is(scan, i, "<");
        depth -= depth && (is(scan, i, ")") || is(scan, i, ">"));
    }
    return true;
}

/* The first that is in no other kernel's body. */
static size_t find_shared(const struct pg_scan *scan, const struct definition *chosen)
{
    struct definition other;
    size_t at = 0;
    while (at < scan->tokens.count && !(is(scan, at, "extern") && is(scan, at + 1, "__shared__"))) {
        const bool is_other = is(scan, at, "__global__") && read_definition(scan, at, &other) &&
                              other.name != chosen->name;
        at = is_other ? other.end : at + 1;
    }
    return at;
}

/* All such arrays are one memory, so the first names it. */
static bool read_shared(const struct pg_scan *scan, size_t at, struct pg_cuda_kernel *kernel,
                        struct pg_signature *signature, struct pg_failure *failure)
{
    size_t type = at + 2, name = type;
    if (is(scan, type, "__align__"))
        type = name = pg_scan_skip_brackets(scan, type + 1);
    while (name < scan->tokens.count && !is(scan, name + 1, "[") && !is(scan, name, ";"))
        name++;
    if (!is_name(scan, name))
        return true;
    add_tokens(scan, type, name, &kernel->shared);
    if (!add_param(scan, name, signature, failure))
        return false;
    signature->params[signature->count - 1].kind = PG_PARAM_LOCAL;
    return true;
}

bool pg_cuda_find_kernel(const struct pg_scan *scan, const struct pg_program *program,
                         struct pg_cuda_kernel *kernel, struct pg_signature *signature,
                         struct pg_failure *failure)
{
    struct definition found = {0};
    *kernel = (struct pg_cuda_kernel){0};
    *signature = (struct pg_signature){0};
    if (!choose(scan, program, &found, failure))
        return false;
    if (!copy_name(scan, found.name, signature->entry))
        return pg_blame(failure, PG_FAULT_BUILD,
                        "the kernel's name must have fewer than %d ASCII characters",
                        PG_IDENTIFIER_MAX);
    if (found.is_template)
        return pg_blame(failure, PG_FAULT_BUILD,
                        "the kernel %s is a template: make it a __device__ function, and call it "
                        "from a plain kernel",
                        signature->entry);
    add_scope(scan, found.name, &kernel->name);
    pg_buf_add_text(&kernel->name, signature->entry);
    if (found.bounds)
        add_tokens(scan, found.bounds, pg_scan_skip_brackets(scan, found.bounds), &kernel->bounds);
    if (!read_params(scan, pg_scan_next_code(scan, found.name), signature, failure))
        return false;
    kernel->params = signature->count;
    return read_shared(scan, find_shared(scan, &found), kernel, signature, failure);
}

void pg_cuda_kernel_free(struct pg_cuda_kernel *kernel)
{
    pg_buf_free(&kernel->name);
    pg_buf_free(&kernel->bounds);
    pg_buf_free(&kernel->shared);
}
