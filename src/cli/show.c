#include "cli/show.h"

#include <stdio.h>

#include "base/text.h"
#include "node/host/json.h"

enum { COLUMNS_MAX = 16 };

void pg_show(const struct pg_args *args, const json_t *result, void (*show)(const json_t *result))
{
    if (!pg_args_get(args, "json")) {
        show(result);
        return;
    }
    json_dumpf(result, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
}

static size_t characters(const char *text, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += (text[i] & 0xc0) != 0x80;
    return count;
}

/* Widen `widths` to hold the line, or if `print`, pad the line to them. */
static void lay_out(const char *line, size_t widths[COLUMNS_MAX], bool print)
{
    for (size_t column = 0; column < COLUMNS_MAX; column++) {
        const size_t size = strcspn(line, "\t"), width = characters(line, size);
        if (!line[size])
            break;
        widths[column] = PG_MAX(widths[column], width);
        if (print)
            printf("%.*s%*s", (int)size, line, (int)(widths[column] - width + 2), "");
        line += size + 1;
    }
    if (print)
        puts(line);
}

void pg_show_table(const char *headings, const json_t *items, char *(*row)(const json_t *item))
{
    PG_VEC(char *) lines = {0};
    PG_PUSH(lines, pg_strdup(headings));
    for (size_t i = 0; i < json_array_size(items); i++)
        PG_PUSH(lines, row(json_array_get(items, i)));

    size_t widths[COLUMNS_MAX] = {0};
    PG_EACH (line, lines) {
        pg_text_clean(*line);
        lay_out(*line, widths, false);
    }
    PG_EACH (line, lines) {
        lay_out(*line, widths, true);
        free(*line);
    }
    free(lines.items);
}

char *pg_show_device_names(const json_t *devices)
{
    struct pg_buf names = {0};
    for (size_t i = 0; i < json_array_size(devices); i++)
        pg_buf_printf(&names, "%s%s", i ? ", " : "",
                      pg_json_string(json_array_get(devices, i), "name"));
    if (!names.size)
        pg_buf_add_text(&names, "none");
    return pg_buf_take(&names);
}
