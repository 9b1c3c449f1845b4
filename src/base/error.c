#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static void set(struct pg_error *error, enum pg_status status,
                                                      const char *format, va_list args)
{
    char text[PG_ERROR_MAX]; /* apart, because an argument may be error->text */
    vsnprintf(text, sizeof text, format, args);
    memcpy(error->text, text, strlen(text) + 1);
    error->status = status;
}

void pg_error_set(struct pg_error *error, enum pg_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set(error, status, format, args);
    va_end(args);
}

void pg_error_set_errno(struct pg_error *error, enum pg_status status, const char *format, ...)
{
    char room[128];
    const char *meaning = strerror_r(errno, room, sizeof room);
    va_list args;
    va_start(args, format);
    set(error, status, format, args);
    va_end(args);
    pg_error_set(error, status, "%s: %s", error->text, meaning);
}
