/* The source is cut into named units: macros and plainly written functions. A unit counts only
 * once its name has been seen in something that counts. Whatever is in no unit always counts. */
#include "exec/usage.h"

enum trait {
    IS_PREFIX = 1 << 0, /* of a family of names */
    SEES_GROUPS = 1 << 1,
    TAKES_DIMENSION = 1 << 2,
    COUNTS_DIMENSIONS = 1 << 3,
    MAY_BE_ATOMIC = 1 << 4,
    HAS_MEMBERS = 1 << 5, /* x, y and z */
};

struct builtin {
    const char *name;
    unsigned traits;
};

/* Each list ends with no name. */
static const struct builtin OPENCL_BUILTINS[] = {
    {"get_work_dim", COUNTS_DIMENSIONS},
    {"get_global_id", TAKES_DIMENSION},
    {"get_global_size", TAKES_DIMENSION},
    {"get_global_offset", TAKES_DIMENSION},
    {"get_local_id", SEES_GROUPS | TAKES_DIMENSION},
    {"get_local_size", SEES_GROUPS | TAKES_DIMENSION},
    {"get_enqueued_local_size", SEES_GROUPS | TAKES_DIMENSION},
    {"get_group_id", SEES_GROUPS | TAKES_DIMENSION},
    {"get_num_groups", SEES_GROUPS | TAKES_DIMENSION},
    {"get_local_linear_id", SEES_GROUPS},
    {"get_num_sub_groups", SEES_GROUPS},
    {"get_enqueued_num_sub_groups", SEES_GROUPS},
    {"get_max_sub_group_size", SEES_GROUPS},
    {"barrier", SEES_GROUPS},
    {"local", SEES_GROUPS},
    {"__local", SEES_GROUPS},
    {"get_sub_group_", IS_PREFIX | SEES_GROUPS},
    {"sub_group_", IS_PREFIX | SEES_GROUPS},
    {"intel_sub_group_", IS_PREFIX | SEES_GROUPS},
    {"work_group_", IS_PREFIX | SEES_GROUPS},
    {"async_work_group_", IS_PREFIX | SEES_GROUPS},
    {"atomic_", IS_PREFIX | MAY_BE_ATOMIC},
    {"atom_", IS_PREFIX | MAY_BE_ATOMIC},
    {"_Atomic", MAY_BE_ATOMIC},
    {"__atomic_", IS_PREFIX | MAY_BE_ATOMIC},
    {"__c11_atomic_", IS_PREFIX | MAY_BE_ATOMIC},
    {"__opencl_atomic_", IS_PREFIX | MAY_BE_ATOMIC},
    {"__sync_", IS_PREFIX | MAY_BE_ATOMIC},
    {"__builtin_", IS_PREFIX | MAY_BE_ATOMIC},
    {"__nvvm_", IS_PREFIX | MAY_BE_ATOMIC},
    {"__asm", IS_PREFIX | MAY_BE_ATOMIC},
    {"asm", MAY_BE_ATOMIC},
    {0},
};

/* Every kernel asks for its block, and is given the same answer however it is split. So only
 * threads that work together see their groups. */
static const struct builtin CUDA_BUILTINS[] = {
    {"threadIdx", HAS_MEMBERS},
    {"blockIdx", HAS_MEMBERS},
    {"__shared__", SEES_GROUPS},
    {"__activemask", SEES_GROUPS},
    {"cooperative_groups", SEES_GROUPS},
    {"__sync", IS_PREFIX | SEES_GROUPS},
    {"__barrier", IS_PREFIX | SEES_GROUPS},
    {"__shfl", IS_PREFIX | SEES_GROUPS},
    {"__ballot", IS_PREFIX | SEES_GROUPS},
    {"__any", IS_PREFIX | SEES_GROUPS},
    {"__all", IS_PREFIX | SEES_GROUPS},
    {"__uni", IS_PREFIX | SEES_GROUPS},
    {"__match_", IS_PREFIX | SEES_GROUPS},
    {"__reduce_", IS_PREFIX | SEES_GROUPS},
    {"atomic", IS_PREFIX | MAY_BE_ATOMIC},
    {"__nv_atomic", IS_PREFIX | MAY_BE_ATOMIC},
    {"__asm", IS_PREFIX | SEES_GROUPS | MAY_BE_ATOMIC},
    {"asm", SEES_GROUPS | MAY_BE_ATOMIC},
    {0},
};

