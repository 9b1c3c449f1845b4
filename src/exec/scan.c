#include "exec/scan.h"

static bool is_word_byte(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || (c & 0x80);
}

bool pg_token_is_word(const struct pg_token *token)
{
    return is_word_byte(token->text[0]);
}

static size_t line_end_size(const char *at)
{
    if (at[0] == '\r')
        return at[1] == '\n' ? 2 : 1;
    return at[0] == '\n';
}

/* The line ends that joining removes are put back after the joined line. */
static char *join_lines(const char *source)
{
    struct pg_buf out = {0};
    size_t owed = 0;
    for (const char *at = source; *at;) {
        const char *after = *at == '\\' ? at + 1 + strspn(at + 1, " \t") : NULL;
        if (after && line_end_size(after)) {
            at = after + line_end_size(after);
            owed++;
        } else if (line_end_size(at)) {
            memset(pg_buf_reserve(&out, owed + 1), '\n', owed + 1);
            out.size += owed + 1;
            owed = 0;
            at += line_end_size(at);
        } else {
            pg_buf_add(&out, at++, 1);
        }
    }
    return pg_buf_take(&out);
}

/* The size of the space or comment at `at`. A line end is neither. */
static size_t blank_size(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*') {
        size_t size = 2;
        while (at[size] && !(at[size] == '*' && at[size + 1] == '/'))
            size++;
        return at[size] ? size + 2 : size;
    }
    return *at == ' ' || *at == '\t' || *at == '\f' || *at == '\v';
}

/* A literal that is never closed, such as an apostrophe under #if 0, ends with its line. */
static size_t literal_size(const char *at)
{
    size_t size = 1;
    while (at[size] && at[size] != '\n' && at[size] != at[0])
        size += at[size] == '\\' && at[size + 1] ? 2 : 1;
    return size + (at[size] == at[0]);
}

static size_t token_size(const char *at)
{
    if (*at == '"' || *at == '\'')
        return literal_size(at);
    if (at[0] == '#' && at[1] == '#')
        return 2;
    size_t size = 0;
    while (is_word_byte(at[size]))
        size++;
    return size ? size : 1;
}

static bool opens_condition(const struct pg_scan *scan, size_t index)
{
    return pg_scan_is_directive(scan, index, "if") || pg_scan_is_directive(scan, index, "ifdef") ||
           pg_scan_is_directive(scan, index, "ifndef");
}

static bool opens_branch(const struct pg_scan *scan, size_t index)
{
    return opens_condition(scan, index) || pg_scan_is_directive(scan, index, "else") ||
           pg_scan_is_directive(scan, index, "elif") ||
           pg_scan_is_directive(scan, index, "elifdef") ||
           pg_scan_is_directive(scan, index, "elifndef");
}

struct pg_scan pg_scan_source(const char *source)
{
    struct pg_scan scan = {.text = join_lines(source)};
    size_t directives = 0, directive = 0;
    bool line_is_empty = true;
    for (const char *at = scan.text; *at;) {
        size_t size = blank_size(at);
        if (*at == '\n') {
            line_is_empty = true;
            directive = 0;
            size = 1;
        } else if (size == 0) {
            if (line_is_empty && *at == '#')
                directive = ++directives;
            line_is_empty = false;
            size = token_size(at);
            PG_PUSH(scan.tokens, (struct pg_token){at, size, directive});
        }
        at += size;
    }
    for (size_t i = 0; i < scan.tokens.count; i++)
        scan.branches += opens_branch(&scan, i);
    return scan;
}

void pg_scan_free(struct pg_scan *scan)
{
    free(scan->text);
    free(scan->tokens.items);
    *scan = (struct pg_scan){0};
}

void pg_scan_define_branches(const struct pg_scan *scan, struct pg_buf *out)
{
    const char *copied = scan->text;
    size_t branch = 0;
    for (size_t i = 0; i < scan->tokens.count; i++) {
        if (!opens_branch(scan, i))
            continue;
        const struct pg_token *last = &scan->tokens.items[pg_scan_directive_end(scan, i) - 1];
        pg_buf_add(out, copied, (size_t)(last->text + last->size - copied));
        pg_buf_printf(out, "\n#define peergrid_branch_%zu\n", branch++);
        copied = last->text + last->size;
    }
    pg_buf_printf(out, "%s\n\n", copied);
}

void pg_scan_mark_branches(const struct pg_scan *scan, struct pg_buf *out)
{
    pg_scan_define_branches(scan, out);
    for (size_t i = 0; i < scan->branches; i++)
        pg_buf_printf(
            out, "#ifdef peergrid_branch_%zu\n__kernel void %s%zu(" PG_PROBE_PARAM ") {}\n#endif\n",
            i, PG_BRANCH_KERNEL, i);
}

void pg_scan_keep_branches(struct pg_scan *scan, const bool *taken)
{
    PG_VEC(bool) outer = {0};
    bool *keep = pg_alloc(scan->tokens.count, sizeof *keep);
    bool live = true;
    size_t branch = 0, kept = 0;
    for (size_t i = 0; i < scan->tokens.count; i++) {
        if (opens_condition(scan, i))
            PG_PUSH(outer, live);
        if (opens_branch(scan, i))
            live = taken[branch++];
        else if (pg_scan_is_directive(scan, i, "endif") && outer.count)
            live = outer.items[--outer.count];
        keep[i] = live;
    }
    for (size_t i = 0; i < scan->tokens.count; i++)
        if (keep[i])
            scan->tokens.items[kept++] = scan->tokens.items[i];
    scan->tokens.count = kept;
    free(keep);
    free(outer.items);
}

bool pg_scan_is(const struct pg_scan *scan, size_t index, const char *text)
{
    if (index >= scan->tokens.count)
        return false;
    const struct pg_token *token = &scan->tokens.items[index];
    return token->text[0] == text[0] && token->size == strlen(text) &&
           memcmp(token->text, text, token->size) == 0;
}

bool pg_scan_is_directive(const struct pg_scan *scan, size_t index, const char *name)
{
    if (!pg_scan_is(scan, index, "#") || !pg_scan_is(scan, index + 1, name))
        return false;
    const struct pg_token *token = &scan->tokens.items[index];
    return token->directive && token[1].directive == token->directive &&
           (index == 0 || token[-1].directive != token->directive);
}

size_t pg_scan_directive_end(const struct pg_scan *scan, size_t index)
{
    const size_t directive = scan->tokens.items[index].directive;
    while (index < scan->tokens.count && scan->tokens.items[index].directive == directive)
        index++;
    return index;
}

size_t pg_scan_next_code(const struct pg_scan *scan, size_t index)
{
    do
        index++;
    while (index < scan->tokens.count && scan->tokens.items[index].directive);
    return PG_MIN(index, scan->tokens.count);
}

size_t pg_scan_skip_brackets(const struct pg_scan *scan, size_t index)
{
    const bool round = pg_scan_is(scan, index, "(");
    size_t depth = 1;
    for (index = pg_scan_next_code(scan, index); depth && index < scan->tokens.count;
         index = pg_scan_next_code(scan, index)) {
        depth += pg_scan_is(scan, index, round ? "(" : "{");
        depth -= pg_scan_is(scan, index, round ? ")" : "}");
    }
    return index;
}

size_t pg_scan_skip_attributes(const struct pg_scan *scan, size_t index)
{
    while (pg_scan_is(scan, index, "__attribute__") &&
           pg_scan_is(scan, pg_scan_next_code(scan, index), "("))
        index = pg_scan_skip_brackets(scan, pg_scan_next_code(scan, index));
    return index;
}
