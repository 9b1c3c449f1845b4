/* table/charconv.h: C++'s from_chars and to_chars, which C lacks: they are correctly rounded,
 * shortest and free of the locale. */
#ifndef PG_TABLE_CHARCONV_H
#define PG_TABLE_CHARCONV_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The text is a well-formed decimal with no '+' in front. False if it would round to infinity,
 * or to zero without being zero. */
bool pg_float_from_chars(const char *start, const char *end, float *to);
bool pg_double_from_chars(const char *start, const char *end, double *to);

/* The shortest digits that read back as `value`, which must fit. Returns their end. */
char *pg_float_to_chars(char *start, char *end, float value, bool exponent);
char *pg_double_to_chars(char *start, char *end, double value, bool exponent);

#ifdef __cplusplus
}
#endif

#endif