enum { BUILTIN_NAME_MAX = 32 };

struct unit {
    struct pg_token name;
    size_t first, end; /* the tokens after its name */
    bool reached;
};

struct search {
    const struct builtin *builtins;
    struct pg_scan scan;
    PG_VEC(struct unit) units; /* sorted by name */
    PG_VEC(size_t) queue;      /* units reached and not yet read */
    bool *in_unit;             /* for each token */
    bool pastes;               /* ## was reached, so any name may be made */
    bool counts_dimensions, dimension_in_doubt;
    struct pg_usage usage;
};

static int compare_names(const struct pg_token *a, const struct pg_token *b)
{
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return memcmp(a->text, b->text, a->size);
}

static int compare_units(const void *a, const void *b)
{
    return compare_names(&((const struct unit *)a)->name, &((const struct unit *)b)->name);
}

static void sort_units(struct search *search)
{
    if (search->units.count)
        qsort(search->units.items, search->units.count, sizeof(struct unit), compare_units);
}

/* The first of the first `count` units that has this name, or `count`. */
static size_t find_unit(const struct search *search, size_t count, const struct pg_token *name)
{
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare_names(&search->units.items[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && compare_names(&search->units.items[low].name, name) == 0 ? low : count;
}

static void add_unit(struct search *search, size_t name, size_t end)
{
    PG_PUSH(search->units, (struct unit){search->scan.tokens.items[name], name + 1, end, false});
    memset(search->in_unit + name, true, end - name);
}

/* False if a macro opens or closes a block, so that functions cannot be told apart. */
static bool add_macros(struct search *search)
{
    const struct pg_scan *scan = &search->scan;
    bool balanced = true;
    for (size_t i = 0; i < scan->tokens.count; i++) {
        search->in_unit[i] = scan->tokens.items[i].directive != 0;
        const size_t end =
            pg_scan_is_directive(scan, i, "define") ? pg_scan_directive_end(scan, i) : 0;
        if (end <= i + 2)
            continue;
        add_unit(search, i + 2, end);
        long depth = 0;
        for (size_t j = i; j < end; j++)
            depth += pg_scan_is(scan, j, "{") - pg_scan_is(scan, j, "}");
        balanced = balanced && depth == 0;
    }
    sort_units(search);
    return balanced;
}

static void add_functions(struct search *search)
{
    const struct pg_scan *scan = &search->scan;
    const size_t macros = search->units.count;
    for (size_t i = 0; i < scan->tokens.count;) {
        const struct pg_token *token = &scan->tokens.items[i];
        size_t next = pg_scan_next_code(scan, i);
        if (!token->directive && pg_scan_is(scan, i, "{")) {
            next = pg_scan_skip_brackets(scan, i);
        } else if (!token->directive && pg_token_is_word(token) && pg_scan_is(scan, next, "(")) {
            next = pg_scan_skip_attributes(scan, pg_scan_skip_brackets(scan, next));
            const bool has_body = pg_scan_is(scan, next, "{");
            const bool is_function = (has_body || pg_scan_is(scan, next, ";")) &&
                                     !pg_scan_is(scan, i, "__attribute__") &&
                                     find_unit(search, macros, token) == macros;
            if (has_body)
                next = pg_scan_skip_brackets(scan, next);
            if (is_function)
                add_unit(search, i, next);
        }
        i = next;
    }
    sort_units(search);
}

/* C++ can call a function with no name in sight, so only kernels are units. */
static void add_cuda_kernels(struct search *search)
{
    const struct pg_scan *scan = &search->scan;
    size_t name = 0;
    bool is_kernel = false;
    for (size_t i = 0, next; i < scan->tokens.count; i = next) {
        next = pg_scan_next_code(scan, i);
        is_kernel |= !scan->tokens.items[i].directive && pg_scan_is(scan, i, "__global__");
        if (is_kernel && pg_scan_is(scan, next, "(")) {
            name = pg_scan_is(scan, i, "__attribute__") || pg_scan_is(scan, i, "__launch_bounds__")
                       ? name
                       : i;
            next = pg_scan_skip_brackets(scan, next);
        } else if (pg_scan_is(scan, i, "{") || pg_scan_is(scan, i, ";")) {
            if (is_kernel && name && pg_scan_is(scan, i, "{"))
                add_unit(search, name, next = pg_scan_skip_brackets(scan, i));
            is_kernel = false;
            name = 0;
        }
    }
    sort_units(search);
}

static void reach(struct search *search, const struct pg_token *name)
{
    for (size_t i = find_unit(search, search->units.count, name); i < search->units.count; i++) {
        struct unit *unit = &search->units.items[i];
        if (unit->reached || compare_names(&unit->name, name) != 0)
            break;
        unit->reached = true;
        PG_PUSH(search->queue, i);
    }
}

/* What token `index` stands for, if it is a macro with one definition of one token. */
static const struct pg_token *resolve(const struct search *search, size_t index)
{
    const struct pg_token *token = &search->scan.tokens.items[index];
    const size_t count = search->units.count, found = find_unit(search, count, token);
    if (found >= count || !search->units.items)
        return token;
    const struct unit *unit = &search->units.items[found];
    const bool alone = found + 1 == count || compare_units(unit, unit + 1) != 0;
    return alone && unit->end == unit->first + 1 ? &search->scan.tokens.items[unit->first] : token;
}

/* The dimension that the function named at `index` is asked for, or -1 if that is not plain. */
static int dimension_asked(const struct search *search, size_t index)
{
    if (!pg_scan_is(&search->scan, index + 1, "(") || !pg_scan_is(&search->scan, index + 3, ")"))
        return -1;
    const struct pg_token *number = resolve(search, index + 2);
    const bool plain = number->text[0] >= '0' && number->text[0] <= '9' &&
                       1 + strspn(number->text + 1, "uUlL") == number->size;
    return plain ? number->text[0] - '0' : -1;
}

static void note_builtin(struct search *search, const struct builtin *builtin, int dimension)
{
    search->usage.groups |= (builtin->traits & SEES_GROUPS) != 0;
    search->usage.atomics |= (builtin->traits & MAY_BE_ATOMIC) != 0;
    search->counts_dimensions |= (builtin->traits & COUNTS_DIMENSIONS) != 0;
    if (builtin->traits & TAKES_DIMENSION) {
        search->dimension_in_doubt |= dimension == -1;
        search->usage.second_dimension |= dimension == 1;
        search->usage.third_dimension |= dimension == 2;
    }
}

static void read_token(struct search *search, size_t index)
{
    const struct pg_token *token = &search->scan.tokens.items[index];
    search->pastes |= pg_scan_is(&search->scan, index, "##");
    if (!pg_token_is_word(token) || pg_scan_is(&search->scan, index, "work_group_size_hint"))
        return;
    reach(search, token);
    for (const struct builtin *builtin = search->builtins; builtin->name; builtin++) {
        const size_t size = strlen(builtin->name);
        if (!(builtin->traits & IS_PREFIX ? token->size >= size : token->size == size) ||
            memcmp(token->text, builtin->name, size) != 0)
            continue;
        note_builtin(search, builtin, dimension_asked(search, index));
        search->usage.second_dimension |= builtin->traits & HAS_MEMBERS &&
                                          pg_scan_is(&search->scan, index + 1, ".") &&
                                          pg_scan_is(&search->scan, index + 2, "y");
    }
}

static void read_queue(struct search *search)
{
    while (search->queue.count) {
        const struct unit *unit = &search->units.items[search->queue.items[--search->queue.count]];
        for (size_t i = unit->first; i < unit->end; i++)
            if (unit->name.directive || !search->scan.tokens.items[i].directive)
                read_token(search, i);
    }
}

/* Whether two or more of the source's tokens, pasted together, spell `name`. */
static bool can_be_pasted(const struct pg_scan *scan, const char *name)
{
    const size_t size = strlen(name);
    bool spelt[BUILTIN_NAME_MAX] = {true};
    for (size_t at = 0; at < size; at++) {
        if (!spelt[at])
            continue;
        for (size_t i = 0; i < scan->tokens.count; i++) {
            const struct pg_token *token = &scan->tokens.items[i];
            if (token->size < size && token->size <= size - at &&
                memcmp(token->text, name + at, token->size) == 0)
                spelt[at + token->size] = true;
        }
    }
    return spelt[size];
}

static void read_every_unit(struct search *search)
{
    PG_EACH (unit, search->units)
        reach(search, &unit->name);
    read_queue(search);
}

static void read_pasted_names(struct search *search)
{
    read_every_unit(search);
    for (const struct builtin *builtin = search->builtins; builtin->name; builtin++)
        if (can_be_pasted(&search->scan, builtin->name))
            note_builtin(search, builtin, -1);
}

/* The source after a #define for each -D option. */
static struct pg_scan scan_with_options(const char *source, const char *options)
{
    struct pg_buf text = {0};
    for (const char *at = options; *at; at += strspn(at, " ")) {
        const bool defines = strncmp(at, "-D", 2) == 0;
        if (defines)
            at += 2 + strspn(at + 2, " ");
        const size_t size = strcspn(at, " \r\n"), name = strcspn(at, "= \r\n");
        const size_t value = PG_MIN(name + 1, size);
        if (defines)
            pg_buf_printf(&text, "#define %.*s %.*s\n", (int)name, at, (int)(size - value),
                          at + value);
        at += size + strspn(at + size, "\r\n");
    }
    pg_buf_add_text(&text, source);
    struct pg_scan scan = pg_scan_source(pg_buf_text(&text));
    pg_buf_free(&text);
    return scan;
}

struct pg_usage pg_usage_of(enum pg_language language, const char *source, const bool *taken,
                            size_t branches, const char *options, const char *entry)
{
    struct search search = {.builtins = language == PG_CUDA ? CUDA_BUILTINS : OPENCL_BUILTINS,
                            .scan = scan_with_options(source, options)};
    if (search.scan.branches == branches) /* else an option opened a comment */
        pg_scan_keep_branches(&search.scan, taken);
    search.in_unit = pg_alloc(search.scan.tokens.count, sizeof(bool));
    if (add_macros(&search))
        (language == PG_CUDA ? add_cuda_kernels : add_functions)(&search);

    reach(&search, &(struct pg_token){.text = entry, .size = strlen(entry)});
    if (search.queue.count == 0) /* no telling where the entry is */
        read_every_unit(&search);
    for (size_t i = 0; i < search.scan.tokens.count; i++)
        if (!search.in_unit[i])
            read_token(&search, i);
    read_queue(&search);
    if (search.pastes)
        read_pasted_names(&search);
    /* A kernel that asks how many dimensions there are is written for any number of them. */
    search.usage.second_dimension |= search.dimension_in_doubt && !search.counts_dimensions;

    free(search.in_unit);
    free(search.queue.items);
    free(search.units.items);
    pg_scan_free(&search.scan);
    return search.usage;
}

static bool has_within(const struct pg_token *token, const char *part)
{
    return memmem(token->text, token->size, part, strlen(part)) != NULL;
}

/* A point ends a token, so the literal 1.5 comes as three. */
static bool hints_at_floats(const struct pg_token *token)
{
    static const char *const parts[] = {"float", "double", "half",     "FLT_", "DBL_", "HALF_",
                                        "FLOAT", "NAN",    "INFINITY", "HUGE", "nan",  "##"};
    const char *text = token->text, *end = text + token->size;
    if (text[0] >= '0' && text[0] <= '9') {
        const bool is_hex = has_within(token, "0x") || has_within(token, "0X");
        return *end == '.' || has_within(token, is_hex ? "p" : "e") ||
               has_within(token, is_hex ? "P" : "E");
    }
    for (size_t i = 0; i < PG_COUNT(parts); i++)
        if (has_within(token, parts[i]))
            return text[0] != '"';
    return strncmp(text, "M_", 2) == 0 || (text[0] == '.' && *end >= '0' && *end <= '9');
}

static bool mentions_floats(const char *source)
{
    struct pg_scan scan = pg_scan_source(source);
    bool found = false;
    PG_EACH (token, scan.tokens)
        found = found || hints_at_floats(token);
    pg_scan_free(&scan);
    return found;
}

bool pg_may_use_floats(const char *source, const char *options)
{
    return mentions_floats(source) || mentions_floats(options);
}
