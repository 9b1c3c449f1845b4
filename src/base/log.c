#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

void pg_log(const char *format, ...)
{
    char line[PG_ERROR_MAX + 256];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    pg_text_clean(line);
    fprintf(stderr, "peergrid: %s\n", line);
}
